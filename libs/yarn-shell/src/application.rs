//! `yarn application`.

use std::io::Write;

use howdah_yarn::ApplicationId;
use howdah_yarn_wire::STATES;
use howdah_yarn_wire::proto::ApplicationReport;

use crate::Error;
use crate::cluster::Cluster;
use crate::flags::{Flags, Syntax};
use crate::table::{self, printable};

pub const SYNTAX: Syntax = Syntax {
    command: "application",
    options: &[
        ("-list", "List the applications that have not ended"),
        ("-appStates <States> ...", "With -list: those in these states, or ALL"),
        ("-appTypes <Types> ...", "With -list: those of these types"),
        ("-appTags <Tags> ...", "With -list: those with any of these tags"),
        ("-status <ID>", "Describe an application"),
        ("-kill <ID> ...", "Kill applications"),
    ],
};

pub fn run(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    if let Some(id) = flags.value("-status") {
        status(&find(cluster, id.parse()?)?, out)
    } else if flags.has("-kill") {
        flags.list("-kill").into_iter().try_for_each(|id| kill(cluster, id.parse()?, out))
    } else if flags.has("-list") {
        list(cluster, flags, out)
    } else {
        Err(flags.refuse("Say what to do"))
    }
}

fn find(cluster: &Cluster, id: ApplicationId) -> Result<ApplicationReport, Error> {
    let unknown = || Error::UnknownId(format!("Application with id '{id}' doesn't exist in RM."));
    Ok(cluster.application(id)?.ok_or_else(unknown)?.into())
}

fn progress(report: &ApplicationReport) -> String {
    format!("{}%", (f64::from(report.progress) * 10_000.0).round() / 100.0)
}

fn list(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    let upper = |option| flags.list(option).into_iter().map(str::to_uppercase).collect::<Vec<_>>();
    let (types, tags, named) = (upper("-appTypes"), flags.list("-appTags"), upper("-appStates"));
    if let Some(unknown) =
        named.iter().find(|name| *name != "ALL" && !STATES.contains(&name.as_str()))
    {
        let states = STATES.join(",");
        return Err(
            flags.refuse(&format!("The application state {unknown} is invalid: use ALL,{states}"))
        );
    }
    let states: Vec<_> = match &named[..] {
        [] => STATES[2..5].into(),
        _ => STATES
            .into_iter()
            .filter(|state| named.iter().any(|n| n == state || n == "ALL"))
            .collect(),
    };
    let is_tagged = |report: &ApplicationReport| {
        tags.is_empty()
            || report.tags.iter().any(|tag| tags.iter().any(|t| t.eq_ignore_ascii_case(tag)))
    };
    let reports = cluster.applications(types.clone())?.into_iter().map(ApplicationReport::from);
    let reports: Vec<_> =
        reports.filter(|r| states.contains(&r.state_name()) && is_tagged(r)).collect();
    let (types, states, tags, count) =
        (types.join(", "), states.join(", "), tags.join(", "), reports.len());
    writeln!(
        out,
        "Total number of applications (application-types: [{types}], states: [{states}] and tags: [{tags}]):{count}"
    )?;
    let widths = [30, 20, 20, 10, 10, 18, 18, 15, 35];
    let header = "Application-Id Application-Name Application-Type User Queue State Final-State Progress Tracking-URL";
    table::row(out, &widths, header.split(' '))?;
    for report in &reports {
        let (id, progress) =
            (ApplicationId::from(report.application_id).to_string(), progress(report));
        let ApplicationReport {
            name, application_type: kind, user, queue, tracking_url: url, ..
        } = report;
        let cells: [&str; 9] = [
            &id,
            name,
            kind,
            user,
            queue,
            report.state_name(),
            report.final_status_name(),
            &progress,
            url,
        ];
        table::row(out, &widths, cells)?;
    }
    Ok(())
}

fn status(report: &ApplicationReport, out: &mut dyn Write) -> Result<(), Error> {
    let fields = [
        ("Application-Id", ApplicationId::from(report.application_id).to_string()),
        ("Application-Name", printable(&report.name)),
        ("Application-Type", printable(&report.application_type)),
        ("User", printable(&report.user)),
        ("Queue", report.queue.clone()),
        ("Application Priority", report.priority.priority.to_string()),
        ("Start-Time", report.start_time.to_string()),
        ("Finish-Time", report.finish_time.to_string()),
        ("Progress", progress(report)),
        ("State", report.state_name().into()),
        ("Final-State", report.final_status_name().into()),
        ("Tracking-URL", printable(&report.tracking_url)),
        ("RPC Port", report.rpc_port.to_string()),
        ("AM Host", printable(&report.host)),
        ("Log Aggregation Status", report.logs().as_str_name().trim_start_matches("LOGS_").into()),
        ("Diagnostics", report.diagnostics.clone()),
    ];
    Ok(table::report(out, "Application Report", &fields)?)
}

fn kill(cluster: &Cluster, id: ApplicationId, out: &mut dyn Write) -> Result<(), Error> {
    if find(cluster, id)?.finish_time > 0 {
        return Ok(writeln!(out, "Application {id} has already finished ")?);
    }
    writeln!(out, "Killing application {id}")?;
    cluster.kill(id)
}
