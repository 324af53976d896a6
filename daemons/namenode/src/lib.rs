//! The NameNode: serves the namespace and tracks where blocks are.
