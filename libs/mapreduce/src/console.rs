//! How a run shows itself to the person who started it.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{JobState, JobStatus};

/// Shows progress and output.
pub trait Console {
    /// Shows a job's progress, or its end.
    fn report(&mut self, status: &JobStatus);

    /// Shows a line of the program's own output.
    fn print(&mut self, line: &str);

    /// Whether the user has asked the run to stop.
    fn interrupted(&self) -> bool {
        false
    }
}

impl<C: Console> Console for &mut C {
    fn report(&mut self, status: &JobStatus) {
        C::report(self, status);
    }

    fn print(&mut self, line: &str) {
        C::print(self, line);
    }

    fn interrupted(&self) -> bool {
        C::interrupted(self)
    }
}

/// Prints Hadoop's progress lines and counters on standard error, and output on standard output.
#[derive(Debug, Default)]
pub struct Terminal {
    /// The job, and its two percentages, as last shown.
    shown: Option<(u32, [u32; 2])>,
    interrupted: Arc<AtomicBool>,
}

impl Terminal {
    /// A flag that a signal handler can set to stop the run, which then leaves nothing behind.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        self.interrupted.clone()
    }

    fn describe(&mut self, status: &JobStatus) -> String {
        let percents = [status.maps, status.reduces].map(|phase| (phase.progress * 100.0) as u32);
        let (name, last) = (&status.name, self.shown.replace((status.number, percents)));
        let mut text = String::new();
        if last.is_none_or(|(number, _)| number != status.number) {
            text += &format!("Running job: {name}\n");
        }
        if last != self.shown {
            text += &format!(" map {}% reduce {}%\n", percents[0], percents[1]);
        }
        match status.state {
            JobState::Running => text,
            JobState::Succeeded => {
                format!("{text}Job {name} completed successfully\n{}\n", status.counters)
            }
            JobState::Failed => format!("{text}Job {name} failed with state FAILED\n"),
            JobState::Killed => format!("{text}Job {name} failed with state KILLED\n"),
        }
    }
}

/// A closed pipe must not fail the job, so errors are dropped.
impl Console for Terminal {
    fn report(&mut self, status: &JobStatus) {
        let _ = io::stderr().write_all(self.describe(status).as_bytes());
    }

    fn print(&mut self, line: &str) {
        let _ = writeln!(io::stdout(), "{line}");
    }

    fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
