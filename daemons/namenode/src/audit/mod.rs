//! The audit log: who did what to which path, as one line of JSON a call.
//!
//! A call only adds its line to a buffer. `sink` writes those out on a thread of its own, so no
//! call waits for a disk, and a crash loses the last tenth of a second.

mod sink;

use std::net::IpAddr;

use howdah_config::Configuration;
use howdah_config::keys::security;
use howdah_hadoop_wire::proto::hdfs::{
    ConcatRequestProto, SafeModeActionProto, SetOwnerRequestProto, SetPermissionRequestProto,
    SetSafeModeRequestProto,
};
use howdah_hadoop_wire::{RemoteError, exception};
use prost::Message;
use serde::Serialize;

use self::sink::{Destination, Sink};
use crate::Error;

/// Hadoop's limit on a path. A refused call may hold a longer one.
const MAX_TEXT: usize = 8000;
/// Enough for most lines.
const LINE_BYTES: usize = 384;
/// An answer whose one field, `result`, is false.
const FALSE_ANSWER: [u8; 3] = [2, 8, 0];

/// Where calls are put on record, and which.
#[derive(Debug, Clone)]
pub(crate) struct AuditSettings {
    destination: Option<Destination>,
    lookups: bool,
}

impl AuditSettings {
    pub fn read(conf: &Configuration) -> Result<Self, Error> {
        let destination = match conf.get(security::AUDIT_LOG)?.as_str() {
            "volume" => conf.find(security::AUDIT_DIR)?.map(Destination::Directory),
            "stdout" => Some(Destination::Stdout),
            "off" => None,
            _ => {
                let problem = "must be volume, stdout or off".to_owned();
                return Err(Error::Setting { key: security::AUDIT_LOG.name, problem });
            }
        };
        Ok(Self { destination, lookups: conf.get(security::AUDIT_LOOKUPS)? })
    }
}

pub(crate) struct Audit {
    sink: Option<Sink>,
    lookups: bool,
}

/// A call that the active NameNode has answered.
pub(crate) struct Answered<'a> {
    pub user: &'a str,
    pub ip: Option<IpAddr>,
    pub method: &'a str,
    pub argument: &'a [u8],
    pub answer: &'a Result<Vec<u8>, RemoteError>,
}

/// The fields have the names of Hadoop's audit log.
#[derive(Serialize)]
struct Line<'a> {
    time: String,
    allowed: bool,
    ugi: &'a str,
    ip: Option<IpAddr>,
    cmd: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    src: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dst: Option<&'a str>,
    /// Why a call that was allowed had no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<&'a str>,
}

/// Every call about a path has it first.
#[derive(Message)]
struct OneText {
    #[prost(string, tag = "1")]
    first: String,
}

#[derive(Message)]
struct SecondText {
    #[prost(string, tag = "2")]
    second: String,
}

impl Audit {
    pub fn new(settings: &AuditSettings) -> Self {
        Self { sink: settings.destination.clone().map(Sink::start), lookups: settings.lookups }
    }

    pub fn record(&self, call: &Answered<'_>) {
        if let Some(sink) = &self.sink
            && let Some(line) = line(call, self.lookups)
        {
            sink.add(&line);
        }
    }
}

fn line(call: &Answered<'_>, lookups: bool) -> Option<Vec<u8>> {
    let error = call.answer.as_ref().err();
    let allowed = !error.is_some_and(|error| error.is(exception::ACCESS_CONTROL));
    let (has_path, is_wanted) = match call.method {
        "create" | "append" | "truncate" | "concat" | "mkdirs" | "delete" | "rename"
        | "rename2" | "setPermission" | "setOwner" | "setTimes" | "setReplication" | "setQuota"
        | "setAcl" | "modifyAclEntries" | "removeAclEntries" | "removeDefaultAcl" | "removeAcl"
        | "setXAttr" | "removeXAttr" | "allowSnapshot" | "disallowSnapshot" | "createSnapshot"
        | "renameSnapshot" | "deleteSnapshot" | "recoverLease" | "getBlockLocations" => {
            (true, true)
        }
        "getFileInfo"
        | "getFileLinkInfo"
        | "getLocatedFileInfo"
        | "getListing"
        | "getContentSummary"
        | "getQuotaUsage"
        | "checkAccess"
        | "getAclStatus"
        | "getXAttrs"
        | "listXAttrs"
        | "getSnapshotListing"
        | "getSnapshotDiffReport"
        | "isFileClosed" => (true, lookups),
        "setSafeMode" => {
            let action = decode::<SetSafeModeRequestProto>(call)?.action();
            (false, action != SafeModeActionProto::SafemodeGet)
        }
        method => (false, method == "saveNamespace"),
    };
    if allowed && !is_wanted {
        return None;
    }
    let src = has_path.then(|| decode::<OneText>(call)).flatten().map(|texts| texts.first);
    let dst = second_argument(call);
    let says_false = matches!(call.method, "delete" | "rename" | "setReplication")
        && call.answer.as_ref().is_ok_and(|answer| *answer == FALSE_ANSWER);
    let line = Line {
        time: format!("{:.3}", jiff::Timestamp::now()),
        allowed,
        ugi: shorten(call.user),
        ip: call.ip,
        cmd: if call.method == "getBlockLocations" { "open" } else { call.method },
        src: src.as_deref().map(shorten),
        dst: dst.as_deref().map(shorten),
        failed: error
            .filter(|_| allowed)
            .map(|it| it.simple_name())
            .or(says_false.then_some("false")),
    };
    let mut text = Vec::with_capacity(LINE_BYTES);
    serde_json::to_writer(&mut text, &line).ok().map(|()| text)
}

/// The new name, owner or mode, the snapshot, or the files that are joined.
fn second_argument(call: &Answered<'_>) -> Option<String> {
    Some(match call.method {
        "rename" | "rename2" | "createSnapshot" | "renameSnapshot" | "deleteSnapshot" => {
            decode::<SecondText>(call)?.second
        }
        "concat" => decode::<ConcatRequestProto>(call)?.srcs.join(","),
        "setPermission" => {
            format!("{:o}", decode::<SetPermissionRequestProto>(call)?.permission.perm)
        }
        "setOwner" => {
            let request = decode::<SetOwnerRequestProto>(call)?;
            format!("{}:{}", request.username(), request.groupname())
        }
        _ => return None,
    })
}

fn decode<M: Message + Default>(call: &Answered<'_>) -> Option<M> {
    M::decode_length_delimited(call.argument).ok()
}

fn shorten(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT)]
}

#[cfg(test)]
mod tests {
    use howdah_hadoop_wire::ipc::Call;
    use howdah_hadoop_wire::proto::hdfs::{
        GetFileInfoRequestProto, RenameRequestProto, RenameResponseProto,
    };
    use serde_json::{Value, json};

    use super::*;

    fn recorded<C: Call>(request: &C, answer: Result<Vec<u8>, RemoteError>) -> Option<Value> {
        let argument = &request.encode_length_delimited_to_vec();
        let call = Answered { user: "ann", ip: None, method: C::METHOD, argument, answer: &answer };
        let line = line(&call, false)?;
        assert!(!line.contains(&b'\n'));
        let mut value: Value = serde_json::from_slice(&line).unwrap();
        value["time"].take().as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        Some(value)
    }

    #[test]
    fn a_change_is_one_line_whatever_its_paths_hold() {
        let request = RenameRequestProto { src: "/a\n{\"ugi\":\"bob\"}".into(), dst: "/b".into() };
        let answer = RenameResponseProto { result: false }.encode_length_delimited_to_vec();
        let expected = json!({
            "time": null, "allowed": true, "ugi": "ann", "ip": null, "cmd": "rename",
            "src": request.src, "dst": "/b", "failed": "false",
        });
        assert_eq!(recorded(&request, Ok(answer)), Some(expected));
    }

    #[test]
    fn a_lookup_is_recorded_only_when_it_is_denied() {
        let request = GetFileInfoRequestProto { src: "/a".into() };
        assert_eq!(recorded(&request, Ok(Vec::new())), None);
        let line =
            recorded(&request, Err(RemoteError::new(exception::ACCESS_CONTROL, ""))).unwrap();
        assert!(line["allowed"] == false && line["src"] == "/a");
    }
}
