//! Block recovery, by which the NameNode brings a block's replicas to one length after its writer
//! has gone, or truncates it.

use std::num::NonZeroU64;

use super::replica::{Block, Progress, Replica, ReplicaError, State, Summary, on};
use super::{Slot, Store};

impl Store {
    /// Round one: stops the replica's writer, shuts out older ones, and says what there is.
    pub fn begin_recovery(&self, id: u64, recovery: u64) -> Result<Option<Summary>, ReplicaError> {
        let mut slot = self.slot(id);
        let Ok(mut replica) = slot.get().cloned() else { return Ok(None) };
        replica.expect_yields_to(id, recovery)?;
        replica.fence();
        replica.recovery = NonZeroU64::new(recovery);
        let summary = replica.summary_before_recovery(id);
        slot.set(Some(replica));
        Ok(Some(summary))
    }

    /// Round two: finalizes the replica as `target`, whose stamp is the recovery's id.
    pub fn finish_recovery(&self, target: Block) -> Result<(), ReplicaError> {
        let Block { id, stamp, length } = target;
        let mut slot = self.slot(id);
        let done = Replica::new(stamp, State::Finalized { length });
        if slot.get()?.name(id) != done.name(id) {
            let old = slot.held_by(stamp, length)?.clone();
            let (file, extent) = slot.open_for_writing()?;
            let shorter = file.prefix(extent, length).map_err(on(id))?;
            if old.finalized_length().is_some() && shorter != extent {
                // A finalized name promises a length, so it goes before the bytes do.
                file.sync_open(extent).map_err(on(id))?;
                let state = State::Open(Progress::new(extent, true));
                slot.change(Replica { state, ..old }).map_err(on(id))?;
                self.volume.sync_directory(id).map_err(on(id))?;
            }
            file.cut(shorter).map_err(on(id))?;
            slot.change(done).map_err(on(id))?;
        }
        slot.commit().map_err(on(id))
    }

    /// Round two for a block that a snapshot holds: leaves it as it was, and makes `target` from
    /// its first bytes.
    pub fn finish_recovery_as_copy(&self, source: u64, target: Block) -> Result<(), ReplicaError> {
        let stamp = self.slot(source).held_by(target.stamp, target.length)?.stamp;
        let mut reader = self.read(source, stamp)?;
        reader.limit(target.length)?;
        let mut writer = self.receive_copy(target.id, target.stamp, reader.checksum())?;
        let mut offset = 0;
        reader.scan(|data| {
            writer.write(offset, data, None)?;
            offset += data.len() as u64;
            Ok(())
        })?;
        writer.finalize(target.length, true)?;
        let mut slot = self.slot(source);
        if let Ok(replica) = slot.held_by(target.stamp, target.length).cloned() {
            slot.set(Some(Replica { recovery: None, ..replica }));
            slot.announce();
        }
        Ok(())
    }
}

impl Slot<'_> {
    /// The replica, if this recovery still holds it and it has at least `length` bytes.
    fn held_by(&self, recovery: u64, length: u64) -> Result<&Replica, ReplicaError> {
        let replica = self.get()?;
        if replica.recovery.map(NonZeroU64::get) != Some(recovery) {
            return Err(ReplicaError::Superseded(self.id));
        }
        match replica.length() {
            has if has < length => Err(ReplicaError::Length { id: self.id, has, wanted: length }),
            _ => Ok(replica),
        }
    }
}
