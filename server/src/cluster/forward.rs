//! Takes a request to its world's owner, which may be this node, and follows the world if it moves.

use std::{io, sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::{StatusCode, header},
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use spritecast_engine::spec::Name;
use tokio::{
    select,
    time::{Instant, sleep},
};

use super::{
    Cluster,
    errand::{Errand, Reply},
    nats::Away,
    pipe::{Broken, Pipe},
    random,
    reception::Ask,
    roster::{Deed, Key},
};
use crate::{
    access::unknown_token,
    http::{Call, Problem, Upload},
    limits::{OWNER_WAIT, PIPE_PART},
    runtime::Refusal,
};

/// A request's body.
pub(super) enum Cargo {
    /// A short one, which can be sent any number of times.
    Whole(Bytes),
    /// A long one passes through as it comes, once the owner asks for it.
    Flowing(Upload),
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

impl Cargo {
    async fn of(call: &Call, upload: Upload) -> Result<Self, Problem> {
        let is_eager = !call.head.headers.contains_key(header::EXPECT);
        match upload.length() {
            _ if call.head.method.is_safe() => Ok(Self::Whole(Bytes::new())),
            Some(length) if is_eager && length <= PIPE_PART => {
                Ok(Self::Whole(upload.bytes(length, "its Content-Length").await?.bytes.into()))
            }
            _ => Ok(Self::Flowing(upload)),
        }
    }

    fn take_upload(&mut self) -> Option<Upload> {
        match std::mem::replace(self, Self::Spent) {
            Self::Flowing(upload) => Some(upload),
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
                Some((upload.as_mut()?.part().await?, upload))
            })),
        }
    }
}

impl Cluster {
    /// Answers a request about a world, wherever that is.
    pub async fn forward(self: &Arc<Self>, world: Name, call: Call, upload: Upload) -> Result<Response, Problem> {
        let (mut errand, cargo) = (Errand::new(world, &call), Cargo::of(&call, upload).await?);
        let revoked = || self.app.access.revoked(&call.grant, &errand.world);
        let (revoked_early, revoked_late) = (revoked(), revoked());
        let waits = !errand.is_write() && errand.query.iter().any(|pair| pair.starts_with("wait="));
        let delivered = select! {
            delivered = self.deliver(&errand, cargo) => Some(delivered),
            () = revoked_early, if waits => return Err(unknown_token()),
            () = self.app.stopping(), if waits => None,
        };
        let (birth, response) = match delivered {
            Some(delivered) => delivered?,
            None => {
                // A server that stops gives a long poll what there is.
                errand.query.retain(|pair| !pair.starts_with("wait="));
                self.deliver(&errand, Cargo::Whole(Bytes::new())).await?
            }
        };
        Ok(self.keep_streaming(errand, birth, response, revoked_late))
    }

    /// The answer comes with the birth of the world that gave it.
    pub(super) async fn deliver(
        self: &Arc<Self>,
        errand: &Errand,
        mut cargo: Cargo,
    ) -> Result<(Option<u64>, Response), Refusal> {
        let (world, mut backoff) = (&errand.world, Backoff::new());
        let deadline = Instant::now() + OWNER_WAIT + errand.patience();
        let mut deed = self.registry.deed(world).await?;
        loop {
            let is_here = deed.is_some_and(|deed| self.is_here(deed));
            if !self.nats.is_connected() && (errand.is_write() || !is_here) {
                return Err(Away::cut_off().into());
            }
            let answer = match deed {
                Some(_) if is_here => self.run_as_owner(errand, || cargo.body()).await,
                Some(deed) => self.send(deed, errand, &mut cargo).await?,
                None if errand.needs_owner() => {
                    self.make_deed(world).await?;
                    None
                }
                // Its handler knows which of a request's faults to name first.
                None if self.app.worlds.get(world).is_err() => Some(self.run(errand, cargo.body()).await),
                None => None,
            };
            if let Some(response) = answer {
                return Ok((deed.map(|deed| deed.birth), response));
            } else if matches!(cargo, Cargo::Spent) || Instant::now() >= deadline {
                return Err(Refusal::NoOwner);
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
    async fn make_deed(&self, world: &Name) -> Result<(), Refusal> {
        let (revision, deed) = self.registry.read(&Key::World(world.clone())).await?;
        if deed.is_empty() { self.registry.place(world, revision, random(), |_| true).await } else { Ok(()) }
    }

    /// None if the errand has certainly changed nothing, and the world has to be looked for again.
    async fn send(&self, deed: Deed, errand: &Errand, cargo: &mut Cargo) -> Result<Option<Response>, Refusal> {
        let pipe = self.pipes.open(deed.node.process);
        let body = if let Cargo::Whole(bytes) = cargo { Some(bytes.clone()) } else { None };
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
            Err(Broken::Ended) if errand.is_write() && may_have_run => return Err(Refusal::OwnerLost),
            _ => return Ok(None),
        };
        let mut response = Response::new(if last { bytes.into() } else { piped_body(Arc::new(pipe), None) });
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
        *response.headers_mut() = headers.to_map();
        Ok(Some(response))
    }
}

/// Returns once the owner may have all of it.
async fn pass_body(pipe: &Pipe, mut upload: Upload) {
    let passed = async {
        while let Some(part) = upload.part().await {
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
