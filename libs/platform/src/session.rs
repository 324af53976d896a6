//! A process and all that it starts, as one thing to measure and to end.
//!
//! Linux lists a session's members, whatever process groups they make. Elsewhere only the leader's
//! own group is reached.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::process::{Signal, signal_group};

/// Makes the command's process the leader of a new session and process group. On Linux it is also
/// killed when the thread that spawns it ends, so spawn it from one that lasts.
#[allow(unsafe_code)]
pub fn lead_new(command: &mut Command) {
    let prepare = || {
        rustix::process::setsid()?;
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        Ok(())
    };
    // SAFETY: between fork and exec this makes two system calls, and neither locks nor allocates.
    unsafe { command.pre_exec(prepare) };
}

/// The resident memory of the session's processes. On Linux that leaves out the pages of files,
/// which the kernel can drop.
pub fn resident_bytes(leader: u32) -> u64 {
    #[cfg(target_os = "linux")]
    {
        let pages = |process: u32| {
            let text = std::fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
            let mut fields = text.split(' ').skip(1).map(str::parse::<u64>);
            Some(fields.next()?.ok()?.saturating_sub(fields.next()?.ok()?))
        };
        let total: u64 = members(leader).filter_map(|member| pages(member.id)).sum();
        total * rustix::param::page_size() as u64
    }
    #[cfg(not(target_os = "linux"))]
    {
        let listing = Command::new("/bin/ps").args(["-A", "-o", "pgid=,rss="]).output();
        let text = listing.ok().and_then(|output| String::from_utf8(output.stdout).ok());
        let kilobytes = |line: &str| {
            let mut fields = line.split_whitespace().map(str::parse::<u64>);
            (fields.next()?.ok()? == u64::from(leader)).then_some(fields.next()?.ok()?)
        };
        text.unwrap_or_default().lines().filter_map(kilobytes).sum::<u64>() * 1024
    }
}

/// Kills what is left of a session whose leader has been waited for, and blocks until it is dead.
pub fn kill_remains(leader: u32) {
    signal_group(leader, Signal::KILL);
    #[cfg(target_os = "linux")]
    // A process that is stuck in the kernel must not hold the caller for ever.
    for _ in 0..500 {
        let mut alive = false;
        for member in members(leader) {
            if !member.is_zombie {
                alive |= crate::process::signal(member.id, Signal::KILL);
            } else if let Some(pid) = rustix::process::Pid::from_raw(member.id as i32) {
                // The first process of a pod inherits its orphans.
                let _ = rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::NOHANG);
            }
        }
        if !alive {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[cfg(target_os = "linux")]
struct Member {
    id: u32,
    is_zombie: bool,
}

#[cfg(target_os = "linux")]
fn members(leader: u32) -> impl Iterator<Item = Member> {
    std::fs::read_dir("/proc").into_iter().flatten().filter_map(move |entry| {
        let id: u32 = entry.ok()?.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        // The program's name comes first, in brackets, and may hold any byte.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
        let is_zombie = fields.next()? == "Z";
        (fields.nth(2)?.parse() == Ok(leader)).then_some(Member { id, is_zombie })
    })
}

/// The memory of this machine, or the limit of this process's cgroup if that is less.
pub fn machine_memory_bytes() -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        let info = rustix::system::sysinfo();
        let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        let read = |file| std::fs::read_to_string(file).ok()?.trim().parse().ok();
        limits.into_iter().filter_map(read).chain([info.totalram * u64::from(info.mem_unit)]).min()
    }
    #[cfg(not(target_os = "linux"))]
    {
        let output = Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).output().ok()?;
        String::from_utf8(output.stdout).ok()?.trim().parse().ok()
    }
}
