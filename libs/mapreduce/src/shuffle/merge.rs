//! Merges sorted segments. Equal keys come out in the order of their segments.

use std::mem;

use super::record::{self, SortedRecords};
use super::segment::{Segment, SegmentReader, SegmentWriter, Store};
use crate::{Context, Counter, Result};

/// A tournament tree of losers, which costs one comparison a level for each record.
pub(crate) struct Merge {
    /// `None` once a segment has ended.
    readers: Vec<Option<SegmentReader>>,
    /// The overall winner at 0, and at each inner node the loser of its match.
    tree: Vec<Player>,
    started: bool,
}

#[derive(Clone, Copy, Default)]
struct Player {
    prefix: u64,
    reader: usize,
}

impl Merge {
    /// Merges any number of segments, in several passes if their blocks would not fit in `memory`.
    pub fn new(mut segments: Vec<Segment>, memory: usize, context: &Context) -> Result<Self> {
        let need = |segments: &[Segment]| segments.iter().map(Segment::memory).sum::<usize>();
        while segments.len() > 2 && need(&segments) > memory {
            let mut excess = need(&segments) - memory;
            let mut rest = mem::take(&mut segments).into_iter().peekable();
            while excess > 0 && rest.len() > 1 {
                let (mut group, mut taken) = (Vec::new(), 0);
                while let Some(next) =
                    rest.next_if(|next| group.len() < 2 || taken + next.memory() <= memory)
                {
                    taken += next.memory();
                    group.push(next);
                }
                let merged = Self::of(group)?.into_segment(context)?;
                excess = (excess + merged.memory()).saturating_sub(taken);
                segments.push(merged);
            }
            segments.extend(rest);
        }
        Self::of(segments)
    }

    fn of(segments: Vec<Segment>) -> Result<Self> {
        let count = segments.len();
        let readers = segments.into_iter().map(|segment| Some(segment.open())).collect();
        let mut merge =
            Self { readers, tree: vec![Player::default(); count.max(1)], started: false };
        let mut winners = vec![Player::default(); 2 * count.max(1)];
        for reader in 0..count {
            winners[count + reader] = merge.next_of(reader)?;
        }
        for node in (1..count).rev() {
            let (a, b) = (winners[2 * node], winners[2 * node + 1]);
            (winners[node], merge.tree[node]) = if merge.beats(a, b) { (a, b) } else { (b, a) };
        }
        merge.tree[0] = winners[1];
        Ok(merge)
    }

    /// Writes all the records as one segment.
    pub fn copy_to(mut self, writer: &mut SegmentWriter, context: &Context) -> Result<()> {
        while self.advance()? {
            context.tick()?;
            let (key, value) = self.current();
            writer.push(key, value)?;
        }
        Ok(())
    }

    fn into_segment(self, context: &Context) -> Result<Segment> {
        let (path, mut file) = context.scratch_file()?;
        let mut writer = SegmentWriter::new(&mut file, false);
        self.copy_to(&mut writer, context)?;
        context.bump(Counter::SPILLED_RECORDS, writer.records);
        let store = Store::File(path, writer.end_segment()?);
        Ok(Segment { store, map: None, largest_block: writer.largest_block })
    }

    #[inline(always)]
    fn next_of(&mut self, index: usize) -> Result<Player> {
        let slot = &mut self.readers[index];
        if let Some(reader) = slot
            && reader.advance()?
        {
            return Ok(Player { prefix: record::prefix(reader.key()), reader: index });
        }
        *slot = None;
        Ok(Player { prefix: u64::MAX, reader: index })
    }

    #[inline(always)]
    fn beats(&self, a: Player, b: Player) -> bool {
        if a.prefix == b.prefix {
            self.beats_in_full(a.reader, b.reader)
        } else {
            a.prefix < b.prefix
        }
    }

    fn beats_in_full(&self, a: usize, b: usize) -> bool {
        match (&self.readers[a], &self.readers[b]) {
            (Some(first), Some(second)) => (first.key(), a) < (second.key(), b),
            (first, _) => first.is_some(),
        }
    }
}

impl SortedRecords for Merge {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        if self.readers.is_empty() {
            return Ok(false);
        }
        if mem::replace(&mut self.started, true) {
            let mut winner = self.next_of(self.tree[0].reader)?;
            let mut node = (self.readers.len() + winner.reader) / 2;
            while node > 0 {
                let other = self.tree[node];
                // Which key is less is as good as random, so a branch would be mispredicted.
                let lost = self.beats(other, winner);
                self.tree[node] = std::hint::select_unpredictable(lost, winner, other);
                winner = std::hint::select_unpredictable(lost, other, winner);
                node /= 2;
            }
            self.tree[0] = winner;
        }
        Ok(self.readers[self.tree[0].reader].is_some())
    }

    #[inline]
    fn current(&mut self) -> (&mut [u8], &mut [u8]) {
        match self.readers.get_mut(self.tree[0].reader) {
            Some(Some(reader)) => reader.current(),
            _ => Default::default(),
        }
    }
}
