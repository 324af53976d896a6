//! Runs a built-in program on local files. It is a small binary to profile the engine with:
//! `cargo run --release --example standalone -- wordcount IN OUT`.

use std::process::ExitCode;

use howdah_mapreduce::{Configuration, Error, Result, Terminal, run_standalone};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn run() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let (name, args) = args.split_first().ok_or_else(|| Error::usage("Name a program"))?;
    let mut conf = Configuration::new();
    let args = conf.take_generic_options(args)?;
    run_standalone(&howdah_programs::registry(), name, args, conf, Terminal::default())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            error.exit_code().into()
        },
        |()| ExitCode::SUCCESS,
    )
}
