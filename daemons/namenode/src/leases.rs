//! When each writer was last heard from. Who holds which file is the namespace's to know.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use howdah_namespace::{InodeId, Namespace};

/// Renewals are not logged, so a writer that this NameNode has not seen gets a full term.
#[derive(Debug, Default)]
pub(crate) struct Leases {
    renewed: HashMap<String, Instant>,
}

impl Leases {
    pub fn renew(&mut self, holder: &str, now: Instant) {
        match self.renewed.get_mut(holder) {
            Some(renewed) => *renewed = now,
            None => drop(self.renewed.insert(holder.to_owned(), now)),
        }
    }

    pub fn has_lapsed(&mut self, holder: &str, limit: Duration, now: Instant) -> bool {
        let Some(&renewed) = self.renewed.get(holder) else {
            self.renew(holder, now);
            return false;
        };
        now.duration_since(renewed) >= limit
    }

    /// The open files whose writers have been silent for `limit`. Forgets writers that have none.
    pub fn expired(
        &mut self,
        namespace: &Namespace,
        limit: Duration,
        now: Instant,
    ) -> Vec<(InodeId, String)> {
        let mut before = std::mem::take(&mut self.renewed);
        let mut expired = Vec::new();
        for file in namespace.open_files() {
            self.renewed.extend(before.remove_entry(file.holder));
            if self.has_lapsed(file.holder, limit, now) {
                expired.push((file.id, file.holder.to_owned()));
            }
        }
        expired
    }
}
