//! Where a program's process starts: on the command line, or in a container.

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use howdah_config::{Configuration, keys::submission as keys};
use howdah_mapreduce::{Registry, Terminal, run_standalone};
use howdah_submission::{DRIVER_FLAG, WORKER_FLAG};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Error, client, driver, worker};

/// Which executable holds a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    /// `howdah`, which every NodeManager has.
    Howdah,
    /// The running one, which is shipped with the job.
    Own,
}

/// The whole `main` of a binary built with the SDK.
///
/// Its command line is `[PROGRAM] [generic options] ARGS`, with a program's name only if the
/// registry has several. It runs standalone, or on the cluster that `HADOOP_CONF_DIR` names.
pub fn main(registry: Registry) -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let result = run_as_container(&registry, &args).unwrap_or_else(|| {
        match (sole_program(&registry), args.split_first()) {
            (Some(name), _) => run(&registry, name, &args, Binary::Own),
            (None, Some((name, args))) => run(&registry, name, args, Binary::Own),
            (None, None) => run(&registry, "", &[], Binary::Own),
        }
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(error.exit_code())
        }
    }
}

pub(crate) fn sole_program(registry: &Registry) -> Option<&str> {
    let mut programs = registry.iter();
    programs.next().filter(|_| programs.next().is_none()).map(|program| program.name())
}

/// Acts as a driver or a worker, if `args` are those with which a NodeManager starts one.
pub fn run_as_container(registry: &Registry, args: &[String]) -> Option<Result<(), Error>> {
    match args {
        [flag] if flag == DRIVER_FLAG => Some(driver::run(registry)),
        [flag] if flag == WORKER_FLAG => Some(worker::run(registry)),
        _ => None,
    }
}

/// Runs a program for someone at a terminal, wherever `mapreduce.framework.name` says.
pub fn run(registry: &Registry, name: &str, args: &[String], binary: Binary) -> Result<(), Error> {
    let installed = Configuration::load()?;
    let mut conf = installed.clone();
    let args = conf.take_generic_options(args)?;
    registry.get(name)?.prepare(args, &mut conf)?;
    match conf.get(keys::FRAMEWORK)?.as_str() {
        "local" => Ok(run_standalone(registry, name, args, conf, interruptible_terminal()?)?),
        "yarn" => client::run(name, args, &installed, &conf, binary),
        other => {
            let (key, value) = (keys::FRAMEWORK.name.into(), other.into());
            Err(howdah_config::ConfigError::Invalid { key, value, expected: "local or yarn" }
                .into())
        }
    }
}

/// A terminal whose job stops and cleans up on SIGINT or SIGTERM. A second signal ends the process.
fn interruptible_terminal() -> std::io::Result<Terminal> {
    let (terminal, runtime) = (Terminal::default(), crate::container::runtime()?);
    let listen = |kind| runtime.block_on(async { signal(kind) });
    let (mut interrupt, mut terminate) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let interrupted = terminal.interrupt_flag();
    std::thread::spawn(move || {
        loop {
            runtime.block_on(async {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            });
            if interrupted.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        }
    });
    Ok(terminal)
}
