//! `yarn logs`: from the nodes that still hold an application's logs, and from HDFS for the rest.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::time::Duration;

use howdah_cluster_rpc::yarn::NodeAddress;
use howdah_config::keys::yarn;
use howdah_hdfs_client::{FileSystems, Path};
use howdah_yarn::logs::{self, LogFile};
use howdah_yarn::{ApplicationId, ContainerId};

use crate::Error;
use crate::cluster::Cluster;
use crate::flags::{Flags, Syntax};
use crate::table::printable;

pub const SYNTAX: Syntax = Syntax {
    command: "logs",
    options: &[
        ("-applicationId <ID>", "The application, running or finished"),
        ("-containerId <ID>", "Only this container"),
        ("-am <Attempts>", "Only the masters of these attempts, or of ALL"),
        ("-log_files <Names> ...", "Only these files, such as stderr"),
        ("-size <Bytes>", "Only the start of each file, or its end if negative"),
        ("-appOwner <User>", "Whose it is, if the ResourceManager has forgotten"),
    ],
};

const NODE_TIMEOUT: Duration = Duration::from_secs(30);

/// What to print. The default is everything.
#[derive(Default)]
pub struct Selection<'a> {
    container: Option<ContainerId>,
    masters: Vec<&'a str>,
    files: Vec<&'a str>,
    size: Option<i64>,
    owner: Option<&'a str>,
}

pub fn run(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    let container = flags.value("-containerId").map(str::parse::<ContainerId>).transpose()?;
    let named = flags.value("-applicationId").map(str::parse).transpose()?;
    let id = named.or(container.map(|container| container.application));
    let size = flags.value("-size").map(str::parse).transpose();
    let selection = Selection {
        container,
        masters: flags.list("-am"),
        files: flags.list("-log_files"),
        size: size.map_err(|_| flags.refuse("-size needs a number"))?,
        owner: flags.value("-appOwner"),
    };
    print(
        cluster,
        id.ok_or_else(|| flags.refuse("Give -applicationId or -containerId"))?,
        &selection,
        out,
    )
}

pub fn print(
    cluster: &Cluster,
    id: ApplicationId,
    selection: &Selection,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let report = cluster.application(id)?;
    let mut printer = Printer { selection, out, shown: BTreeSet::new(), last_attempt: 0 };
    let mut unreachable = None;
    if let Some(report) = &report {
        printer.last_attempt = report.attempt;
        // Nodes go first: one that has just let go of its logs has stored them.
        let sources = cluster.log_sources(id)?;
        for node in &sources.nodes {
            let name = format!("{}:{}", node.host, node.port);
            match fetch(node, id, &sources.key) {
                Ok(Some(file)) => printer.print(BufReader::new(file), &name, "LOCAL")?,
                Ok(None) => {}
                Err(error) => {
                    unreachable = Some(Error::Peer {
                        peer: format!("The node {name}"),
                        cause: error.to_string(),
                    })
                }
            }
        }
    }

    let known = report.as_ref().map(|report| report.user.as_str());
    let owner = selection.owner.or(known).unwrap_or(cluster.identity.user());
    let root = Path::new(&cluster.conf.get(yarn::REMOTE_LOG_DIR)?)?;
    let dir = root.join(owner).join(&logs::application_dir(id));
    let fs = FileSystems::with_identity(&cluster.conf, cluster.identity.clone()).get(&dir)?;
    let files = if fs.exists(&dir)? { fs.list(&dir)? } else { Vec::new() };
    for file in files.iter().filter(|file| !file.path.name().ends_with(logs::UNFINISHED_SUFFIX)) {
        printer.print(fs.open(&file.path)?, file.path.name(), "AGGREGATED")?;
    }
    match unreachable {
        // A task pod exits as soon as it has stored its logs.
        Some(error) if report.as_ref().is_some_and(|report| report.finish_time == 0) => Err(error),
        _ if printer.shown.is_empty() => Err(Error::NotFound(format!(
            "Can not find the logs for the application: {id} with the appOwner: {owner}"
        ))),
        _ => Ok(()),
    }
}

/// The node's logs, in a temporary file. `None` if it no longer has any.
fn fetch(node: &NodeAddress, id: ApplicationId, key: &str) -> io::Result<Option<File>> {
    let mut socket = std::net::TcpStream::connect((node.host.as_str(), node.http_port as u16))?;
    socket.set_read_timeout(Some(NODE_TIMEOUT))?;
    let request =
        format!("GET {}{id} HTTP/1.0\r\nAuthorization: Bearer {key}\r\n\r\n", logs::LIVE_PATH);
    socket.write_all(request.as_bytes())?;
    let mut response = BufReader::new(socket);
    let mut head = response.by_ref().take(1 << 16).lines();
    let status = head.next().transpose()?.unwrap_or_default();
    while head.next().transpose()?.is_some_and(|line| !line.is_empty()) {}
    match status.split(' ').nth(1) {
        Some("404") => Ok(None),
        Some("200") => {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut response, &mut file).map(|_| Some(file))
        }
        _ => Err(io::Error::other(format!("it answered {status:?}"))),
    }
}

struct Printer<'a> {
    selection: &'a Selection<'a>,
    out: &'a mut dyn Write,
    shown: BTreeSet<(ContainerId, String)>,
    last_attempt: u32,
}

impl Printer<'_> {
    fn wants(&self, id: ContainerId, name: &str) -> bool {
        let Selection { container, masters, files, .. } = self.selection;
        let is_attempt = |text: &&str| match *text {
            "ALL" => true,
            "-1" => id.attempt >= self.last_attempt,
            number => number.parse() == Ok(id.attempt),
        };
        container.is_none_or(|only| only == id)
            && (masters.is_empty() || (id.is_master() && masters.iter().any(is_attempt)))
            && (files.is_empty() || files.iter().any(|file| [name, "ALL"].contains(file)))
    }

    fn print(&mut self, file: impl Read + Seek, node: &str, source: &str) -> io::Result<()> {
        logs::read(file, |id, LogFile { name, len, content }| {
            if !self.wants(id, &name) || !self.shown.insert((id, name.clone())) {
                return Ok(());
            }
            let (name, title) =
                (printable(&name), format!("Container: {id} on {}", printable(node)));
            writeln!(
                self.out,
                "{title}\nLogAggregationType: {source}\n{}",
                "=".repeat(title.len())
            )?;
            writeln!(self.out, "LogType:{name}\nLogLength:{len}\nLogContents:")?;
            let size = self.selection.size.unwrap_or(i64::MAX);
            let skipped = if size < 0 { len.saturating_sub(size.unsigned_abs()) } else { 0 };
            io::copy(&mut Read::take(&mut *content, skipped), &mut io::sink())?;
            io::copy(&mut Read::take(content, size.unsigned_abs()), self.out)?;
            let end = format!("End of LogType:{name}");
            writeln!(self.out, "\n{end}\n{}\n", "*".repeat(end.len() + 50))
        })
    }
}
