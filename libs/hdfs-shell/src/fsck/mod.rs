//! `howdah fsck`. Hadoop's runs inside the NameNode, behind an HTTP page. This one needs only
//! listings, so it works with a token alone, and sees what its user may see.

mod repair;
mod totals;

use std::collections::HashSet;

use howdah_config::Configuration;
use howdah_hdfs_client::{
    AdminState, BlockReport, DataNodeFilter, Error, FileBlocks, FileStatus, FileSystem, Hdfs, Path,
    Replica,
};
use howdah_platform::clock::now_millis;

use self::totals::{Tally, Totals, live};
use crate::Console;
use crate::failure::Outcome;
use crate::format;
use crate::shell::{MISUSE, Shell};
use crate::syntax::{Parsed, Syntax};
use crate::walk::is_worth_listing;

const USAGE: &str = "\
Usage: hdfs fsck <path> [-list-corruptfileblocks | [-move | -delete | -openforwrite]
         [-files [-blocks [-locations | -racks]]]] [-includeSnapshots] [-showprogress]
  -files                    Print each file.
  -blocks                   And its blocks.
  -locations, -racks        And where their replicas are.
  -openforwrite             Check files that are being written too.
  -includeSnapshots         Check snapshots too.
  -list-corruptfileblocks   Print only the blocks that have no good replica.
  -move                     Copy what is left of damaged files to /lost+found.
  -delete                   Delete damaged files.
";

const FLAGS: &[&str] = &[
    "files",
    "blocks",
    "locations",
    "racks",
    "openforwrite",
    "includeSnapshots",
    "list-corruptfileblocks",
    "move",
    "delete",
    "showprogress",
    "help",
];

pub(crate) fn run(conf: &Configuration, args: &[&str], console: Console<'_>) -> i32 {
    let mut shell = Shell::new(conf, console, "fsck");
    let mut status = 0;
    let outcome = fsck(&mut shell, args, &mut status);
    if let Some(complaint) = shell.finish(outcome) {
        shell.console.tell(&format!("fsck: {complaint}\n{USAGE}"));
        return MISUSE;
    }
    if shell.failed { MISUSE } else { status }
}

fn fsck(shell: &mut Shell<'_>, args: &[&str], status: &mut i32) -> Outcome {
    // The path may stand before, among or after the options.
    let mut args = args.to_vec();
    args.sort_by_key(|arg| !arg.starts_with('-'));
    let options = Syntax::new(args.is_empty().into(), FLAGS).at_most(1).parse(&args)?;
    if options.has("help") {
        return write!(shell.console.out, "{USAGE}");
    }
    let path = Path::new(options.operands_or("/")[0])?;
    let hdfs = shell.hdfs(&path)?;
    let top = hdfs.status(&path)?;
    let mut check = Check { hdfs, options: &options, totals: Totals::default() };
    if options.has("list-corruptfileblocks") {
        return check.list_lost_blocks(shell, top);
    }
    let (name, started) = (top.path.path().to_owned(), now_millis());
    let (user, date) = (check.hdfs.user(), format::long_date(started));
    writeln!(shell.console.out, "FSCK started by {user} for path {name} at {date}\n")?;
    check.walk(top, |check, status, blocks| match status.is_dir {
        true => check.directory(shell, status),
        false => check.file(shell, status, blocks),
    })?;
    *status = (check.totals.damaged_files > 0).into();
    check.summarize(shell, &name, started)
}

struct Check<'a> {
    hdfs: Hdfs,
    options: &'a Parsed<'a>,
    totals: Totals,
}

enum Step {
    Visit(FileStatus, FileBlocks),
    /// The page of a directory that starts after a name.
    List(Path, String),
}

impl Check<'_> {
    fn walk(
        &mut self,
        top: FileStatus,
        mut visit: impl FnMut(&mut Self, &FileStatus, &FileBlocks) -> Outcome,
    ) -> Outcome {
        let mut pending = vec![match top.is_dir {
            true => Step::Visit(top, FileBlocks::default()),
            false => Step::List(top.path, String::new()),
        }];
        let mut is_top = true;
        while let Some(step) = pending.pop() {
            match step {
                Step::Visit(status, blocks) => {
                    visit(self, &status, &blocks)?;
                    let in_snapshot = status.path.components().any(|name| name == ".snapshot");
                    let has_snapshots = status.is_snapshottable
                        && !in_snapshot
                        && self.options.has("includeSnapshots");
                    let snapshots = has_snapshots.then(|| status.path.join(".snapshot"));
                    let own =
                        (is_top || is_worth_listing(&self.hdfs, &status)).then_some(status.path);
                    let directories = own.into_iter().chain(snapshots);
                    pending.extend(directories.map(|path| Step::List(path, String::new())));
                }
                Step::List(path, after) => match self.hdfs.list_blocks(&path, &after) {
                    // It has been deleted since its parent was listed.
                    Err(Error::NotFound(_)) if !is_top => {}
                    page => {
                        let (entries, remaining) = page?;
                        let last = entries.last().filter(|_| remaining > 0);
                        pending.extend(last.map(|(it, _)| Step::List(path, it.path.name().into())));
                        let entries = entries.into_iter().rev();
                        pending.extend(entries.map(|(status, blocks)| Step::Visit(status, blocks)));
                    }
                },
            }
            is_top = false;
        }
        Ok(())
    }

    fn list_lost_blocks(&mut self, shell: &mut Shell<'_>, top: FileStatus) -> Outcome {
        let (name, mut count) = (top.path.path().to_owned(), 0);
        self.walk(top, |_, status, blocks| {
            for block in blocks.complete.iter().filter(|block| live(block) == 0) {
                if count == 0 {
                    writeln!(
                        shell.console.out,
                        "The list of corrupt blocks under path '{name}' are:"
                    )?;
                }
                count += 1;
                writeln!(shell.console.out, "blk_{}\t{}", block.id, status.path.path())?;
            }
            Ok(())
        })?;
        shell.failed |= count > 0;
        writeln!(shell.console.out, "The filesystem under path '{name}' has {count} CORRUPT blocks")
    }

    fn directory(&mut self, shell: &mut Shell<'_>, status: &FileStatus) -> Outcome {
        self.totals.directories += 1;
        if self.options.has("files") {
            writeln!(shell.console.out, "{} <dir>", status.path.path())
        } else {
            Ok(())
        }
    }

    fn file(&mut self, shell: &mut Shell<'_>, status: &FileStatus, blocks: &FileBlocks) -> Outcome {
        let (out, path) = (&mut shell.console.out, status.path.path());
        let count = blocks.complete.len() + usize::from(blocks.unfinished.is_some());
        if blocks.is_open && !self.options.has("openforwrite") {
            self.totals.open_files.add(status.len);
            self.totals.open_blocks += count as u64;
            return Ok(());
        }
        self.totals.files.add(status.len);
        let listed = self.options.has("files");
        if listed || blocks.is_open {
            let (len, replication) = (status.len, status.replication);
            let open = if blocks.is_open { ", OPENFORWRITE" } else { "" };
            write!(
                out,
                "{path} {len} bytes, replicated: replication={replication}, {count} block(s){open}: "
            )?;
        }
        let prefix = if listed { String::new() } else { format!("\n{path}: ") };
        let (mut missing, mut corrupt, mut is_whole) = (Tally::default(), Tally::default(), true);
        for block in &blocks.complete {
            self.totals.add_block(status, block);
            let (live, wanted) = (live(block), status.replication);
            is_whole &= live >= wanted.into();
            if block.corrupt {
                corrupt.add(block.len);
                writeln!(out, "\n{path}: CORRUPT blockpool {} block blk_{}", block.pool, block.id)?;
            } else if live == 0 {
                missing.add(block.len);
            } else if live < wanted.into() {
                let count =
                    |state| block.replicas.iter().filter(|it| it.node.state == state).count();
                let (gone, going) =
                    (count(AdminState::Decommissioned), count(AdminState::Decommissioning));
                let live = count(AdminState::InService);
                writeln!(
                    out,
                    "{prefix} Under replicated {}. Target Replicas is {wanted} but found {live} live \
                     replica(s), {gone} decommissioned replica(s), {going} decommissioning replica(s).",
                    block_name(block)
                )?;
            }
        }
        for (word, Tally { count, bytes }) in [("MISSING", missing), ("CORRUPT", corrupt)] {
            match count {
                0 => {}
                _ if listed => writeln!(out, " {word} {count} blocks of total size {bytes} B")?,
                _ => write!(out, "{prefix}{word} {count} blocks of total size {bytes} B.")?,
            }
        }
        if listed && is_whole {
            writeln!(out, " OK")?;
        }
        if listed && self.options.has("blocks") {
            writeln!(out, "{}", self.block_lines(blocks))?;
        }
        if missing.count + corrupt.count > 0 {
            self.totals.damaged_files += 1;
            let outcome = self.dispose(status, blocks);
            shell.recover(outcome)?;
        }
        Ok(())
    }

    fn block_lines(&self, blocks: &FileBlocks) -> String {
        let head =
            |index: usize, block| format!("{index}. {} len={}", block_name(block), block.len);
        let mut lines = String::new();
        for (index, block) in blocks.complete.iter().enumerate() {
            lines += &match block.replicas.is_empty() {
                true => format!("{} MISSING!\n", head(index, block)),
                false => format!(
                    "{} Live_repl={}{}\n",
                    head(index, block),
                    live(block),
                    self.places(block)
                ),
            };
        }
        if let Some(block) = &blocks.unfinished {
            let (head, count) = (head(blocks.complete.len(), block), block.replicas.len());
            lines += &format!(
                "\nUnder Construction Block:\n{head} Expected_repl={count}{}",
                self.places(block)
            );
        }
        lines
    }

    fn places(&self, block: &BlockReport) -> String {
        let place = |Replica { node, storage }: &Replica| match self.options.has("racks") {
            true => format!("{}/{}", node.rack, node.name),
            false => format!("DatanodeInfoWithStorage[{},{storage},DISK]", node.name),
        };
        match self.options.has("locations") || self.options.has("racks") {
            true => {
                format!("  [{}]", block.replicas.iter().map(place).collect::<Vec<_>>().join(", "))
            }
            false => String::new(),
        }
    }

    fn summarize(&self, shell: &mut Shell<'_>, name: &str, started: u64) -> Outcome {
        let (out, verdict) = (&mut shell.console.out, self.totals.verdict());
        writeln!(out, "\nStatus: {verdict}")?;
        match self.hdfs.data_nodes(DataNodeFilter::Live) {
            // Some versions of HDFS tell only the superuser.
            Err(Error::PermissionDenied(_)) => {}
            nodes => {
                let nodes = nodes?;
                let racks: HashSet<_> = nodes.iter().map(|node| &node.rack).collect();
                writeln!(
                    out,
                    " Number of data-nodes:\t{}\n Number of racks:\t\t{}",
                    nodes.len(),
                    racks.len()
                )?;
            }
        }
        writeln!(out, " Total dirs:\t\t\t{}\n Total symlinks:\t\t0", self.totals.directories)?;
        let summary = self.totals.summary(self.hdfs.server_defaults()?.replication);
        let now = now_millis();
        let (date, millis) = (format::long_date(now), now.saturating_sub(started));
        writeln!(
            out,
            "\nReplicated Blocks:\n{summary}FSCK ended at {date} in {millis} milliseconds"
        )?;
        writeln!(out, "\n\nThe filesystem under path '{name}' is {verdict}")
    }
}

fn block_name(block: &BlockReport) -> String {
    format!("{}:blk_{}_{}", block.pool, block.id, block.stamp)
}
