//! The built-in programs.

use howdah_config::GENERIC_OPTIONS_HELP;
use howdah_mapreduce_yarn::{Binary, Error};

use super::tool::print;

/// Acts as a driver or a worker, if a NodeManager started this process as one.
pub fn run_as_container() -> Option<anyhow::Result<u8>> {
    let args: Vec<_> =
        std::env::args_os().skip(1).take(2).map(|arg| arg.display().to_string()).collect();
    howdah_mapreduce_yarn::run_as_container(&howdah_programs::registry(), &args)
        .map(|result| Ok(status(result)))
}

/// Runs the program that the first argument names.
pub fn run_named(args: &[String]) -> u8 {
    match args {
        [] => {
            eprint!("{}", overview());
            2
        }
        [flag] if is_help(flag) => print(&overview()),
        [name, args @ ..] => run(name, args),
    }
}

pub fn run(name: &str, args: &[String]) -> u8 {
    let registry = howdah_programs::registry();
    match (registry.get(name), args) {
        (Ok(program), [flag]) if is_help(flag) => print(&format!(
            "{}\n\nUsage: {name} [generic options] {}\n\n{GENERIC_OPTIONS_HELP}\n",
            program.summary(),
            program.usage()
        )),
        _ => status(howdah_mapreduce_yarn::run(&registry, name, args, Binary::Howdah)),
    }
}

fn is_help(flag: &str) -> bool {
    ["-h", "-help", "--help"].contains(&flag)
}

fn overview() -> String {
    let registry = howdah_programs::registry();
    let programs: String = registry
        .iter()
        .map(|program| format!("  {:<15} {}\n", program.name(), program.summary()))
        .collect();
    format!(
        "Usage: howdah run PROGRAM [generic options] ARGS\n\nPrograms:\n{programs}\n{GENERIC_OPTIONS_HELP}\n"
    )
}

fn status(result: Result<(), Error>) -> u8 {
    result.map_or_else(
        |error| {
            eprintln!("howdah: {error}");
            error.exit_code()
        },
        |()| 0,
    )
}
