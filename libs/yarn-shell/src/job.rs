//! `mapred job`. The ResourceManager answers for what it knows, and the history server for the rest.

use std::io::Write;

use howdah_cluster_rpc::yarn::{ApplicationReport, ApplicationState};
use howdah_mapreduce::{Counters, JobStatus};
use howdah_submission::RunStatus;
use howdah_yarn::{ApplicationId, Resource};
use howdah_yarn_wire::proto::{
    GetCompletionEvents, GetCounters, GetJobReport, GetTaskReports, TaskKind,
};

use crate::cluster::Cluster;
use crate::flags::{Flags, Syntax};
use crate::{Error, logs, table};

pub const SYNTAX: Syntax = Syntax {
    command: "job",
    options: &[
        ("-list [all]", "List the jobs that have not ended, or all"),
        ("-status <job-id>", "Describe a job, with its counters"),
        ("-counter <job-id> <group-name> <counter-name>", "Print one counter"),
        ("-events <job-id> <from-event-#> <#-of-events>", "List a finished job's task attempts"),
        ("-logs <job-id>", "Print a job's logs"),
        ("-kill <job-id>", "Kill a job"),
    ],
};

struct Summary {
    state: &'static str,
    diagnostics: String,
    /// How many maps and reduces there are, and how far each kind has come.
    phases: [(usize, f32); 2],
    counters: Counters,
}

pub fn run(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    let job = ApplicationId::from_job_id;
    if let Some(id) = flags.value("-status") {
        status(job(id)?, &summary(cluster, job(id)?)?, out)
    } else if let Some([id, group, name]) = flags.values("-counter") {
        let counters = summary(cluster, job(id)?)?.counters;
        let found =
            counters.iter().chain(counters.labelled()).find(|c| c.0 == group && c.1 == name);
        Ok(writeln!(out, "{}", found.map_or(0, |(.., total)| total))?)
    } else if let Some([id, first, limit]) = flags.values("-events") {
        let numbers = first.parse().ok().zip(limit.parse().ok());
        let (first, limit) = numbers.ok_or_else(|| flags.refuse("-events needs two numbers"))?;
        events(cluster, job(id)?, first, limit, out)
    } else if let Some(id) = flags.value("-logs") {
        logs::print(cluster, job(id)?, &logs::Selection::default(), out)
    } else if let Some(id) = flags.value("-kill") {
        kill(cluster, job(id)?, out)
    } else if flags.has("-list") {
        list(cluster, flags.value("-list") == Some("all"), out)
    } else {
        Err(flags.refuse("Say what to do"))
    }
}

fn state(report: &ApplicationReport) -> &'static str {
    match report.state() {
        ApplicationState::Accepted => "PREP",
        state => state.as_str_name().trim_start_matches("APPLICATION_STATE_"),
    }
}

fn unknown(id: ApplicationId) -> Error {
    Error::NotFound(format!("Could not find job {}", id.job_id()))
}

fn summary(cluster: &Cluster, id: ApplicationId) -> Result<Summary, Error> {
    let Some(report) = cluster.application(id)? else { return from_history(cluster, id) };
    let native =
        RunStatus::<JobStatus>::of_report(&report).and_then(|mut status| status.jobs.pop());
    let (phases, counters) = match native {
        Some(job) => {
            ([job.maps, job.reduces].map(|p| (p.total as usize, p.progress)), job.counters)
        }
        None if report.finished_by_master && report.tracking_url.starts_with("http") => {
            return from_history(cluster, id);
        }
        // One of Hadoop's masters tells the ResourceManager nothing but a single fraction.
        None => {
            ([(0, report.progress.as_ref().map_or(0.0, |p| p.fraction)); 2], Counters::default())
        }
    };
    Ok(Summary { state: state(&report), diagnostics: report.diagnostics, phases, counters })
}

fn from_history(cluster: &Cluster, id: ApplicationId) -> Result<Summary, Error> {
    let job_id = id.into();
    let report = cluster.history(&GetJobReport { job_id })?.report.ok_or_else(|| unknown(id))?;
    let tasks = |kind: TaskKind| {
        Ok::<_, Error>((
            cluster.history(&GetTaskReports { job_id, kind: kind.into() })?.reports.len(),
            1.0,
        ))
    };
    let mut counters = Counters::default();
    for group in cluster.history(&GetCounters { job_id })?.counters.groups {
        let totals = group.group.counters.iter();
        totals.for_each(|entry| counters.add(&group.name, &entry.name, entry.counter.value));
    }
    Ok(Summary {
        state: report.state().as_str_name().trim_start_matches("ENDING_"),
        diagnostics: report.diagnostics,
        phases: [tasks(TaskKind::Map)?, tasks(TaskKind::Reduce)?],
        counters,
    })
}

fn status(id: ApplicationId, summary: &Summary, out: &mut dyn Write) -> Result<(), Error> {
    let Summary { state, diagnostics, phases: [maps, reduces], counters } = summary;
    writeln!(out, "\nJob: {}", id.job_id())?;
    writeln!(out, "Number of maps: {}\nNumber of reduces: {}", maps.0, reduces.0)?;
    writeln!(out, "map() completion: {:?}\nreduce() completion: {:?}", maps.1, reduces.1)?;
    Ok(writeln!(out, "Job state: {state}\nreason for failure: {diagnostics}\n{counters}")?)
}

fn events(
    cluster: &Cluster,
    id: ApplicationId,
    first: i32,
    limit: i32,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let events = cluster.history(&GetCompletionEvents { job_id: id.into(), first, limit })?.events;
    writeln!(out, "Task completion events for {}", id.job_id())?;
    writeln!(out, "Number of events (from {first}) are: {}", events.len())?;
    let prefix = id.job_id().replace("job", "attempt");
    for event in events {
        let (task, number) = (event.attempt_id.task_id, event.attempt_id.number);
        let kind = if task.kind() == TaskKind::Map { 'm' } else { 'r' };
        let status = event.status().as_str_name().trim_start_matches("STATUS_");
        writeln!(
            out,
            "{status} {prefix}_{kind}_{:06}_{number} {}",
            task.index,
            table::printable(&event.host)
        )?;
    }
    Ok(())
}

fn kill(cluster: &Cluster, id: ApplicationId, out: &mut dyn Write) -> Result<(), Error> {
    let (report, job_id) = (cluster.application(id)?.ok_or_else(|| unknown(id))?, id.job_id());
    if report.finish_time > 0 {
        let state = state(&report).to_lowercase();
        return Err(Error::NotFound(format!(
            "Could not kill the job {job_id}, as it has already {state}."
        )));
    }
    cluster.kill(id)?;
    Ok(writeln!(out, "Killed job {job_id}")?)
}

fn list(cluster: &Cluster, all: bool, out: &mut dyn Write) -> Result<(), Error> {
    let mut reports = cluster.applications(vec!["MAPREDUCE".into()])?;
    reports.retain(|report| all || report.finish_time == 0);
    writeln!(out, "Total jobs:{}", reports.len())?;
    let widths = [23, 40, 10, 14, 12, 12, 10, 15, 15, 8, 8, 10, 10];
    let header = "JobId,JobName,State,StartTime,UserName,Queue,Priority,UsedContainers,\
                  RsvdContainers,UsedMem,RsvdMem,NeededMem,AM info";
    table::row(out, &widths, header.split(','))?;
    for report in reports {
        let memory = format!("{}M", Resource::from(report.used).memory_mb);
        let priorities = ["DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"];
        let priority = usize::try_from(report.priority).ok().and_then(|rank| priorities.get(rank));
        let cells: [&str; 13] = [
            &report.application_id.parse::<ApplicationId>()?.job_id(),
            &report.name.chars().take(40).collect::<String>(),
            state(&report),
            &report.submit_time.to_string(),
            &report.user,
            &report.queue,
            priority.unwrap_or(&"UNDEFINED_PRIORITY"),
            "N/A",
            "0",
            &memory,
            "0M",
            &memory,
            if report.tracking_url.is_empty() { "N/A" } else { &report.tracking_url },
        ];
        table::row(out, &widths, cells)?;
    }
    Ok(())
}
