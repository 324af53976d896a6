//! Hadoop's *-site.xml files, and the keys that Howdah honours.
