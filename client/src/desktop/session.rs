//! The desktop program's network side. It connects and reconnects, passes frames to the window and the recorder
//! and input to the server, adds up statistics, and decides when to exit.

use std::{future::pending, pin::pin, time::Duration};

use futures_util::{FutureExt, future::LocalBoxFuture};
use serde_json::json;
use spritecast_connection::error::{Error, timed_out};
use spritecast_protocol::{
    Navigation, Pixmap, PointerDetails, Role, SESSION_TAKEN, Scale, ViewerMessage, picture_size,
};
use tokio::{
    select,
    task::JoinSet,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    camera::Camera,
    channel::{SessionEnd, UserAction},
    connect::connect,
    error::{ProgramError, log},
    flags::ExitFlags,
    pointer::rescale,
    recorder::Recorder,
    screenshot,
    signal::exit_signal,
    sizing::Sizing,
};
use crate::{
    client::{Client, Stats},
    options::Options,
    receiver::Update,
};

/// With `--until-tick` or `--seconds`, the program fails after this long without a connection that delivers pictures.
const PICTURE_TIMEOUT: Duration = Duration::from_secs(10);
const MIN_RETRY_DELAY: Duration = Duration::from_millis(100);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(1);
/// The connection counts as lost if sending one input message blocks for this long.
const SEND_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Session {
    options: Options,
    camera: Camera,
    exit: ExitFlags,
    recorder: Option<Recorder>,
    client: Option<Client>,
    /// The last picture of an earlier connection.
    last_picture: Option<Pixmap>,
    /// The sum of the statistics of earlier connections.
    earlier_stats: Stats,
    tick: u64,
    codec: Option<&'static str>,
    /// How many connections have delivered a picture.
    connections: u64,
    first_frame_at: Option<Instant>,
    /// The time from the first frame to the end of the session.
    duration: Duration,
    /// When the session started or lost its connection. `None` while a connection delivers pictures.
    offline_since: Option<Instant>,
    /// Why the session is offline.
    last_error: Option<Error>,
    retry_delay: Duration,
    /// The HTTP request to pause or resume that is in flight, if any.
    pause_request: JoinSet<Result<(), Error>>,
}

type Connecting = LocalBoxFuture<'static, Result<Client, Error>>;

impl Session {
    pub fn new(options: Options, sizing: Option<Sizing>, exit: ExitFlags, recorder: Option<Recorder>) -> Self {
        Self {
            options,
            camera: Camera::new(sizing),
            exit,
            recorder,
            client: None,
            last_picture: None,
            earlier_stats: Stats::default(),
            tick: 0,
            codec: None,
            connections: 0,
            first_frame_at: None,
            duration: Duration::ZERO,
            offline_since: Some(Instant::now()),
            last_error: None,
            retry_delay: Duration::ZERO,
            pause_request: JoinSet::new(),
        }
    }

    pub fn run(&mut self, window: Option<SessionEnd>) -> Result<(), ProgramError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(self.event_loop(window));
        self.duration = self.first_frame_at.map_or(Duration::ZERO, |start| start.elapsed());
        let recorded = runtime.block_on(self.finish_recording());
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        outcome.and(recorded)
    }

    async fn finish_recording(&mut self) -> Result<(), ProgramError> {
        let Some(recorder) = self.recorder.take() else { return Ok(()) };
        recorder.finish(self.picture(), exit_signal()?).await
    }

    async fn event_loop(&mut self, mut window: Option<SessionEnd>) -> Result<(), ProgramError> {
        let mut exit_signal = pin!(exit_signal()?);
        let mut connecting = self.connect_after_delay();
        loop {
            let (exit_time, picture_deadline) = (self.exit_time(), self.picture_deadline());
            let outcome = select! {
                () = &mut exit_signal => return Ok(()),
                () = sleep_until_some(exit_time) => return Ok(()),
                () = sleep_until_some(picture_deadline) => return Err(match self.last_error.take() {
                    Some(error) => ProgramError::Stream(error),
                    None => ProgramError::NoPicture { waited: PICTURE_TIMEOUT },
                }),
                outcome = pending_if_none(self.recorder.as_mut().map(Recorder::ended)) => return outcome,
                client = &mut connecting, if self.client.is_none() => client.map(|client| self.client = Some(client)),
                update = pending_if_none(self.client.as_mut().map(Client::next_or_control)) => {
                    self.publish_control(window.as_ref());
                    match update {
                        Ok(Some(update)) if self.handle_update(update, window.as_mut()) => return Ok(()),
                        other => other.map(drop),
                    }
                }
                action = pending_if_none(window.as_mut().map(SessionEnd::next_action)) => {
                    let (Some(action), Some(window)) = (action, &window) else { return Ok(()) };
                    self.handle_action(action, window).await
                }
                Some(Ok(Err(error))) = self.pause_request.join_next() => {
                    if let Some(window) = &window {
                        notify(window, format!("cannot pause or resume: {error}"));
                    }
                    Ok(())
                }
            };
            let outcome = match (outcome, &window) {
                (Ok(()), Some(window)) => self.fill_window(window).await,
                (outcome, _) => outcome,
            };
            if let Err(error) = outcome {
                self.handle_error(error)?;
                if let Some(window) = &window {
                    window.update_status(|status| status.disconnected = true);
                }
                connecting = self.connect_after_delay();
            }
        }
    }

    fn exit_time(&self) -> Option<Instant> {
        Some(self.first_frame_at? + self.exit.seconds?)
    }

    fn picture_deadline(&self) -> Option<Instant> {
        let has_exit_condition = self.exit.tick.is_some() || self.exit.seconds.is_some();
        // A recording of a set length holds its last picture for as long as the connection is lost.
        let is_timed_recording = self.recorder.is_some() && self.exit_time().is_some();
        self.offline_since.filter(|_| has_exit_condition && !is_timed_recording).map(|since| since + PICTURE_TIMEOUT)
    }

    fn connect_after_delay(&mut self) -> Connecting {
        // The jitter keeps the viewers of a restarted server from all reconnecting at once.
        let jitter = 0.75 + f64::from(std::process::id() % 64) / 256.0;
        let wait = self.retry_delay.mul_f64(jitter);
        let options = self.camera.apply(self.options.clone());
        self.retry_delay = (self.retry_delay * 2).clamp(MIN_RETRY_DELAY, MAX_RETRY_DELAY);
        sleep(wait).then(move |()| connect(options)).boxed_local()
    }

    fn publish_control(&self, window: Option<&SessionEnd>) {
        let (Some(client), Some(window)) = (&self.client, window) else { return };
        let control = client.control();
        window.update_status(|status| {
            status.navigation = control.navigation;
            status.is_following = self.camera.is_following(client, &self.options);
            status.is_steered =
                control.navigation == Navigation::Map || control.view.is_some() || control.zoom.is_some();
        });
    }

    /// Records an update and passes it to the window. Returns whether the tick of `--until-tick` has been reached.
    fn handle_update(&mut self, update: Update, window: Option<&mut SessionEnd>) -> bool {
        let Some(client) = self.client.as_ref().filter(|client| client.picture().is_some()) else { return false };
        if update == Update::ChecksumFailure {
            log(format_args!("the picture of tick {} is wrong; asking for a fresh one", client.tick()));
            return false;
        }
        // Before the time of the first frame is noted, so that `--seconds` never ends a recording a frame early.
        if let (Some(recorder), Some(picture)) = (&mut self.recorder, client.picture()) {
            recorder.show(picture);
        }
        if self.offline_since.take().is_some() {
            if self.last_error.take().is_some() {
                log("connected");
            }
            if self.options.scale.is_some() && client.scale.is_none() {
                log("this server cannot zoom, so the picture is drawn at zoom 1; upgrade it to use --zoom or --fit");
            }
            self.first_frame_at.get_or_insert_with(Instant::now);
            self.last_picture = None;
            self.codec = Some(client.codec_name());
            self.retry_delay = MIN_RETRY_DELAY;
            self.connections += 1;
        }
        self.tick = client.tick();
        if let Some(window) = window {
            window.publish(client, update);
            window.update_status(|status| {
                status.disconnected = false;
                status.bytes = self.earlier_stats.bytes + client.stats().bytes;
            });
        }
        self.exit.tick.is_some_and(|tick| self.tick >= tick)
    }

    async fn fill_window(&mut self, window: &SessionEnd) -> Result<(), Error> {
        let client = self.client.as_mut().filter(|client| client.picture().is_some());
        let (Some(client), Some(view)) = (client, window.view()) else { return Ok(()) };
        timeout(SEND_TIMEOUT, self.camera.adapt(client, view)).await.map_err(|_| timed_out())?
    }

    /// Drops the connection after an error. Returns the error if reconnecting cannot help.
    fn handle_error(&mut self, error: Error) -> Result<(), Error> {
        self.earlier_stats = self.totals();
        if let Some(client) = self.client.take() {
            let is_taken = matches!(error, Error::Closed { code: SESSION_TAKEN, .. });
            self.options = self.options.clone().session(client.secret().filter(|_| !is_taken));
            if let Some(picture) = client.picture() {
                self.last_picture = Some(picture.clone());
                self.camera.remember(&client, &mut self.options);
            }
        }
        // Once a frame has arrived the options are known to be right, so only a refused token is final. A world that
        // is missing, for example, may be created again.
        let may_recover = self.first_frame_at.is_some() && !matches!(error, Error::Refused { status: 401 | 403, .. });
        if !error.is_transient() && !may_recover {
            return Err(error);
        }
        if self.last_error.as_ref().is_none_or(|last| last.to_string() != error.to_string()) && self.should_warn() {
            log(format_args!("{error} (trying again)"));
        }
        self.offline_since.get_or_insert_with(Instant::now);
        self.last_error = Some(error);
        Ok(())
    }

    /// Whether to log failed attempts. A run that will time out without ever getting a picture prints only its final
    /// error.
    fn should_warn(&self) -> bool {
        self.first_frame_at.is_some() || self.picture_deadline().is_none()
    }

    async fn handle_action(&mut self, action: UserAction, window: &SessionEnd) -> Result<(), Error> {
        if action == UserAction::Screenshot {
            let path = screenshot::unused_path(self.tick);
            let saved = screenshot::save(self.picture(), &path);
            notify(window, saved.map_or_else(|error| error.to_string(), |()| format!("saved {}", path.display())));
        }
        if let UserAction::Resize(size) = action {
            self.camera.window_size = Some(size);
        }
        let Some(client) = &mut self.client else { return Ok(()) };
        // A server that has no sessions knows neither modifiers nor text.
        let has_session = client.secret().is_some();
        let known = |modifiers| if has_session { modifiers } else { Default::default() };
        let sending = async {
            match action {
                UserAction::Pointer(pointer, shown, modifiers) => {
                    // The server reads a position at the scale last asked for or set, which the window may not show yet.
                    let scale = client.control().zoom.map(Scale::Zoom).or(client.scale);
                    let asked = scale.zip(window.view()).and_then(|(scale, view)| picture_size(view, scale).ok());
                    let pointer = asked.map_or(pointer, |asked| rescale(pointer, shown, asked));
                    let details = PointerDetails { modifiers: known(modifiers), ..PointerDetails::default() };
                    client.send_input(ViewerMessage::Pointer(pointer, details)).await?;
                }
                UserAction::Key { code, down, modifiers } => {
                    client
                        .send_input(ViewerMessage::Key { down, code: code.into(), modifiers: known(modifiers) })
                        .await?;
                }
                UserAction::Typed(character) if has_session => client.send_text(&String::from(character)).await?,
                UserAction::ReleaseInput => client.release_input().await?,
                UserAction::SetView(view) => self.camera.scroll(client, view).await?,
                UserAction::MoveMap(gesture) => self.camera.move_map(client, gesture).await?,
                UserAction::TogglePause if client.role() < Role::Control => {
                    notify(window, "pausing needs a token with the role control".into());
                }
                UserAction::TogglePause if self.pause_request.is_empty() => {
                    let (options, paused) = (self.options.clone(), !client.paused());
                    self.pause_request.spawn(async move { options.set_paused(paused).await });
                }
                UserAction::Typed(_) | UserAction::TogglePause | UserAction::Screenshot | UserAction::Resize(_) => {}
            }
            Ok(())
        };
        timeout(SEND_TIMEOUT, sending).await.map_err(|_| timed_out())?
    }

    pub fn picture(&self) -> Option<&Pixmap> {
        self.client.as_ref().and_then(Client::picture).or(self.last_picture.as_ref())
    }

    fn totals(&self) -> Stats {
        let earlier = self.earlier_stats;
        let current = self.client.as_ref().map(Client::stats).unwrap_or_default();
        Stats {
            frames: earlier.frames + current.frames,
            bytes: earlier.bytes + current.bytes,
            first_frame_bytes: if earlier.frames > 0 { earlier.first_frame_bytes } else { current.first_frame_bytes },
            checksum_failures: earlier.checksum_failures + current.checksum_failures,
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
            "codec": self.codec,
        })
    }
}

/// Shows a message on standard error and in the window's title.
fn notify(window: &SessionEnd, notice: String) {
    log(&notice);
    window.update_status(|status| status.notice = Some(notice));
}

async fn pending_if_none<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}

async fn sleep_until_some(time: Option<Instant>) {
    pending_if_none(time.map(sleep_until)).await;
}
