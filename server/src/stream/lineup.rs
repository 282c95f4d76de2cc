//! Finds the channel for a view, so that all viewers of it share one.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex},
};

use spritecast_protocol::Codec;

use super::{Counters, Framing, Resources, channel::Channel, footprint::Footprint, lock, subscriber::Subscriber};
use spritecast_runtime::{
    EncoderPool, ServiceError, ViewSource,
    memory::{MemoryBudget, OutgoingBytes},
};

/// The streams of one server.
pub(crate) struct Streams {
    pub(super) resources: Arc<Resources>,
    most_pixel_views: usize,
    lineup: Mutex<Lineup>,
}

#[derive(Default)]
struct Lineup {
    /// Each with the number of its viewers, which is never 0.
    channels: HashMap<Key, (Arc<Channel>, usize)>,
    pixel_views: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    source: ViewSource,
    codec: Codec,
    framing: Framing,
}

/// One viewer's share of a channel.
pub(super) struct Subscription {
    streams: Arc<Streams>,
    key: Key,
    pub channel: Arc<Channel>,
    pub subscriber: Arc<Subscriber>,
}

impl Streams {
    pub fn new(
        most_pixel_views: usize,
        budget: MemoryBudget,
        outgoing: OutgoingBytes,
        encoders: EncoderPool,
    ) -> Arc<Self> {
        let resources = Arc::new(Resources { counters: Counters::default(), budget, outgoing, encoders });
        Arc::new(Self { resources, most_pixel_views, lineup: Mutex::default() })
    }

    pub fn counters(&self) -> &Counters {
        &self.resources.counters
    }

    pub(super) fn subscribe(
        self: &Arc<Self>,
        source: ViewSource,
        codec: Codec,
        framing: Framing,
    ) -> Result<Subscription, ServiceError> {
        let (key, subscriber) = (Key { source, codec, framing }, Arc::default());
        let channel = self.enter(&mut lock(&self.lineup), &key)?;
        channel.admit(&subscriber);
        Ok(Subscription { streams: Arc::clone(self), key, channel, subscriber })
    }

    fn enter(&self, lineup: &mut Lineup, key: &Key) -> Result<Arc<Channel>, ServiceError> {
        let (channel, viewers) = match lineup.channels.entry(key.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(_) if key.codec == Codec::Pixels && lineup.pixel_views >= self.most_pixel_views => {
                return Err(ServiceError::TooManyPixelViews(self.most_pixel_views));
            }
            Entry::Vacant(free) => {
                let footprint = Footprint::new(&self.resources.budget, key.codec, &key.framing)?;
                lineup.pixel_views += usize::from(key.codec == Codec::Pixels);
                free.insert((
                    Channel::open(
                        key.source.clone(),
                        key.codec,
                        key.framing.clone(),
                        Arc::clone(&self.resources),
                        footprint,
                    ),
                    0,
                ))
            }
        };
        *viewers += 1;
        Ok(Arc::clone(channel))
    }
}

impl Lineup {
    fn leave(&mut self, key: &Key) {
        let Some((channel, viewers)) = self.channels.get_mut(key) else { return };
        *viewers -= 1;
        if *viewers == 0 {
            channel.close();
            self.channels.remove(key);
            self.pixel_views -= usize::from(key.codec == Codec::Pixels);
        }
    }
}

impl Subscription {
    /// A viewer that is alone takes its channel along, which spares it a fresh picture at every step of a scroll.
    pub fn reframe(&mut self, framing: Framing) -> Result<(), ServiceError> {
        let key = Key { framing, ..self.key.clone() };
        let mut lineup = lock(&self.streams.lineup);
        let is_alone = lineup.channels.get(&self.key).is_some_and(|(_, viewers)| *viewers == 1);
        if is_alone && !lineup.channels.contains_key(&key) {
            lineup.channels.remove(&self.key);
            lineup.channels.insert(key.clone(), (Arc::clone(&self.channel), 1));
            self.channel.reframe(key.framing.clone());
        } else if key != self.key {
            self.channel = self.streams.enter(&mut lineup, &key)?;
            self.channel.admit(&self.subscriber);
            lineup.leave(&self.key);
        }
        self.key = key;
        Ok(())
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.subscriber.unsubscribe();
        lock(&self.streams.lineup).leave(&self.key);
    }
}
