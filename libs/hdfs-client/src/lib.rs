//! The file-system interface, over HDFS and local files.
