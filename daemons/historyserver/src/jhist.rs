//! Reads the history file of Hadoop's MapReduce master: a line that names the encoding, a line
//! with an Avro schema, and then events. Howdah's client configuration asks for JSON. A job that
//! chooses the binary encoding has its result shown, and no details.

use std::collections::HashMap;
use std::io::{self, BufRead};

use howdah_yarn_wire::proto::{Ending, TaskKind};
use serde_json::Value;

use crate::job::{Attempt, Counters, Details, Name};

pub const SUFFIX: &str = ".jhist";

pub fn details(file: impl BufRead) -> io::Result<Details> {
    let mut details = Details::default();
    let mut lines = file.split(b'\n');
    if lines.next().transpose()?.as_deref() != Some(b"Avro-Json") {
        return Ok(details);
    }
    let (mut starts, mut totals) = (HashMap::new(), None);
    for line in lines.skip(1) {
        let record: Value = serde_json::from_slice(&line?).unwrap_or_default();
        let (kind, event) = (text(&record["type"]), in_union(&record["event"]));
        let ending = match kind.split_once("_ATTEMPT_") {
            Some((_, "FINISHED")) => Ending::Succeeded,
            Some((_, "FAILED")) => Ending::Failed,
            Some((_, "KILLED")) => Ending::Killed,
            Some((_, "STARTED")) => {
                starts.insert(text(&event["attemptId"]).to_owned(), number(&event["startTime"]));
                continue;
            }
            _ if kind == "JOB_FINISHED" => {
                totals = Some(counters(&event["totalCounters"]));
                continue;
            }
            _ => continue,
        };
        if let Some(ended) = attempt(event, ending, &starts) {
            // A map whose output was lost ends a second time.
            let key = |a: &Attempt| (a.kind, a.task, a.number);
            if ending != Ending::Succeeded {
                details.attempts.retain(|earlier| key(earlier) != key(&ended));
            }
            details.attempts.push(ended);
        }
    }
    // A job that fails records no totals.
    details.counters = totals.unwrap_or_else(|| {
        let mut sum = Counters::default();
        let succeeded = details.attempts.iter().filter(|a| a.ending == Ending::Succeeded);
        succeeded.for_each(|attempt| sum.merge(&attempt.counters));
        sum
    });
    Ok(details)
}

fn attempt(event: &Value, ending: Ending, starts: &HashMap<String, i64>) -> Option<Attempt> {
    let id = text(&event["attemptId"]);
    let mut parts = id.rsplit('_');
    let (attempt_number, task) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let finish_time = number(&event["finishTime"]);
    Some(Attempt {
        kind: if parts.next()? == "m" { TaskKind::Map } else { TaskKind::Reduce },
        task,
        number: attempt_number,
        ending,
        host: text(&event["hostname"]).to_owned(),
        start_time: starts.get(id).copied().unwrap_or(finish_time),
        finish_time,
        diagnostics: text(&event["error"]).to_owned(),
        counters: counters(in_union(&event["counters"])),
    })
}

fn counters(value: &Value) -> Counters {
    let name =
        |of: &Value| Name { id: text(&of["name"]).into(), label: text(&of["displayName"]).into() };
    let mut counters = Counters::default();
    for group in value["groups"].as_array().into_iter().flatten() {
        for count in group["counts"].as_array().into_iter().flatten() {
            counters.add(name(group), name(count), number(&count["value"]));
        }
    }
    counters
}

/// Avro wraps a union's value in an object whose one key is its type.
fn in_union(value: &Value) -> &Value {
    let wrapper = value.as_object().filter(|fields| fields.len() == 1);
    wrapper.and_then(|fields| fields.values().next()).unwrap_or(value)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}
