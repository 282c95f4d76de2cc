//! The owner's end of a tap.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use spritecast_engine::{View, spec::Name};
use spritecast_protocol::{Codec, Cursor, DisplayList, Encoder, Hello, MessageKind, Role, WorldRect};
use tokio::{
    select,
    time::{Instant, sleep},
};

use super::trail::{Lost, find_here};
use crate::{
    Cluster,
    pipe::{Broken, Pipe},
};
use spritecast_runtime::{
    EncoderPool, Frame, FrameReceiver, ServiceError, WorldHandle,
    memory::{Category, Priority, Reservation},
};

/// A frame that shows nothing new is still sent this often, for the sake of its tick.
const HEARTBEAT: Duration = Duration::from_millis(900);
/// How long to leave a world alone that has too many requests waiting.
const BUSY_WAIT: Duration = Duration::from_millis(20);
/// A list with more items, or more pixels in its images, may take longer to encode than other views should wait.
const LIGHT_ITEMS: usize = 20_000;
const LIGHT_PIXELS: usize = 1 << 20;

/// What a tap asks for. Each new one is answered with a frame.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Aim {
    pub serial: u64,
    /// The corner, the size and whom to follow. None while nobody watches.
    view: Option<([i32; 2], [u32; 2], Option<Name>)>,
}

impl Aim {
    pub fn at(&mut self, view: Option<&View>) {
        self.serial += 1;
        self.view =
            view.map(|View { rect, follow }| ([rect.x(), rect.y()], [rect.width(), rect.height()], follow.clone()));
    }
}

/// What an owner sends a tap. The first two come with a message of the stream, which in a frame may be empty.
#[derive(Serialize, Deserialize)]
pub(super) enum News {
    More,
    Frame { serial: u64, tick: u64, paused: bool, resets: u64, halts: u64 },
    Failed,
    Deleted,
}

/// Follows a world of this node as an aim says.
pub(super) struct Lens {
    world: WorldHandle,
    pub aim: Aim,
    feed: Option<FrameReceiver>,
}

impl Lens {
    pub fn new(world: WorldHandle) -> Self {
        Self { world, aim: Aim::default(), feed: None }
    }

    pub fn turn(&mut self, aim: Aim) {
        (self.aim, self.feed) = (aim, None);
    }

    /// None if the world has failed, which a replacement mends. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Frame>, Lost> {
        loop {
            let news = match (&mut self.feed, self.aim.view.clone()) {
                (Some(feed), _) => feed.recv().await,
                (None, None) => std::future::pending().await,
                (None, Some(([x, y], [width, height], follow))) => {
                    match self.world.watch(View { rect: WorldRect::new(x, y, width, height), follow }) {
                        Ok(feed) => {
                            self.feed = Some(feed);
                            continue;
                        }
                        Err(refusal) => Err(refusal),
                    }
                }
            };
            match news {
                Ok(frame) => return Ok(Some(frame)),
                Err(ServiceError::Failed) => return Ok(None),
                Err(ServiceError::MailboxFull) => sleep(BUSY_WAIT).await,
                Err(ServiceError::Deleted) => return Err(Lost::Deleted),
                Err(_) => return Err(Lost::ForNow),
            }
        }
    }
}

/// Serves another node's tap until the world or that node goes.
pub(crate) async fn send_frames(cluster: &Arc<Cluster>, pipe: Pipe, world: &Name, birth: u64) -> Result<(), Broken> {
    if cluster.worlds.budget().check(Priority::Essential, 0).is_err() {
        // The tap asks again, and its viewers keep their picture meanwhile.
        return Ok(());
    }
    let found = find_here(cluster, world, birth).await;
    let (encoders, reservation) = (cluster.encoders.clone(), cluster.worlds.budget().reservation(Category::Views));
    cluster.encoders.spawn(async move {
        let Err(lost) = async { Feeder::new(&pipe, encoders, reservation).run(Lens::new(found?.0)).await }.await;
        if lost == Lost::Deleted {
            pipe.send(&News::Deleted, &[]).await.ok();
        }
    });
    Ok(())
}

struct Feeder<'a> {
    pipe: &'a Pipe,
    encoder: Encoder,
    encoders: EncoderPool,
    reservation: Reservation,
    cursor: Cursor,
    frames: u32,
    list: Option<Arc<DisplayList>>,
    /// The aim and the world's state in the last frame that was sent, and when that was.
    told: Option<((u64, bool, u64, u64), Instant)>,
}

impl<'a> Feeder<'a> {
    fn new(pipe: &'a Pipe, encoders: EncoderPool, reservation: Reservation) -> Self {
        Self {
            pipe,
            encoder: Encoder::new(Codec::Sprites),
            encoders,
            reservation,
            cursor: Cursor::new(),
            frames: 0,
            list: None,
            told: None,
        }
    }

    async fn run(mut self, mut lens: Lens) -> Result<std::convert::Infallible, Lost> {
        let hello = Hello { viewer: "relay".into(), role: Role::View, codec: Codec::Sprites };
        self.pipe.send(&News::More, &hello.encode()).await?;
        loop {
            // While the other node is behind, the frames replace each other unread.
            self.pipe.room().await?;
            select! {
                biased;
                frame = lens.next() => match frame? {
                    Some(frame) => self.send(frame, lens.aim.serial).await?,
                    None => self.pipe.send(&News::Failed, &[]).await?,
                },
                aim = self.pipe.receive() => lens.turn(aim?.0),
            }
        }
    }

    async fn send(&mut self, Frame { list, tick, paused, resets, halts }: Frame, serial: u64) -> Result<(), Broken> {
        let mut messages = Vec::new();
        if !self.list.replace(Arc::clone(&list)).is_some_and(|last| Arc::ptr_eq(&last, &list)) {
            let pixels: usize = list.images.iter().map(|image| image.pixmap().pixels().len()).sum();
            let encoders = self.encoders.clone();
            let mut encode = || messages = self.encode(&list);
            if list.items.len() > LIGHT_ITEMS || pixels > LIGHT_PIXELS {
                encoders.run_heavy(encode).await
            } else {
                encode()
            }
        }
        let state = (serial, paused, resets, halts);
        if messages.is_empty() && self.told.is_some_and(|(told, at)| told == state && at.elapsed() < HEARTBEAT) {
            return Ok(());
        }
        self.told = Some((state, Instant::now()));
        let last = messages.pop().unwrap_or_default();
        for message in messages {
            self.pipe.send(&News::More, &message).await?;
        }
        self.pipe.send(&News::Frame { serial, tick, paused, resets, halts }, &last).await
    }

    fn encode(&mut self, list: &Arc<DisplayList>) -> Vec<bytes::Bytes> {
        if !self.encoder.encode(list).unwrap_or(false) {
            return Vec::new();
        }
        let mut messages = self.encoder.poll(&mut self.cursor);
        self.reservation.force_resize(self.encoder.memory());
        messages.retain(|message| !matches!(MessageKind::of(message), Ok(MessageKind::Heartbeat { .. })));
        // The pipe has a window of its own.
        self.frames = self.frames.wrapping_add(1);
        self.cursor.acknowledge(self.frames).ok();
        messages
    }
}
