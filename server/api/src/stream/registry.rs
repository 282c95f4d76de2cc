//! Keeps one channel for each combination of world, view and encoding, for as long as it has viewers.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex, Weak},
};

use spritecast_engine::spec::Name;
use spritecast_protocol::Codec;
use spritecast_runtime::{
    EncoderPool, ServiceError, ViewRequest, ViewSource, lock,
    memory::{Category, MemoryBudget, OutgoingBytes, Reservation},
};

use super::{
    channel::{Channel, Encoding},
    close_reason::CloseReason,
    counters::StreamCounters,
    memory::ChannelMemory,
    shared::Shared,
    subscriber::Subscriber,
    view_request::for_channel,
};

/// The open channels of one server.
pub struct ChannelRegistry {
    pub(super) shared: Arc<Shared>,
    /// The most channels in the `pixels` codec.
    max_pixel_views: usize,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    channels: HashMap<Key, OpenChannel>,
    pixel_views: usize,
}

struct OpenChannel {
    channel: Arc<Channel>,
    /// Never 0.
    viewers: usize,
    /// Gone once the channel's task has ended.
    reservation: Weak<Reservation>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    source: ViewSource,
    encoding: Encoding,
    view_request: ViewRequest,
}

/// Keeps one viewer subscribed to a channel. Dropping the last subscription closes the channel.
pub(super) struct Subscription {
    registry: Arc<ChannelRegistry>,
    key: Key,
    pub channel: Arc<Channel>,
    pub subscriber: Arc<Subscriber>,
}

impl ChannelRegistry {
    pub fn new(
        max_pixel_views: usize,
        budget: MemoryBudget,
        outgoing: OutgoingBytes,
        encoders: EncoderPool,
    ) -> Arc<Self> {
        let (counters, sends) = Default::default();
        let shared = Arc::new(Shared { counters, budget, outgoing, encoders, sends });
        let sender = Arc::clone(&shared);
        tokio::spawn(async move { sender.sends.run(&sender.counters).await });
        let registry = Arc::new(Self { shared, max_pixel_views, table: Mutex::default() });
        tokio::spawn(Arc::clone(&registry).give_way_to_writes());
        registry
    }

    /// Never returns. Closes the largest channels whenever writes need the memory that views have borrowed.
    async fn give_way_to_writes(self: Arc<Self>) {
        let budget = &self.shared.budget;
        loop {
            let mut room = budget.lowered_view_limit().await;
            let size = |open: &OpenChannel| Some((open.reservation.upgrade()?.bytes(), Arc::clone(&open.channel)));
            let mut channels: Vec<_> = lock(&self.table).channels.values().filter_map(size).collect();
            channels.sort_unstable_by_key(|&(bytes, _)| bytes);
            for (bytes, channel) in channels {
                match room.checked_sub(bytes) {
                    Some(left) => room = left,
                    None => channel.close(ServiceError::Memory(budget.refusal(Category::Views)).into()),
                }
            }
        }
    }

    pub(crate) fn counters(&self) -> &StreamCounters {
        &self.shared.counters
    }

    /// Holds a place in a channel. No frames come before [`Subscription::start`].
    pub(super) fn subscribe(
        self: &Arc<Self>,
        source: ViewSource,
        encoding: Encoding,
        view_request: &ViewRequest,
    ) -> Result<Subscription, ServiceError> {
        let (key, subscriber) =
            (Key { source, encoding, view_request: for_channel(view_request, encoding.codec) }, Arc::default());
        let channel = self.acquire(&mut lock(&self.table), &key)?;
        Ok(Subscription { registry: Arc::clone(self), key, channel, subscriber })
    }

    /// Counts one more viewer of a channel, which is opened if need be.
    fn acquire(&self, table: &mut Table, key: &Key) -> Result<Arc<Channel>, ServiceError> {
        let OpenChannel { channel, viewers, .. } = match table.channels.entry(key.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(_) if key.encoding.codec == Codec::Pixels && table.pixel_views >= self.max_pixel_views => {
                return Err(ServiceError::TooManyPixelViews(self.max_pixel_views));
            }
            Entry::Vacant(entry) => {
                let memory = ChannelMemory::new(&self.shared.budget, key.encoding.codec, &key.view_request)?;
                table.pixel_views += usize::from(key.encoding.codec == Codec::Pixels);
                let Key { source, encoding, view_request } = key.clone();
                let reservation = memory.reservation();
                let channel = Channel::open(source, encoding, view_request, Arc::clone(&self.shared), memory);
                entry.insert(OpenChannel { channel, viewers: 0, reservation })
            }
        };
        *viewers += 1;
        Ok(Arc::clone(channel))
    }
}

impl Table {
    /// Counts one viewer less, and closes the channel if that was its last.
    fn release(&mut self, key: &Key) {
        let Some(OpenChannel { channel, viewers, .. }) = self.channels.get_mut(key) else { return };
        *viewers -= 1;
        if *viewers == 0 {
            channel.close(CloseReason::Left);
            self.channels.remove(key);
            self.pixel_views -= usize::from(key.encoding.codec == Codec::Pixels);
        }
    }
}

impl Subscription {
    /// Starts the frames, with the private objects of this viewer.
    pub fn start(&self, viewer: Name) {
        self.subscriber.identify(viewer);
        self.channel.add_subscriber(&self.subscriber);
    }

    /// Moves the viewer for good to a channel whose lists are made for it alone, with its private objects in them.
    pub fn take_own_channel(&mut self) -> Result<(), ServiceError> {
        self.move_to(ViewRequest { viewer: self.subscriber.viewer().cloned(), ..self.key.view_request.clone() })
    }

    /// Moves the viewer to another view. A channel's only viewer keeps the channel and changes its view, so that
    /// scrolling does not cost a whole picture at every step.
    pub fn change_view(&mut self, view_request: &ViewRequest) -> Result<(), ServiceError> {
        let viewer = self.key.view_request.viewer.clone();
        self.move_to(ViewRequest { viewer, ..for_channel(view_request, self.key.encoding.codec) })
    }

    fn move_to(&mut self, view_request: ViewRequest) -> Result<(), ServiceError> {
        let key = Key { view_request, ..self.key.clone() };
        let mut table = lock(&self.registry.table);
        let is_alone = table.channels.get(&self.key).is_some_and(|open| open.viewers == 1);
        if is_alone
            && !table.channels.contains_key(&key)
            && let Some(open) = table.channels.remove(&self.key)
        {
            table.channels.insert(key.clone(), open);
            self.channel.change_view(key.view_request.clone());
        } else if key != self.key {
            self.channel = self.registry.acquire(&mut table, &key)?;
            if self.subscriber.viewer().is_some() {
                self.channel.add_subscriber(&self.subscriber);
            }
            table.release(&self.key);
        }
        self.key = key;
        Ok(())
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.subscriber.leave_channel();
        lock(&self.registry.table).release(&self.key);
    }
}
