//! Where an application's logs are: on the nodes that still hold them, and in HDFS.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use howdah_cluster_rpc::yarn::NodeAddress;
use howdah_config::Address;
use howdah_config::keys::{client, yarn};
use howdah_hdfs_client::{FileSystem, FileSystems, Path};
use howdah_yarn::ApplicationId;
use howdah_yarn::logs::{self, ReadSoFar};
use ureq::Proxy;
use ureq::http::StatusCode;

use crate::Error;
use crate::cluster::Cluster;

const NODE_TIMEOUT: Duration = Duration::from_secs(30);

/// What a node has of the logs beyond `read`, in a temporary file. `None` if it has let go of them.
pub fn fetch(
    cluster: &Cluster,
    node: &NodeAddress,
    id: ApplicationId,
    key: &str,
    read: &ReadSoFar,
) -> io::Result<Option<File>> {
    let proxy = cluster.conf.find(client::WORKER_PROXY).map_err(io::Error::other)?;
    let proxy = proxy.map(|proxy| Proxy::new(&format!("socks5h://{proxy}"))).transpose();
    let address = Address::new(&node.host, node.http_port as u16);
    let request = ureq::post(format!("http://{address}{}{id}", logs::LIVE_PATH))
        .header("Authorization", format!("Bearer {key}"))
        .config()
        // Never the environment's proxy, which would see the key.
        .proxy(proxy.map_err(ureq::Error::into_io)?)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(NODE_TIMEOUT))
        .timeout_per_read(Some(NODE_TIMEOUT))
        .timeout_per_write(Some(NODE_TIMEOUT))
        .build();
    let response = request.send(read.to_string()).map_err(ureq::Error::into_io)?;
    match response.status() {
        StatusCode::NOT_FOUND => Ok(None),
        StatusCode::OK => {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut response.into_body().into_reader(), &mut file).map(|_| Some(file))
        }
        status => Err(io::Error::other(format!("it answered {status}"))),
    }
}

/// The files that nodes have finished storing.
pub fn stored(
    cluster: &Cluster,
    id: ApplicationId,
    owner: &str,
) -> Result<(Arc<dyn FileSystem>, Vec<Path>), Error> {
    let root = Path::new(&cluster.conf.get(yarn::REMOTE_LOG_DIR)?)?;
    let dir = root.join(owner).join(&logs::application_dir(id));
    let fs = FileSystems::with_identity(&cluster.conf, cluster.identity.clone()).get(&dir)?;
    let files = if fs.exists(&dir)? { fs.list(&dir)? } else { Vec::new() };
    let paths = files.into_iter().map(|file| file.path);
    Ok((fs, paths.filter(|path| !path.name().ends_with(logs::UNFINISHED_SUFFIX)).collect()))
}
