//! Fills the empty volume of a lost NameNode, from the SecondaryNameNode or from a copy.

use std::io::Seek;

use howdah_cluster_rpc::hdfs::restore_service_client::RestoreServiceClient;
use howdah_cluster_rpc::hdfs::restore_service_server::{RestoreService, RestoreServiceServer};
use howdah_cluster_rpc::hdfs::{OfferResponse, RaftMessage};
use howdah_cluster_rpc::{Tls, require};
use howdah_identity::Role;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Request, Response, Status, Streaming};

use super::membership::unavailable;
use super::types::Position;
use super::{Journal, Member, Volume, checkpoint, network, peer_service};
use crate::Error;
use crate::encoding::invalid;
use crate::settings::{RestoreSource, Settings};
use crate::state::Image;

/// Seeds `volume`. While it waits for the SecondaryNameNode, it serves nothing else on `listener`.
pub(crate) async fn restore(
    volume: &Volume,
    member: Member,
    source: &RestoreSource,
    settings: &Settings,
    tls: &Tls,
    listener: TcpListener,
) -> Result<(), Error> {
    let image = match source {
        RestoreSource::Directory(path) => Volume::image_at(path).await?,
        RestoreSource::Secondary => {
            tracing::warn!(
                "the volume is empty: waiting for the SecondaryNameNode, to restore from it"
            );
            let (images, mut offered) = mpsc::channel(1);
            let router = tls.server()?.add_service(RestoreServiceServer::new(Receiver {
                volume: volume.clone(),
                images,
            }));
            let stop = CancellationToken::new();
            let _stopping = stop.clone().drop_guard();
            tokio::spawn(howdah_cluster_rpc::serve(router, listener, stop));
            offered
                .recv()
                .await
                .ok_or_else(|| Error::journal("the server for the restore ended"))?
        }
    };
    let unusable = |reason| Error::volume(&settings.group.directory)(invalid(reason));
    let identity = image
        .ledger
        .identity
        .as_ref()
        .ok_or_else(|| unusable("the copy to restore holds no file system"))?;
    settings.group.check_cluster_id(identity)?;
    tracing::warn!(files = image.namespace.inode_count(), "restoring the file system");
    volume.seed(member, image).await
}

struct Receiver {
    volume: Volume,
    images: mpsc::Sender<Image>,
}

#[tonic::async_trait]
impl RestoreService for Receiver {
    async fn offer(
        &self,
        request: Request<Streaming<RaftMessage>>,
    ) -> Result<Response<OfferResponse>, Status> {
        require(&request, &[Role::NameNode])?;
        let file = peer_service::receive_file(&self.volume, request.into_inner()).await?;
        let (_, image) = tokio::task::spawn_blocking(move || checkpoint::read(&file))
            .await
            .map_err(unavailable)??;
        self.images.try_send(image).map_err(unavailable)?;
        Ok(Response::new(OfferResponse {}))
    }
}

impl Journal {
    /// The SecondaryNameNode's side.
    pub(super) async fn offer_restore(&self, channel: Channel) {
        if self.volume.is_empty() {
            return;
        }
        let offer = async {
            let image = self.volume.latest_image().await.map_err(unavailable)?;
            let mut file = self.volume.checkpoints.scratch()?.into_file();
            let written = tokio::task::spawn_blocking(move || {
                checkpoint::write(&file, &Position::default(), &image)
                    .and_then(|()| file.rewind())
                    .map(|()| file)
            });
            let parts = network::file_parts(None, written.await.map_err(unavailable)??);
            RestoreServiceClient::new(channel).offer(parts).await
        };
        match offer.await {
            Ok(_) => tracing::warn!("gave the NameNode the file system to restore"),
            Err(status) => tracing::warn!(
                cause = status.message(),
                "could not give the NameNode the file system"
            ),
        }
    }
}
