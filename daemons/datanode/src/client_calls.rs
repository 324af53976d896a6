//! The IPC port, where a reader asks how much there is of a block that is still being written.

use std::sync::Arc;

use howdah_hadoop_wire::ipc::{Reply, Request, Service};
use howdah_hadoop_wire::proto::hdfs::{
    GetReplicaVisibleLengthRequestProto, GetReplicaVisibleLengthResponseProto,
};
use howdah_hadoop_wire::{RemoteError, exception};

use crate::node::Node;
use crate::storage::ReplicaError;

pub struct ClientCalls(pub Arc<Node>);

impl Service for ClientCalls {
    async fn call(&self, request: Request) -> Result<Reply, RemoteError> {
        if !request.is::<GetReplicaVisibleLengthRequestProto>() {
            return Err(request.no_such_method());
        }
        let GetReplicaVisibleLengthRequestProto { block } = request.decode()?;
        let node = self.0.clone();
        node.access
            .check_caller(&request.caller, &block)
            .map_err(|error| RemoteError::new(exception::INVALID_TOKEN, error.to_string()))?;
        // "Not found" from every DataNode means an empty block, so it is said only when certain.
        if !node.is_in_pool(&block) {
            let message = format!("this DataNode does not serve block pool {}", block.pool_id);
            return Err(RemoteError::new(exception::IO, message));
        }
        let length = crate::blocking(move || {
            node.store.visible_length(block.block_id, block.generation_stamp)
        });
        match length.await {
            Ok(length) => Ok(Reply::new(&GetReplicaVisibleLengthResponseProto { length })),
            Err(error @ ReplicaError::NotFound(_)) => {
                Err(RemoteError::new(exception::REPLICA_NOT_FOUND, error.to_string()))
            }
            Err(error) => Err(RemoteError::new(exception::IO, error.to_string())),
        }
    }
}
