//! Signals and limits.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

pub use rustix::process::Signal;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

fn pid(id: u32) -> Option<Pid> {
    // To `kill`, group 1 means every process.
    i32::try_from(id).ok().filter(|id| *id > 1).and_then(Pid::from_raw)
}

/// Signals one process. Says whether it was there.
pub fn signal(process: u32, signal: Signal) -> bool {
    pid(process).is_some_and(|pid| rustix::process::kill_process(pid, signal).is_ok())
}

/// Signals every process in the group that `leader` started. Says whether any was there.
pub fn signal_group(leader: u32, signal: Signal) -> bool {
    pid(leader).is_some_and(|pid| rustix::process::kill_process_group(pid, signal).is_ok())
}

/// A process's end as a shell reports it: its exit code, or 128 more than its signal.
pub fn shell_status(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Lets a pipe hold 256 KiB, so that its two ends wake each other a quarter as often. More would
/// soon use up the 64 MiB that Linux lets all of a user's pipes hold. Any other file is left as it is.
pub fn widen_pipe(pipe: impl std::os::fd::AsFd) {
    #[cfg(target_os = "linux")]
    {
        const SIZE: usize = 256 << 10;
        if rustix::pipe::fcntl_getpipe_size(&pipe).is_ok_and(|size| size < SIZE) {
            let _ = rustix::pipe::fcntl_setpipe_size(&pipe, SIZE);
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}

/// Lets this process open as many files as it may. The usual soft limit is 1,024, or 256 on macOS.
pub fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    // macOS refuses more than 10,240, whatever the hard limit says.
    for wanted in [1 << 20, 10_240] {
        let current = Some(limit.maximum.map_or(wanted, |maximum| maximum.min(wanted)));
        if limit.current.is_none()
            || limit.current >= current
            || setrlimit(Resource::Nofile, Rlimit { current, ..limit }).is_ok()
        {
            return;
        }
    }
}

/// Leaves a file open in the program that this process becomes, which finds it under `/dev/fd`.
pub fn keep_across_exec(file: &std::fs::File) -> std::io::Result<()> {
    Ok(rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty())?)
}
