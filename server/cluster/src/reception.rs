//! Answers the pipes that other nodes open.

use std::sync::Arc;

use axum::{
    body::{HttpBody, to_bytes},
    response::Response,
};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;
use tokio::{select, sync::mpsc};

use super::{
    Cluster,
    errand::{ForwardedRequest, Headers, Reply},
    forward::{piped_body, send_parts},
    pipe::{Broken, Pipe},
    relay,
};
use crate::limits::PIPE_PART;

/// The first message of a pipe.
#[derive(Serialize, Deserialize)]
pub(super) enum Ask {
    /// If it is `whole`, the body comes along.
    Errand {
        errand: ForwardedRequest,
        whole: bool,
    },
    /// An empty answer.
    Ping,
    Statuses,
    Frames {
        world: Name,
        birth: u64,
    },
    Seats {
        world: Name,
        birth: u64,
    },
}

impl Cluster {
    pub(super) async fn receive(self: Arc<Self>, mut calls: mpsc::Receiver<Pipe>) {
        while let Some(pipe) = calls.recv().await {
            tokio::spawn(Arc::clone(&self).answer(pipe));
        }
    }

    async fn answer(self: Arc<Self>, pipe: Pipe) -> Result<(), Broken> {
        match pipe.receive().await? {
            (Ask::Errand { errand, whole }, body) => {
                let pipe = Arc::new(pipe);
                select! {
                    biased;
                    () = pipe.broken() => Ok(()),
                    done = self.answer_errand(&pipe, &errand, whole.then_some(body)) => done,
                }
            }
            (Ask::Ping, _) => pipe.send(&(), &[]).await,
            (Ask::Statuses, _) => self.send_statuses(&pipe).await,
            (Ask::Frames { world, birth }, _) => relay::send_frames(&self, pipe, &world, birth).await,
            (Ask::Seats { world, birth }, _) => relay::keep_seats(&self, pipe, &world, birth).await,
        }
    }

    async fn answer_errand(
        self: &Arc<Self>,
        pipe: &Arc<Pipe>,
        errand: &ForwardedRequest,
        body: Option<Bytes>,
    ) -> Result<(), Broken> {
        let body = || body.map_or_else(|| piped_body(Arc::clone(pipe), Some(Reply::Continue)), Into::into);
        match self.run_as_owner(errand, body).await {
            Some(response) => send_response(pipe, response).await,
            None => pipe.send(&Reply::Moved, &[]).await,
        }
    }
}

async fn send_response(pipe: &Pipe, response: Response) -> Result<(), Broken> {
    let (head, body) = response.into_parts();
    let last = body.size_hint().exact().is_some_and(|length| length <= PIPE_PART as u64);
    let head = Reply::Head { status: head.status.as_u16(), headers: Headers::of(&head.headers), last };
    if last {
        return pipe.send(&head, &to_bytes(body, PIPE_PART).await.map_err(|_| Broken::Ended)?).await;
    }
    pipe.send(&head, &[]).await?;
    let mut parts = body.into_data_stream();
    while let Some(part) = parts.next().await {
        send_parts(pipe, &part.map_err(|_| Broken::Ended)?).await?;
    }
    pipe.send(&Reply::Part { last: true }, &[]).await
}
