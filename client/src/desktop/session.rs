//! Stays connected until it is time to exit, and keeps the count.

use std::{future::pending, io, pin::pin, time::Duration};

use futures_util::{FutureExt, future::LocalBoxFuture};
use serde_json::json;
use tokio::{
    select,
    task::JoinSet,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    Failure,
    flags::Until,
    link::{Request, SessionEnd},
    log, screenshot,
};
use crate::{Client, Codec, Error, Options, Pixmap, Role, Stats, Update};

/// How long a run that is meant to end does without a picture.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const SHORTEST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(1);
/// How long input waits for a server that does not read.
const SENDING: Duration = Duration::from_secs(2);

pub(super) struct Session {
    options: Options,
    until: Until,
    client: Option<Client>,
    /// The last picture of an earlier connection.
    kept: Option<Pixmap>,
    /// The counts of earlier connections.
    earlier: Stats,
    tick: u64,
    codec: Option<Codec>,
    connections: u64,
    first_frame: Option<Instant>,
    duration: Duration,
    /// Since when there has been no live picture.
    dark_since: Option<Instant>,
    /// Why not.
    trouble: Option<Error>,
    retry: Duration,
    has_scrolled: bool,
    /// A pause or resumption that is on its way.
    pausing: JoinSet<Result<(), Error>>,
}

type Attempt = LocalBoxFuture<'static, Result<Client, Error>>;

impl Session {
    pub fn new(options: Options, until: Until) -> Self {
        Self {
            options,
            until,
            client: None,
            kept: None,
            earlier: Stats::default(),
            tick: 0,
            codec: None,
            connections: 0,
            first_frame: None,
            duration: Duration::ZERO,
            dark_since: Some(Instant::now()),
            trouble: None,
            retry: Duration::ZERO,
            has_scrolled: false,
            pausing: JoinSet::new(),
        }
    }

    pub fn run(&mut self, window: Option<SessionEnd>) -> Result<(), Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(self.watch(window));
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        self.duration = self.first_frame.map_or(Duration::ZERO, |start| start.elapsed());
        outcome
    }

    async fn watch(&mut self, mut window: Option<SessionEnd>) -> Result<(), Failure> {
        let mut interrupt = pin!(interrupt()?);
        let mut attempt = self.attempt();
        loop {
            let (end, give_up) = (self.end(), self.give_up());
            let outcome = select! {
                () = &mut interrupt => return Ok(()),
                () = at(end) => return Ok(()),
                () = at(give_up) => return Err(self.trouble.take().map_or(Failure::NoPicture, Failure::Stream)),
                client = &mut attempt, if self.client.is_none() => client.map(|client| self.client = Some(client)),
                update = or_never(self.client.as_mut().map(Client::next)) => match update {
                    Ok(update) if self.take(update, window.as_mut()) => return Ok(()),
                    other => other.map(drop),
                },
                request = or_never(window.as_mut().map(SessionEnd::request)) => match request.zip(window.as_ref()) {
                    Some((request, window)) => self.serve(request, window).await,
                    None => return Ok(()),
                },
                Some(Ok(Err(error))) = self.pausing.join_next() => {
                    window.iter().for_each(|window| tell(window, format!("cannot pause or resume: {error}")));
                    Ok(())
                }
            };
            if let Err(error) = outcome {
                self.lose(error)?;
                window.iter().for_each(|window| window.report(|status| status.cut_off = true));
                attempt = self.attempt();
            }
        }
    }

    fn end(&self) -> Option<Instant> {
        Some(self.first_frame? + self.until.seconds?)
    }

    fn give_up(&self) -> Option<Instant> {
        let is_meant_to_end = self.until.tick.is_some() || self.until.seconds.is_some();
        self.dark_since.filter(|_| is_meant_to_end).map(|since| since + PATIENCE)
    }

    fn attempt(&mut self) -> Attempt {
        // Spread out, so that the viewers of a server that restarts do not all come back at once.
        let spread = 0.75 + f64::from(std::process::id() % 64) / 256.0;
        let (options, wait) = (self.options.clone(), self.retry.mul_f64(spread));
        self.retry = (self.retry * 2).clamp(SHORTEST_RETRY, LONGEST_RETRY);
        sleep(wait).then(move |()| async move { Client::connect(&options).await }).boxed_local()
    }

    /// Says whether this was the tick to wait for.
    fn take(&mut self, update: Update, window: Option<&mut SessionEnd>) -> bool {
        let Some(client) = self.client.as_ref().filter(|client| client.picture().is_some()) else { return false };
        if update == Update::ChecksumFailure {
            log(format_args!("the picture of tick {} is wrong; asking for a fresh one", client.tick()));
            return false;
        }
        if self.dark_since.take().is_some() {
            if self.trouble.take().is_some() {
                log("connected");
            }
            self.first_frame.get_or_insert_with(Instant::now);
            (self.kept, self.codec, self.retry) = (None, Some(client.codec()), SHORTEST_RETRY);
            self.connections += 1;
        }
        self.tick = client.tick();
        if let Some(window) = window {
            if update == Update::Frame {
                window.show(client);
            }
            window.report(|status| (status.cut_off, status.bytes) = (false, self.earlier.bytes + client.stats().bytes));
        }
        self.until.tick.is_some_and(|tick| self.tick >= tick)
    }

    /// Gives the error back if trying again is of no use.
    fn lose(&mut self, error: Error) -> Result<(), Error> {
        self.earlier = self.totals();
        if let Some(client) = self.client.take().filter(|client| client.picture().is_some()) {
            self.kept = client.picture().cloned();
            if self.has_scrolled {
                self.options = self.options.clone().view(client.view());
                self.options.follow = None;
            }
        }
        // What has worked once is right, and can be waited for: a world may be deleted and made again.
        let may_return = self.first_frame.is_some() && !matches!(error, Error::Refused { status: 401 | 403, .. });
        if !error.is_transient() && !may_return {
            return Err(error);
        }
        if self.trouble.as_ref().is_none_or(|known| known.to_string() != error.to_string()) && self.is_worth_a_warning()
        {
            log(format_args!("{error} (trying again)"));
        }
        self.dark_since.get_or_insert_with(Instant::now);
        self.trouble = Some(error);
        Ok(())
    }

    /// A run that never gets a picture ends with one message of its own.
    fn is_worth_a_warning(&self) -> bool {
        self.first_frame.is_some() || self.give_up().is_none()
    }

    async fn serve(&mut self, request: Request, window: &SessionEnd) -> Result<(), Error> {
        if request == Request::Screenshot {
            let path = screenshot::free_path(self.tick);
            let saved = screenshot::save(self.picture(), &path);
            tell(window, saved.map_or_else(|failure| failure.to_string(), |()| format!("saved {}", path.display())));
        }
        let Some(client) = &mut self.client else { return Ok(()) };
        let sending = async {
            match request {
                Request::Pointer(pointer) => client.send_pointer(pointer).await?,
                Request::Key { code, down } => client.send_key(code, down).await?,
                Request::Release => client.release_input().await?,
                Request::View(view) => {
                    self.has_scrolled = true;
                    client.set_view(view).await?;
                }
                Request::TogglePause if client.role() < Role::Control => {
                    tell(window, "pausing needs a token with the role control".into());
                }
                Request::TogglePause if self.pausing.is_empty() => {
                    let (options, paused) = (self.options.clone(), !client.paused());
                    self.pausing.spawn(async move { options.set_paused(paused).await });
                }
                Request::TogglePause | Request::Screenshot => {}
            }
            Ok(())
        };
        timeout(SENDING, sending).await.map_err(|_| Error::silent())?
    }

    pub fn picture(&self) -> Option<&Pixmap> {
        self.client.as_ref().and_then(Client::picture).or(self.kept.as_ref())
    }

    fn totals(&self) -> Stats {
        let (earlier, now) = (self.earlier, self.client.as_ref().map(Client::stats).unwrap_or_default());
        Stats {
            frames: earlier.frames + now.frames,
            bytes: earlier.bytes + now.bytes,
            first_frame_bytes: if earlier.frames > 0 { earlier.first_frame_bytes } else { now.first_frame_bytes },
            checksum_failures: earlier.checksum_failures + now.checksum_failures,
        }
    }

    pub fn stats(&self) -> serde_json::Value {
        let totals = self.totals();
        json!({
            "tick": self.tick,
            "frames": totals.frames,
            "seconds": self.duration.as_micros() as f64 / 1e6,
            "bytes": totals.bytes,
            "first_frame_bytes": totals.first_frame_bytes,
            "checksum_failures": totals.checksum_failures,
            "reconnects": self.connections.saturating_sub(1),
            "codec": self.codec.map(Codec::name),
        })
    }
}

fn tell(window: &SessionEnd, notice: String) {
    log(&notice);
    window.report(|status| status.notice = Some(notice));
}

async fn or_never<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}

async fn at(time: Option<Instant>) {
    or_never(time.map(sleep_until)).await;
}

/// Listens from the call on, and not only from the first poll.
#[cfg(unix)]
fn interrupt() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn interrupt() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}
