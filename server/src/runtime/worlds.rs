//! All the worlds of a server, by name.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use futures_util::future::join_all;
use spritecast_engine::{World, spec::Name};
use tokio::time::timeout;

use super::{
    Change, Refusal, Report, Status, Vitals, WorldHandle,
    audience::{Audience, Ticket, Turnstile},
    live::Live,
    lock,
    mailbox::Mailbox,
    pool::Pool,
    runner::Runner,
    stored::Keeper,
    weight::copies,
};
use crate::{
    limits::{Limits, SCRAPE},
    memory::Need,
    storage::{Recovered, Resumption, Storage, StoreError, Stored},
};

pub(crate) struct Worlds {
    pool: Arc<Pool>,
    turnstile: Arc<Turnstile>,
    most: usize,
    roll: Arc<Mutex<Roll>>,
    storage: Option<Arc<Storage>>,
}

#[derive(Default)]
pub(super) struct Roll {
    by_name: BTreeMap<Name, WorldHandle>,
    created: u64,
    closed: bool,
}

impl Roll {
    /// Leaves another world of the same name alone.
    pub fn remove(&mut self, world: &WorldHandle) {
        if self.by_name.get(world.name()).is_some_and(|known| known.is(world)) {
            self.by_name.remove(world.name());
        }
    }
}

impl Worlds {
    pub fn new(limits: &Limits, storage: Option<Arc<Storage>>) -> Self {
        Self {
            pool: Pool::new(),
            turnstile: Turnstile::new(limits.viewers),
            most: limits.worlds,
            roll: Arc::default(),
            storage,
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
        } else if roll.by_name.contains_key(name) {
            Ok(())
        } else if roll.by_name.len() >= self.most {
            Err(Refusal::TooManyWorlds(self.most))
        } else {
            Ok(Need::Growth.check(0)?)
        }
    }

    /// How many times a world's memory counts.
    pub fn copies(&self) -> usize {
        copies(self.storage.is_some())
    }

    /// Creates or replaces a world, and says whether it is new.
    pub async fn put(&self, name: Name, world: Box<World>, hash: bool) -> Result<(bool, Report), Refusal> {
        let found = {
            let mut roll = lock(&self.roll);
            self.room_in(&roll, &name)?;
            match roll.by_name.get(&name) {
                Some(handle) => Err((handle.clone(), world)),
                None => {
                    let handle = self.new_handle(name.clone());
                    let begun = handle.store(move |live| {
                        live.begin();
                        Ok((true, live.report(hash)))
                    })?;
                    let journal =
                        self.storage.as_ref().map(|storage| storage.create(name, self.keeper(&handle, false)));
                    handle.admit_bots(world.viewers());
                    self.enrol(&mut roll, Live::new(*world, handle.0, journal, None));
                    Ok(begun)
                }
            }
        };
        match found {
            Ok(begun) => begun.await,
            Err((handle, world)) => {
                handle.admit_bots(world.viewers());
                handle.write_then(Change::Replace(world), move |live, _| (false, live.report(hash))).await
            }
        }
    }

    /// Runs a world that [`Storage::recover`] has read. If nothing can be stored for now, it starts out held.
    pub async fn resume(&self, stored: Recovered, pause: bool) -> Result<(), Refusal> {
        let handle = self.new_handle(stored.name().clone());
        let Some(Resumption { world, journal, started }) = stored.resume(self.keeper(&handle, pause)).await else {
            return Ok(());
        };
        handle.admit_bots(world.viewers());
        let held = Refusal::Store(StoreError::Unavailable("the world is being taken up".into()));
        self.enrol(&mut lock(&self.roll), Live::new(*world, handle.0, Some(journal), Some(held)));
        match started.wait().await {
            Ok(()) | Err(StoreError::Unavailable(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn new_handle(&self, name: Name) -> WorldHandle {
        let audience = Audience::new(Arc::clone(&self.turnstile));
        WorldHandle(Arc::new(Mailbox::new(name, Arc::clone(&self.pool), audience)))
    }

    fn keeper(&self, world: &WorldHandle, pause: bool) -> Box<Keeper> {
        let is_shared = self.storage.as_ref().is_some_and(|storage| storage.is_shared(world.name()));
        Box::new(Keeper { world: world.clone(), roll: Arc::downgrade(&self.roll), pause: pause.into(), is_shared })
    }

    fn enrol(&self, roll: &mut Roll, live: Live) {
        roll.by_name.insert(live.mailbox.name.clone(), WorldHandle(Arc::clone(&live.mailbox)));
        roll.created += 1;
        self.pool.enqueue(Runner::new(live, roll.created));
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Refusal> {
        if self.storage.is_some() {
            // Its keeper ends it, once that is stored.
            return self.get(name)?.write(Change::Delete).await.map(drop);
        }
        let handle = lock(&self.roll).by_name.remove(name).ok_or_else(|| Refusal::NoWorld(name.clone()))?;
        handle.end(Refusal::Deleted).await;
        Ok(Stored::default().wait().await?)
    }

    /// Stops a world that goes on elsewhere, and waits until what it has to store is stored.
    pub async fn evict(&self, name: &Name, reason: Refusal) {
        let Some(world) = lock(&self.roll).by_name.remove(name) else { return };
        if let Some(storing) = world.end(reason).await {
            storing.await.ok();
        }
    }

    /// Counts one more viewer against the limit.
    pub fn ticket(&self) -> Result<Ticket, Refusal> {
        self.turnstile.admit()
    }

    /// The viewers and bots that count against the limit.
    pub fn viewer_count(&self) -> usize {
        self.turnstile.inside()
    }

    /// In order of name.
    pub fn all(&self) -> Vec<WorldHandle> {
        lock(&self.roll).by_name.values().cloned().collect()
    }

    /// In order of name, failed worlds included.
    pub async fn statuses(&self, wanted: impl Fn(&Name) -> bool) -> Result<Vec<Status>, Refusal> {
        let all: Vec<_> = self.all().into_iter().filter(|world| wanted(world.name())).collect();
        let answers = join_all(all.iter().map(|world| world.run(|runner| Ok(runner.live.report(false).status)))).await;
        answers.into_iter().filter(|answer| !matches!(answer, Err(Refusal::Deleted))).collect()
    }

    /// Of those that answer in time, since metrics matter most when a world is stuck.
    pub async fn vitals(&self) -> Vec<Vitals> {
        let all = self.all();
        let answers = join_all(all.iter().map(|world| timeout(SCRAPE, world.run(|runner| Ok(runner.vitals())))));
        answers.await.into_iter().flatten().flatten().collect()
    }

    pub async fn drop_caches(&self) {
        let shrink = |runner: &mut Runner| {
            runner.live.check()?;
            runner.live.shrink_if_due();
            Ok(())
        };
        join_all(self.all().iter().map(|world| world.run(shrink))).await;
    }

    /// Stops every world, which ends its streams and its waiting readers, and stores how it stands.
    pub async fn close(&self) {
        lock(&self.roll).closed = true;
        let storing = join_all(self.all().iter().map(|world| world.end(Refusal::ShuttingDown))).await;
        join_all(storing.into_iter().flatten()).await;
        self.pool.close();
        if let Some(storage) = &self.storage {
            storage.close().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use spritecast_engine::{Command, spec::SettingsPatch};

    use super::*;
    use crate::http::Problem;

    /// No request is known to cause a panic, so this cannot be shown from outside.
    #[tokio::test]
    async fn a_panic_fails_one_world_until_it_is_replaced() {
        let worlds = Worlds::new(Limits::usual(), None);
        let names: [Name; 2] = ["doomed", "other"].map(|name| name.parse().unwrap());
        for name in &names {
            worlds.put(name.clone(), Box::default(), false).await.unwrap();
        }
        let [doomed, other] = names.each_ref().map(|name| worlds.get(name).unwrap());
        let pause = || Command::Configure(SettingsPatch::pause(true));

        assert_eq!(doomed.read::<()>(|_| panic!("on purpose")).await, Err(Refusal::Failed));
        let refusal = doomed.write(pause()).await.unwrap_err();
        assert_eq!(axum::response::IntoResponse::into_response(Problem::from(refusal)).status(), 503);
        assert_eq!(doomed.event_after(0).await, Err(Refusal::Failed));
        other.write(pause()).await.unwrap();
        let failed: Vec<_> = worlds.statuses(|_| true).await.unwrap().iter().map(|status| status.failed).collect();
        assert_eq!(failed, [true, false]);

        worlds.put(names[0].clone(), Box::default(), false).await.unwrap();
        doomed.write(pause()).await.unwrap();
        worlds.close().await;
    }
}
