//! All the worlds of a server, by name.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use futures_util::future::join_all;
use spritecast_engine::{World, spec::Name};

use super::{
    Change, Refusal, Report, Status, WorldHandle,
    audience::{Audience, Turnstile},
    live::Live,
    lock,
    mailbox::Mailbox,
    pool::Pool,
    runner::Runner,
};
use crate::limits::Limits;

pub(crate) struct Worlds {
    pool: Arc<Pool>,
    turnstile: Arc<Turnstile>,
    most: usize,
    roll: Mutex<Roll>,
}

#[derive(Default)]
struct Roll {
    by_name: BTreeMap<Name, WorldHandle>,
    created: u64,
    closed: bool,
}

enum Found {
    Created(Report),
    Existing(WorldHandle, Box<World>),
}

impl Worlds {
    pub fn new(limits: &Limits) -> Self {
        Self {
            pool: Pool::new(),
            turnstile: Turnstile::new(limits.viewers),
            most: limits.worlds,
            roll: Mutex::default(),
        }
    }

    pub fn get(&self, name: &Name) -> Result<WorldHandle, Refusal> {
        lock(&self.roll).by_name.get(name).cloned().ok_or_else(|| Refusal::NoWorld(name.clone()))
    }

    /// Refuses a new world early, before the work of building it.
    pub fn check_room(&self, name: &Name) -> Result<(), Refusal> {
        self.room_in(&lock(&self.roll), name)
    }

    fn room_in(&self, roll: &Roll, name: &Name) -> Result<(), Refusal> {
        if roll.closed {
            Err(Refusal::ShuttingDown)
        } else if roll.by_name.len() >= self.most && !roll.by_name.contains_key(name) {
            Err(Refusal::TooManyWorlds(self.most))
        } else {
            Ok(())
        }
    }

    /// Creates or replaces a world, and says whether it is new.
    pub async fn put(&self, name: Name, world: Box<World>, hash: bool) -> Result<(bool, Report), Refusal> {
        match self.find_or_create(name, world, hash)? {
            Found::Created(report) => Ok((true, report)),
            Found::Existing(handle, world) => {
                handle.write_then(Change::Replace(world), move |live, _| (false, live.report(hash))).await
            }
        }
    }

    fn find_or_create(&self, name: Name, world: Box<World>, hash: bool) -> Result<Found, Refusal> {
        let mut roll = lock(&self.roll);
        self.room_in(&roll, &name)?;
        if let Some(handle) = roll.by_name.get(&name) {
            return Ok(Found::Existing(handle.clone(), world));
        }
        let audience = Audience::new(Arc::clone(&self.turnstile));
        let mailbox = Arc::new(Mailbox::new(name.clone(), Arc::clone(&self.pool), audience));
        roll.by_name.insert(name, WorldHandle(Arc::clone(&mailbox)));
        roll.created += 1;
        let runner = Runner::new(Live::new(*world, mailbox), roll.created);
        drop(roll);
        let report = runner.live.report(hash);
        self.pool.enqueue(runner);
        Ok(Found::Created(report))
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Refusal> {
        let handle = lock(&self.roll).by_name.remove(name).ok_or_else(|| Refusal::NoWorld(name.clone()))?;
        handle.end(Refusal::Deleted).await;
        Ok(())
    }

    /// In order of name.
    pub fn all(&self) -> Vec<WorldHandle> {
        lock(&self.roll).by_name.values().cloned().collect()
    }

    /// The streams that are open on all worlds.
    pub fn stream_count(&self) -> usize {
        lock(&self.roll).by_name.values().map(|world| world.0.audience.stream_count()).sum()
    }

    /// In order of name, failed worlds included.
    pub async fn statuses(&self) -> Result<Vec<Status>, Refusal> {
        let all = self.all();
        let answers = join_all(all.iter().map(|world| world.run(|runner| Ok(runner.live.report(false).status)))).await;
        answers.into_iter().filter(|answer| !matches!(answer, Err(Refusal::Deleted))).collect()
    }

    /// Stops every world, which ends its streams and its waiting readers.
    pub async fn close(&self) {
        lock(&self.roll).closed = true;
        join_all(self.all().iter().map(|world| world.end(Refusal::ShuttingDown))).await;
        self.pool.close();
    }
}
