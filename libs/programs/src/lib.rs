//! The built-in programs, written on the public SDK alone. Their arguments and their output are
//! those of Hadoop's examples.

mod wordcount;

use howdah_mapreduce::Registry;

/// Every built-in program.
pub fn registry() -> Registry {
    Registry::new([wordcount::program()])
}
