//! Accepts the RPC streams that other nodes open, and gives each to the component that its first message asks for.

use std::sync::Arc;

use tokio::sync::mpsc;

use spritecast_protocol::Codec;

use crate::{
    forwarding::RequestExecutor,
    listing::LocalStatuses,
    messages::RpcCall,
    ownership::OwnedWorlds,
    relay::{FramePublishers, serve_viewers},
    rpc::{RpcError, RpcStream},
};

pub(super) struct RpcServer {
    pub executor: Arc<RequestExecutor>,
    pub statuses: Arc<LocalStatuses>,
    pub publishers: FramePublishers,
    pub owned: Arc<OwnedWorlds>,
}

impl RpcServer {
    pub async fn run(self, mut incoming: mpsc::Receiver<RpcStream>) {
        let server = Arc::new(self);
        while let Some(stream) = incoming.recv().await {
            tokio::spawn(Arc::clone(&server).serve(stream));
        }
    }

    async fn serve(self: Arc<Self>, stream: RpcStream) -> Result<(), RpcError> {
        let (call, bytes) = stream.receive().await?;
        match call {
            RpcCall::Http { request, includes_body } => {
                self.executor.serve(stream, &request, includes_body.then_some(bytes)).await
            }
            RpcCall::Ping => stream.send(&(), &[]).await,
            RpcCall::Statuses => self.statuses.serve(stream).await,
            RpcCall::Frames { world, incarnation, vector } => {
                self.publishers
                    .start(stream, &world, incarnation, if vector { Codec::Vector } else { Codec::Sprites })
                    .await;
                Ok(())
            }
            RpcCall::Viewers { world, incarnation, notices } => {
                serve_viewers(&self.owned, stream, &world, incarnation, notices).await
            }
        }
    }
}
