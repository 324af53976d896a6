//! A connection on which this DataNode writes a block to another.

use std::io::{self, BufReader};
use std::net::TcpStream;
use std::time::Duration;

use howdah_hadoop_wire::proto::hdfs::{
    BlockOpResponseProto, DatanodeIdProto, OpWriteBlockProto, Status,
};
use howdah_hadoop_wire::socket;
use howdah_hadoop_wire::transfer::{Op, read_message};

use super::Failure;
use crate::node::Node;

/// A pod that is gone drops packets in silence, and the client is waiting to try another.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Each DataNode waits this much longer than the next, so the one nearest a fault names it.
const PATIENCE_PER_HOP: Duration = Duration::from_secs(5);

/// Where a DataNode takes blocks.
#[derive(Debug, Clone)]
pub struct Target {
    pub ip: String,
    pub port: u32,
}

impl From<&DatanodeIdProto> for Target {
    fn from(id: &DatanodeIdProto) -> Self {
        Self { ip: id.ip_addr.clone(), port: id.xfer_port }
    }
}

impl Target {
    fn failure(&self, status: Status, message: String) -> Failure {
        Failure::Downstream { link: format!("{}:{}", self.ip, self.port), status, message }
    }

    pub(super) fn unreachable(&self, error: io::Error) -> Failure {
        self.failure(Status::Error, socket::explain(error).to_string())
    }

    /// Connects, and has `op` accepted by the whole rest of the pipeline.
    pub(super) fn open(&self, node: &Node, op: OpWriteBlockProto) -> Result<TcpStream, Failure> {
        let port =
            u16::try_from(self.port).map_err(|error| self.unreachable(io::Error::other(error)))?;
        let timeout = node.peer_timeout + PATIENCE_PER_HOP * op.targets.len() as u32;
        let stream = socket::connect((&*self.ip, port), CONNECT_TIMEOUT, timeout)
            .and_then(|mut stream| {
                Op::WriteBlock(Box::new(op)).write_to(&mut stream).map(|()| stream)
            })
            .map_err(|error| self.unreachable(error))?;
        self.expect_success(&stream).map(|()| stream)
    }

    /// Reads a response. Nothing follows one until more is sent, so the buffer swallows nothing.
    pub(super) fn expect_success(&self, stream: &TcpStream) -> Result<(), Failure> {
        let response: BlockOpResponseProto =
            read_message(&mut BufReader::with_capacity(256, stream))
                .map_err(|error| self.unreachable(error))?;
        let status = Status::try_from(response.status).unwrap_or(Status::Error);
        let message = response.message().to_owned();
        match (status, response.first_bad_link()) {
            (Status::Success, _) => Ok(()),
            (_, "") => Err(self.failure(status, message)),
            (_, link) => Err(Failure::Downstream { link: link.into(), status, message }),
        }
    }
}
