//! Takes a request to its world's owner, which may be this node, and follows the world if it moves.

use std::{io, sync::Arc, time::Duration};

use axum::{body::Body, http::StatusCode, response::Response};
use bytes::Bytes;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use spritecast_engine::spec::Name;
use tokio::{
    select,
    time::{Instant, sleep},
};

use super::{
    Cluster,
    errand::{ForwardedRequest, Reply},
    nats::Away,
    pipe::{Broken, Pipe},
    random,
    reception::Ask,
    roster::{Deed, Key},
};
use crate::limits::PIPE_PART;
use spritecast_runtime::{ServiceError, limits::OWNER_WAIT};

/// The parts of a request's body, as they arrive.
pub type BodyStream = BoxStream<'static, Result<Bytes, axum::Error>>;

/// What the route of a request says about delivering it.
#[derive(Clone, Copy, Default)]
pub struct Delivery {
    /// If the world has no owner, it gets one, since the request may create it or needs its journal.
    pub assigns_owner: bool,
    /// How much longer than usual the caller is willing to wait for an owner, as a long poll is.
    pub extra_wait: Duration,
}

/// A request's body.
pub enum RequestBody {
    /// A short one, which can be sent any number of times.
    Whole(Bytes),
    /// A long one passes through as it comes, once the owner asks for it.
    Streaming(BodyStream),
    Spent,
}

/// The waits between tries at finding an owner.
pub(super) struct Backoff(Duration);

impl Backoff {
    const FIRST: Duration = Duration::from_millis(4);
    const LONGEST: Duration = Duration::from_millis(200);

    pub fn new() -> Self {
        Self(Self::FIRST)
    }

    pub async fn wait(&mut self) {
        sleep(self.0).await;
        self.0 = Self::LONGEST.min(self.0 * 2);
    }
}

impl RequestBody {
    fn take_upload(&mut self) -> Option<BodyStream> {
        match std::mem::replace(self, Self::Spent) {
            Self::Streaming(upload) => Some(upload),
            other => {
                *self = other;
                None
            }
        }
    }

    fn body(&mut self) -> Body {
        match self {
            Self::Whole(bytes) => bytes.clone().into(),
            _ => Body::from_stream(stream::unfold(self.take_upload(), async |mut upload| {
                Some((upload.as_mut()?.next().await?, upload))
            })),
        }
    }
}

impl Cluster {
    /// Has a request answered by the owner of its world, which may be this node. The answer comes with the birth of the
    /// world that gave it.
    pub async fn deliver(
        self: &Arc<Self>,
        errand: &ForwardedRequest,
        mut cargo: RequestBody,
        delivery: Delivery,
    ) -> Result<(Option<u64>, Response), ServiceError> {
        let (world, mut backoff) = (&errand.world, Backoff::new());
        let deadline = Instant::now() + OWNER_WAIT + delivery.extra_wait;
        let mut deed = self.registry.deed(world).await?;
        loop {
            let is_here = deed.is_some_and(|deed| self.is_here(deed));
            if !self.nats.is_connected() && (errand.is_write() || !is_here) {
                return Err(Away::cut_off().into());
            }
            let answer = match deed {
                Some(_) if is_here => self.run_as_owner(errand, || cargo.body()).await,
                Some(deed) => self.send(deed, errand, &mut cargo).await?,
                None if delivery.assigns_owner => {
                    self.make_deed(world).await?;
                    None
                }
                // Its handler knows which of a request's faults to name first.
                None if self.worlds.get(world).is_err() => Some(self.handler.handle(errand, cargo.body()).await),
                None => None,
            };
            if let Some(response) = answer {
                return Ok((deed.map(|deed| deed.birth), response));
            } else if matches!(cargo, RequestBody::Spent) || Instant::now() >= deadline {
                return Err(ServiceError::NoOwner);
            }
            let tried = std::mem::replace(&mut deed, self.registry.read_deed(world).await?);
            if tried == deed {
                backoff.wait().await;
            }
        }
    }

    pub(super) fn is_here(&self, deed: Deed) -> bool {
        deed.node.process == self.term().node.process
    }

    /// Whoever gets there first makes it.
    async fn make_deed(&self, world: &Name) -> Result<(), ServiceError> {
        let (revision, deed) = self.registry.read(&Key::World(world.clone())).await?;
        if deed.is_empty() { self.registry.place(world, revision, random(), |_| true).await } else { Ok(()) }
    }

    /// None if the errand has certainly changed nothing, and the world has to be looked for again.
    async fn send(
        &self,
        deed: Deed,
        errand: &ForwardedRequest,
        cargo: &mut RequestBody,
    ) -> Result<Option<Response>, ServiceError> {
        let pipe = self.pipes.open(deed.node.process);
        let body = if let RequestBody::Whole(bytes) = cargo { Some(bytes.clone()) } else { None };
        let mut may_have_run = true;
        let exchange = async {
            pipe.send(&Ask::Errand { errand: errand.clone(), whole: body.is_some() }, &body.unwrap_or_default())
                .await?;
            match pipe.receive().await? {
                (Reply::Continue, _) => {
                    let upload = cargo.take_upload().ok_or(Broken::Ended)?;
                    may_have_run = false;
                    select! {
                        reply = pipe.receive() => return reply,
                        () = pass_body(&pipe, upload) => may_have_run = true,
                    }
                    pipe.receive().await
                }
                reply => Ok(reply),
            }
        };
        let (status, headers, last, bytes) = match exchange.await {
            Ok((Reply::Head { status, headers, last }, bytes)) => (status, headers, last, bytes),
            Err(Broken::Ended) if errand.is_write() && may_have_run => return Err(ServiceError::OwnerLost),
            _ => return Ok(None),
        };
        let mut response = Response::new(if last { bytes.into() } else { piped_body(Arc::new(pipe), None) });
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
        *response.headers_mut() = headers.to_map();
        Ok(Some(response))
    }
}

/// Returns once the owner may have all of it.
async fn pass_body(pipe: &Pipe, mut upload: BodyStream) {
    let passed = async {
        while let Some(part) = upload.next().await {
            // Anything but a part tells the owner that the body was cut off.
            let Ok(part) = part else { return pipe.send(&Reply::Moved, &[]).await.and(Err(Broken::Ended)) };
            send_parts(pipe, &part).await?;
        }
        pipe.send(&Reply::Part { last: true }, &[]).await
    };
    if passed.await.is_err() {
        std::future::pending().await
    }
}

pub(super) async fn send_parts(pipe: &Pipe, bytes: &[u8]) -> Result<(), Broken> {
    for part in bytes.chunks(PIPE_PART) {
        pipe.send(&Reply::Part { last: false }, part).await?;
    }
    Ok(())
}

/// The body that comes through a pipe. `prompt` is sent when it is first read.
pub(super) fn piped_body(pipe: Arc<Pipe>, prompt: Option<Reply>) -> Body {
    let parts = stream::try_unfold((Some(pipe), prompt), async |(pipe, prompt)| {
        let Some(pipe) = pipe else { return Ok(None) };
        if let Some(prompt) = prompt {
            pipe.send(&prompt, &[]).await?;
        }
        let (Reply::Part { last }, bytes) = pipe.receive().await? else { return Err(Broken::Ended) };
        Ok(Some((bytes, (Some(pipe).filter(|_| !last), None))))
    });
    Body::from_stream(parts.map(|part| part.map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))))
}
