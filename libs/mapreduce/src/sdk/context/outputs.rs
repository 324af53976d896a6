//! Naming, writing and closing a task's output files.

use std::any::TypeId;
use std::collections::BTreeMap;

use howdah_hdfs_client::{CreateOptions, FileWriter, Path};

use super::{Context, is_hdfs};
use crate::formats::output::{Pace, RecordWriter};
use crate::sdk::emitter::Sink;
use crate::task::spec::TaskKind;
use crate::{Counter, Datum, Emitter, Error, Result};

const FAST_NAMED_OUTPUTS: usize = 4;

impl Context {
    /// Writes a record to the output file `<name>-r-NNNNN`, or `-m-` in a map, in the job's format.
    pub fn emit_named<K: Datum, V: Datum>(
        &self,
        name: &str,
        key: K::Ref<'_>,
        value: V::Ref<'_>,
    ) -> Result<()> {
        let mut named = self.named.borrow_mut();
        let pace = if named.len() < FAST_NAMED_OUTPUTS { Pace::Fast } else { Pace::Frugal };
        let writer = match named.get_mut(name) {
            Some(writer) => writer,
            None if name.is_empty()
                || name == "part"
                || !name.chars().all(char::is_alphanumeric) =>
            {
                let message = format!(
                    "{name:?} cannot name an output. Use letters and digits, other than \"part\""
                );
                return Err(Error::invalid_job(message));
            }
            None => named
                .entry(name.into())
                .or_insert(self.create_records::<K, V>(&self.file_name(name), pace)?),
        };
        if writer.types != TypeId::of::<(K, V)>() {
            return Err(Error::invalid_job(format!(
                "The output {name} was given records of two types"
            )));
        }
        writer.write::<K, V>(key, value)
    }

    fn file_name(&self, base: &str) -> String {
        let kind = match self.attempt.task.kind {
            _ if self.job.plain_part_names && base == "part" => "",
            TaskKind::Map => "m-",
            TaskKind::Reduce => "r-",
        };
        format!("{base}-{kind}{:05}{}", self.attempt.task.index, self.output.extension())
    }

    fn create(&self, name: &str) -> Result<Option<(Path, Box<dyn FileWriter>)>> {
        let Some(staging) = &self.job.staging else { return Ok(None) };
        let path = crate::driver::commit::attempt_file(staging, self.attempt, name);
        // Once the job has ended its staging directory is gone, and a stray attempt must not bring it back.
        let options = CreateOptions {
            create_parent: false,
            replication: self.job.replication,
            ..Default::default()
        };
        let file = self.file_system(&path)?.create(&path, &options)?;
        Ok(Some((path, file)))
    }

    fn create_records<K: Datum, V: Datum>(&self, name: &str, pace: Pace) -> Result<RecordWriter> {
        RecordWriter::new::<K, V>(&self.output, self.create(name)?, pace)
    }

    fn close_records(&self, name: String, writer: RecordWriter) -> Result<()> {
        let is_wanted = writer.has_records || !self.job.lazy_output;
        let (len, bytes) = writer.close()?;
        if is_wanted {
            self.add_file(name, len, bytes);
        }
        Ok(())
    }

    fn add_file(&self, name: String, len: u64, bytes: Vec<u8>) {
        let is_hdfs = self.job.staging.as_ref().is_some_and(is_hdfs);
        self.bump(
            if is_hdfs { Counter::HDFS_BYTES_WRITTEN } else { Counter::FILE_BYTES_WRITTEN },
            len,
        );
        self.bump(Counter::BYTES_WRITTEN, len);
        self.files.borrow_mut().insert(name, bytes);
    }

    /// Writes the task's part file with what `fill` emits, and counts the records.
    pub(crate) fn write_part<K: Datum, V: Datum>(
        &self,
        counter: Counter,
        fill: impl FnOnce(&mut Emitter<K, V>) -> Result<()>,
    ) -> Result<()> {
        let name = self.file_name("part");
        let mut writer = self.create_records::<K, V>(&name, Pace::Fast)?;
        let mut out = Emitter::new(self, Sink::File(&mut writer));
        fill(&mut out)?;
        self.bump(counter, out.finish()?.1);
        self.close_records(name, writer)
    }

    /// Closes the named outputs, and returns all the files that the task wrote.
    pub(crate) fn finish(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        self.check_counters()?;
        for (name, writer) in self.named.take() {
            self.close_records(self.file_name(&name), writer)?;
        }
        Ok(self.files.take())
    }
}
