//! The bytes of a stored [`Record`]: a version, a CRC-32C, then protobuf.

use howdah_cluster_rpc::yarn::{ApplicationState, Progress, SubmitRequest};
use prost::Message;

use crate::scheduler::{Outcome, Record, Verdict};

const VERSION: u8 = 1;

/// Why bytes are not a record.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged")]
    Damaged,
    #[error("it has version {0}, from a later Howdah")]
    Version(u8),
}

#[derive(Message)]
struct Stored {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, required, tag = "2")]
    request: SubmitRequest,
    #[prost(string, optional, tag = "3")]
    parent: Option<String>,
    #[prost(string, optional, tag = "4")]
    pool: Option<String>,
    #[prost(uint64, tag = "5")]
    submit_time: u64,
    #[prost(uint64, tag = "6")]
    start_time: u64,
    #[prost(uint32, tag = "7")]
    attempt: u32,
    #[prost(uint32, tag = "8")]
    failures: u32,
    #[prost(message, optional, tag = "9")]
    outcome: Option<StoredOutcome>,
}

#[derive(Message)]
struct StoredOutcome {
    #[prost(enumeration = "ApplicationState", tag = "1")]
    state: i32,
    #[prost(string, tag = "2")]
    diagnostics: String,
    #[prost(bool, tag = "3")]
    by_master: bool,
    #[prost(uint64, tag = "4")]
    time: u64,
    #[prost(message, required, tag = "5")]
    progress: Progress,
}

pub fn encode(record: Record) -> Vec<u8> {
    let Record { id, request, parent, pool, submit_time, start_time, attempt, failures, outcome } =
        record;
    let outcome = outcome.map(|Outcome { verdict, diagnostics, by_master, time, progress }| {
        let state = ApplicationState::from(verdict).into();
        StoredOutcome { state, diagnostics, by_master, time, progress }
    });
    let (id, parent) = (id.to_string(), parent.map(|parent| parent.to_string()));
    let body =
        Stored { id, request, parent, pool, submit_time, start_time, attempt, failures, outcome }
            .encode_to_vec();
    [&[VERSION][..], &crc_fast::crc32_iscsi(&body).to_be_bytes(), &body].concat()
}

pub fn decode(bytes: &[u8]) -> Result<Record, Unreadable> {
    match bytes.split_first() {
        Some((&VERSION, rest)) => decode_current(rest).ok_or(Unreadable::Damaged),
        Some((&later, _)) if later > VERSION => Err(Unreadable::Version(later)),
        _ => Err(Unreadable::Damaged),
    }
}

fn decode_current(bytes: &[u8]) -> Option<Record> {
    let (checksum, body) = bytes.split_first_chunk()?;
    if *checksum != crc_fast::crc32_iscsi(body).to_be_bytes() {
        return None;
    }
    let Stored { id, request, parent, pool, submit_time, start_time, attempt, failures, outcome } =
        Stored::decode(body).ok()?;
    let outcome = outcome.map(|stored| {
        let verdict = match stored.state() {
            ApplicationState::Succeeded => Verdict::Succeeded,
            ApplicationState::Killed => Verdict::Killed,
            _ => Verdict::Failed,
        };
        let StoredOutcome { diagnostics, by_master, time, progress, .. } = stored;
        Outcome { verdict, diagnostics, by_master, time, progress }
    });
    let (id, parent) = (id.parse().ok()?, parent.map(|parent| parent.parse()).transpose().ok()?);
    Some(Record { id, request, parent, pool, submit_time, start_time, attempt, failures, outcome })
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn sample(attempt: u32) -> Record {
        Record {
            id: "application_7_0002".parse().unwrap(),
            request: SubmitRequest { run_id: "run".into(), ..Default::default() },
            parent: "application_7_0001".parse().ok(),
            pool: Some("pods".into()),
            submit_time: 8,
            start_time: 9,
            attempt,
            failures: 1,
            outcome: Some(Outcome {
                verdict: Verdict::Killed,
                diagnostics: "why".into(),
                by_master: true,
                time: 10,
                progress: Progress { fraction: 0.5, ..Default::default() },
            }),
        }
    }

    #[test]
    fn a_record_comes_back_and_no_part_of_one_does() {
        let bytes = encode(sample(2));
        assert_eq!(decode(&bytes), Ok(sample(2)));
        for len in 0..bytes.len() {
            assert_eq!(decode(&bytes[..len]), Err(Unreadable::Damaged));
        }
        assert_eq!(decode(&[9, 0, 0, 0, 0]), Err(Unreadable::Version(9)));
    }
}
