//! Checks that the benchmark's records are in order, and sums their checksums.
//!
//! The report has a `checksum` line, and an `error` line for each fault.

use howdah_mapreduce::{
    Bytes, Context, Datum, Driver, Emitter, Mapper, Pipeline, Program, Record, Reducer, Result,
    Text, Values,
};

use super::{FORMAT, KEY_LEN, RECORD_LEN, checksum};

/// What a mapper reports: its kind, then the file and the offset, by which it sorts.
type Report = (i32, String, i64);

const CHECKSUM: i32 = 0;
const MISORDER: i32 = 1;
/// A split's first key and its last.
const ENDS: i32 = 2;

pub(crate) fn program() -> Program {
    Program::new("teravalidate", "Checks what terasort wrote", |_| {
        Ok(Pipeline::map(CheckSplit::default()).group_by_first().reduce(Summarize))
    })
    .with_main("<sorted> <report>", main)
}

fn main(driver: &mut Driver, args: &[String]) -> Result<()> {
    let [input, report] = args else { return Err(driver.usage_error()) };
    driver
        .run(driver.job("teravalidate").input_as(input, FORMAT).reducers(1).output(report))
        .map(drop)
}

fn shown(key: &[u8]) -> String {
    let mut text = Vec::new();
    Bytes::write_text(key, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

fn misorder(file: &str, before: &[u8], after: &[u8]) -> String {
    format!("misorder in {file} between {} and {}", shown(before), shown(after))
}

#[derive(Clone, Default)]
struct CheckSplit {
    file: String,
    /// The first record's offset and key.
    first: Option<(i64, Vec<u8>)>,
    last: [u8; KEY_LEN],
    total: u128,
}

impl Mapper<Report, Bytes> for CheckSplit {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.file = context.split().map(|split| split.path.name().to_owned()).unwrap_or_default();
        Ok(())
    }

    fn map(&mut self, record: Record, out: &mut Emitter<Report, Bytes>) -> Result<()> {
        self.first.get_or_insert_with(|| (record.offset as i64, record.key.to_vec()));
        if *record.key < self.last[..] {
            let message = misorder(&self.file, &self.last, record.key);
            out.emit((MISORDER, &self.file, record.offset as i64), message.as_bytes())?;
        }
        self.last.copy_from_slice(record.key);
        let mut whole = [0; RECORD_LEN];
        whole[..KEY_LEN].copy_from_slice(record.key);
        whole[KEY_LEN..].copy_from_slice(record.value);
        self.total += checksum(&whole);
        Ok(())
    }

    fn cleanup(&mut self, out: &mut Emitter<Report, Bytes>) -> Result<()> {
        let Some((offset, first)) = &self.first else { return Ok(()) };
        out.emit((ENDS, &self.file, *offset), &[first, &self.last[..]].concat())?;
        out.emit((CHECKSUM, "", 0), &self.total.to_be_bytes())
    }
}

#[derive(Clone)]
struct Summarize;

impl Reducer<Report, Bytes, Text, String> for Summarize {
    fn reduce(
        &mut self,
        (kind, ..): (i32, &str, i64),
        reports: &mut Values<Report, Bytes>,
        out: &mut Emitter<Text, String>,
    ) -> Result<()> {
        if kind == CHECKSUM {
            let total = reports
                .fold(0, |total, part| total + part.try_into().map_or(0, u128::from_be_bytes))?;
            return out.emit(b"checksum", &format!("{total:x}"));
        }
        let (mut last_file, mut last_key) = (String::new(), Vec::new());
        while let Some(((_, file, _), report)) = reports.next_pair()? {
            if kind == MISORDER {
                out.emit(b"error", str::from_utf8(report)?)?;
                continue;
            }
            let (first, last) = report.split_at(KEY_LEN);
            if *first < *last_key && file == last_file {
                out.emit(b"error", &misorder(file, &last_key, first))?;
            } else if *first < *last_key {
                let (end, begin) = (shown(&last_key), shown(first));
                let message = format!(
                    "bad key partitioning:\n  file {last_file}:end key {end}\n  file {file}:begin key {begin}"
                );
                out.emit(b"error", &message)?;
            }
            (last_file, last_key) = (file.into(), last.into());
        }
        Ok(())
    }
}
