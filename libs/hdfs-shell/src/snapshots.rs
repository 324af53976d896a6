//! `howdah snapshotDiff`, `lsSnapshottableDir` and `lsSnapshot`.

use howdah_config::Configuration;
use howdah_hdfs_client::{Change, FileStatus, FileSystem, Path};
use jiff::tz::TimeZone;

use crate::failure::{Failure, Outcome};
use crate::shell::Shell;
use crate::{Console, format};

type Body = fn(&mut Shell<'_>, &[&str]) -> Outcome;

/// One of the three tools.
pub(crate) struct Tool {
    name: &'static str,
    operands: &'static [&'static str],
    body: Body,
}

pub(crate) const DIFF: Tool =
    Tool { name: "snapshotDiff", operands: &["<snapshotDir>", "<from>", "<to>"], body: diff };
pub(crate) const DIRECTORIES: Tool =
    Tool { name: "lsSnapshottableDir", operands: &[], body: directories };
pub(crate) const LIST: Tool = Tool { name: "lsSnapshot", operands: &["<snapshotDir>"], body: list };

impl Tool {
    pub(crate) fn run(&self, conf: &Configuration, args: &[&str], console: Console<'_>) -> i32 {
        let mut shell = Shell::new(conf, console, self.name);
        let outcome = match args.len() == self.operands.len() && args != ["-help"] {
            true => (self.body)(&mut shell, args),
            false => Err(Failure::usage(format!(
                "Usage: hdfs {} {}",
                self.name,
                self.operands.join(" ")
            ))),
        };
        let complaint = shell.finish(outcome);
        complaint.iter().for_each(|complaint| shell.warn(complaint));
        i32::from(complaint.is_some() || shell.failed)
    }
}

fn diff(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let directory = Path::new(args[0])?;
    let (from, to) = (snapshot_name(args[1]), snapshot_name(args[2]));
    let hdfs = shell.hdfs(&directory)?;
    let differences = hdfs.snapshot_diff(&directory, from, to)?;
    let title = |name: &str| {
        if name.is_empty() { "current directory".into() } else { format!("snapshot {name}") }
    };
    let root = hdfs.qualify(&directory);
    let out = &mut shell.console.out;
    writeln!(
        out,
        "Difference between {} and {} under directory {}:",
        title(from),
        title(to),
        root.path()
    )?;
    let relative = |path: &str| if path.is_empty() { ".".into() } else { format!("./{path}") };
    for difference in differences {
        let path = relative(&difference.path);
        match difference.change {
            Change::Created => writeln!(out, "+\t{path}"),
            Change::Deleted => writeln!(out, "-\t{path}"),
            Change::Modified => writeln!(out, "M\t{path}"),
            Change::Renamed(target) => writeln!(out, "R\t{path} -> {}", relative(&target)),
        }?;
    }
    writeln!(out)
}

/// A snapshot may be written as its path within the directory, and `.` is the directory now.
fn snapshot_name(arg: &str) -> &str {
    let name = arg.strip_prefix(".snapshot/").or(arg.strip_prefix("/.snapshot/")).unwrap_or(arg);
    if arg == "." { "" } else { name.trim_end_matches('/') }
}

fn directories(shell: &mut Shell<'_>, _: &[&str]) -> Outcome {
    let found = shell.hdfs(&Path::root())?.snapshottable_directories()?;
    let rows = found
        .iter()
        .map(|found| row(&found.status, found.snapshots, found.snapshot_quota.to_string()));
    write!(shell.console.out, "{}", listing(&rows.collect::<Vec<_>>()))
}

fn list(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let directory = Path::new(args[0])?;
    let found = shell.hdfs(&directory)?.snapshots(&directory)?;
    let rows = found.iter().map(|snapshot| row(&snapshot.status, snapshot.id, "ACTIVE".into()));
    write!(shell.console.out, "{}", listing(&rows.collect::<Vec<_>>()))
}

fn row(status: &FileStatus, number: u32, remark: String) -> [String; 7] {
    let modified = format::date(status.modification_time, &TimeZone::system(), "%Y-%m-%d %H:%M");
    [
        format!("d{} {}", format::mode(status.permission), status.replication),
        status.owner.clone(),
        status.group.clone(),
        format!("{} {modified}", status.len),
        number.to_string(),
        remark,
        status.path.path().to_owned(),
    ]
}

/// An empty listing is an empty line, as in Hadoop.
fn listing(rows: &[[String; 7]]) -> String {
    let [_, o, g, _, n, r, _] = format::widths(rows);
    let line = |[mode, owner, group, modified, number, remark, path]: &[String; 7]| {
        format!("{mode} {owner:o$} {group:g$} {modified} {number:>n$} {remark:>r$} {path}")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n") + "\n"
}
