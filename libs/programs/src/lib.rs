//! The built-in programs, which know only the engine's public SDK. Their arguments and their output are
//! those of Hadoop's examples and of Hadoop Streaming.
//!
//! Each has a module. They share `arguments` for their command lines, `settings` to pass what they
//! read there to their tasks, and `total_order` to partition by range.

mod arguments;
mod distcp;
mod grep;
mod join;
mod pi;
mod secondarysort;
mod settings;
mod sort;
mod streaming;
mod tera;
mod total_order;
mod wordcount;

use howdah_mapreduce::Registry;

/// Every built-in program.
pub fn registry() -> Registry {
    Registry::new([
        distcp::program(),
        grep::program(),
        join::program(),
        pi::program(),
        secondarysort::program(),
        sort::program(),
        streaming::program(),
        tera::generate::program(),
        tera::sort::program(),
        tera::validate::program(),
        wordcount::program(),
    ])
}
