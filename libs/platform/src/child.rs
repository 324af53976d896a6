//! Child processes that do not outlive their purpose.
#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Gives the child a process group of its own, so that all it starts can be signalled together.
/// On Linux it is also killed if the thread that spawned it ends, since a signal to its parent's
/// group no longer reaches it.
pub fn isolate(command: &mut Command) -> &mut Command {
    #[cfg(target_os = "linux")]
    // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
    }
    command.process_group(0)
}
