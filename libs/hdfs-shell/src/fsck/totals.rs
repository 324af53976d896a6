//! What a check has found so far, and the summary that it ends with.

use howdah_hdfs_client::{BlockReport, FileStatus};

/// A number of files or blocks, and their bytes.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Tally {
    pub(super) count: u64,
    pub(super) bytes: u64,
}

impl Tally {
    pub(super) fn add(&mut self, bytes: u64) {
        self.count += 1;
        self.bytes += bytes;
    }
}

/// The replicas of a block that can be read.
pub(super) fn live(block: &BlockReport) -> u64 {
    if block.corrupt { 0 } else { block.replicas.len() as u64 }
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub(super) directories: u64,
    pub(super) files: Tally,
    pub(super) open_files: Tally,
    pub(super) open_blocks: u64,
    pub(super) damaged_files: u64,
    blocks: u64,
    missing: Tally,
    corrupt: Tally,
    over_replicated: u64,
    under_replicated: u64,
    replicas: u64,
    expected_replicas: u64,
    missing_replicas: u64,
}

impl Totals {
    pub(super) fn add_block(&mut self, file: &FileStatus, block: &BlockReport) {
        let (live, wanted) = (live(block), u64::from(file.replication));
        self.blocks += 1;
        self.replicas += live;
        self.expected_replicas += wanted;
        if block.corrupt {
            self.corrupt.add(block.len);
        } else if live == 0 {
            self.missing.add(block.len);
        } else if live < wanted {
            self.under_replicated += 1;
            self.missing_replicas += wanted - live;
        } else if live > wanted {
            self.over_replicated += 1;
        }
    }

    pub(super) fn verdict(&self) -> &'static str {
        if self.damaged_files == 0 { "HEALTHY" } else { "CORRUPT" }
    }

    pub(super) fn summary(&self, default_replication: u32) -> String {
        let Self { files, open_files, blocks, missing, corrupt, .. } = *self;
        let share = |part: u64, whole: u64| match whole {
            0 => part.to_string(),
            _ => format!("{part} ({:?} %)", (part * 100) as f32 / whole as f32),
        };
        let note =
            |shown: u64, text: String| if shown > 0 { format!(" ({text})") } else { String::new() };
        let lost = missing.count + corrupt.count;
        let mut lines = vec![
            format!(
                "Total size:\t{} B{}",
                files.bytes,
                note(open_files.bytes, format!("Total open files size: {} B", open_files.bytes))
            ),
            format!(
                "Total files:\t{}{}",
                files.count,
                note(
                    open_files.count,
                    format!("Files currently being written: {}", open_files.count)
                )
            ),
            format!(
                "Total blocks (validated):\t{blocks}{}{}",
                note(blocks, format!("avg. block size {} B", files.bytes / blocks.max(1))),
                note(
                    self.open_blocks,
                    format!("Total open file blocks (not validated): {}", self.open_blocks)
                )
            ),
        ];
        if lost > 0 {
            let stars = format!(" {}", "*".repeat(32));
            lines.push(stars.clone());
            lines.push(format!(" UNDER MIN REPL'D BLOCKS:\t{}", share(lost, blocks)));
            lines.push(" MINIMAL BLOCK REPLICATION:\t1".into());
            lines.push(format!(" CORRUPT FILES:\t{}", self.damaged_files));
            if missing.count > 0 {
                lines.push(format!(
                    " MISSING BLOCKS:\t{}\n  MISSING SIZE:\t\t{} B",
                    missing.count, missing.bytes
                ));
            }
            if corrupt.count > 0 {
                lines.push(format!(
                    " CORRUPT BLOCKS: \t{}\n  CORRUPT SIZE:\t\t{} B",
                    corrupt.count, corrupt.bytes
                ));
            }
            lines.push(stars);
        }
        let expected = if self.replicas > 0 { self.expected_replicas } else { 0 };
        lines.extend([
            format!("Minimally replicated blocks:\t{}", share(blocks - lost, blocks)),
            format!("Over-replicated blocks:\t{}", share(self.over_replicated, blocks)),
            format!("Under-replicated blocks:\t{}", share(self.under_replicated, blocks)),
            format!("Mis-replicated blocks:\t\t{}", share(0, blocks)),
            format!("Default replication factor:\t{default_replication}"),
            format!(
                "Average block replication:\t{:?}",
                self.replicas as f32 / blocks.max(1) as f32
            ),
            format!("Missing blocks:\t\t{}", missing.count),
            format!("Corrupt blocks:\t\t{}", corrupt.count),
            format!("Missing replicas:\t\t{}", share(self.missing_replicas, expected)),
        ]);
        lines.iter().map(|line| format!(" {line}\n")).collect()
    }
}
