//! The classic MapReduce exercises, as one binary: `exercises PROGRAM IN OUT`.

mod citations;
mod ordering;
mod patents;
mod rows;
mod statistics;
mod temperatures;
mod words;

use std::process::ExitCode;

use howdah_mapreduce::{Program, Registry};

fn main() -> ExitCode {
    howdah_mapreduce_yarn::main(Registry::new([
        Program::new("wordcount", "Counts words", words::count),
        Program::new("visits", "Counts lines by their first field", words::visits),
        Program::new("deduplicate", "Lists the distinct lines", words::deduplicate),
        Program::new("sort-by-count", "Orders counts, rising", ordering::by_count),
        Program::new(
            "secondary-sort",
            "Orders by name, then by number falling",
            ordering::secondary,
        ),
        Program::new("max-by-year", "Finds each year's largest number", statistics::max_by_year),
        Program::new("mean-score", "Finds each student's mean score", statistics::mean_score),
        Program::new("temperature-mean", "Finds each year's mean reading", temperatures::mean),
        Program::new("temperature-min", "Finds each year's lowest reading", temperatures::min),
        Program::new("cited-by", "Lists the patents that cite each patent", citations::cited_by),
        Program::new("citation-count", "Counts each patent's citations", citations::count),
        Program::new(
            "citation-histogram",
            "Counts patents by their citations",
            citations::histogram,
        ),
        Program::new("patents-by-country", "Counts patents by one column", patents::by_column),
        Program::new(
            "patents-by-year-and-country",
            "Counts each year's patents by country",
            patents::by_year,
        ),
    ]))
}
