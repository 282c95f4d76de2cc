//! A simulated process, with its clock, and the network that takes its requests to NATS.

use std::{
    cell::{Cell, RefCell},
    fmt,
    future::poll_fn,
    pin::pin,
    rc::Rc,
    task::Poll,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use spritecast_cluster_state::{
    entry::{Assignment, GUARD_VALUE, Key, NodeId},
    limits::NATS_TIMEOUT,
    membership::Membership,
    ownership::{Ownership, Phase},
};
use spritecast_engine::{FeatureLevel, spec::Name};

use crate::{
    coverage::Coverage,
    defect::Defect,
    executor::{Executor, Millis, TaskId},
    nats::{Bucket, Entry, Journal, Writes},
};

/// All that exists in one run.
pub struct Simulation {
    pub executor: Executor,
    pub random: RefCell<fastrand::Rng>,
    pub defect: Option<Defect>,
    pub is_traced: bool,
    pub world: Name,
    /// What all clocks read at the start.
    pub origin: Instant,
    /// Of a thousand packets, so many are dropped, and so many more take seconds.
    pub bad_packets: Cell<u64>,
    pub bucket: RefCell<Bucket>,
    /// Counts the losses of the bucket. Requests and watches do not outlast one.
    pub bucket_number: Cell<u32>,
    /// The world's entry in the bucket.
    pub assignment: Cell<Option<Assignment>>,
    pub journal: RefCell<Journal>,
    pub processes: RefCell<Vec<Rc<Process>>>,
    pub writes_begun: Cell<u32>,
    pub answered: Cell<Writes>,
    pub coverage: RefCell<Coverage>,
}

impl Simulation {
    pub fn below(&self, end: u64) -> u64 {
        self.random.borrow_mut().u64(..end)
    }

    pub fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    pub fn trace(&self, what: fmt::Arguments<'_>) {
        if self.is_traced {
            println!("{:>6} ms  {what}", self.executor.now());
        }
    }

    pub fn world_key(&self) -> Key {
        Key::World(self.world.clone())
    }

    /// How long a packet takes, unless it is dropped.
    fn latency(&self) -> Option<Millis> {
        match self.below(1_000) {
            roll if roll < self.bad_packets.get() => None,
            roll if roll < 2 * self.bad_packets.get() => Some(self.below(1 << (9 + self.below(5)))),
            _ => Some(1 + self.below(20)),
        }
    }

    /// Changes the bucket, and sends the change to each watch.
    pub fn compare_and_swap(&self, key: &Key, revision: u64, value: Rc<[u8]>) -> Option<Entry> {
        let entry = self.bucket.borrow_mut().compare_and_swap(key, revision, value)?;
        if revision == 0 || entry.value.is_empty() || matches!(key, Key::World(_)) {
            self.trace(format_args!("{key} #{} = {}", entry.revision, String::from_utf8_lossy(&entry.value)));
        }
        if matches!(key, Key::World(_)) {
            self.assignment.set(Assignment::decode(entry.revision, &entry.value));
        }
        for process in self.processes.borrow().iter().filter(|process| process.is_alive.get()) {
            process.send_change(key, &entry);
        }
        Some(entry)
    }
}

/// A request has failed or timed out, and may take effect all the same.
pub struct Failed;

/// The world on its owner.
pub struct OwnedWorld {
    pub assignment: Assignment,
    pub state: Ownership,
    /// Whether its writer has found that the assignment is gone.
    pub is_unassigned: bool,
    /// What a read would see. `None` while the world does not exist.
    pub writes: Option<Writes>,
}

pub struct Process {
    pub simulation: Rc<Simulation>,
    pub id: u64,
    pub level: FeatureLevel,
    /// The microseconds that its clock counts in a true millisecond.
    clock_rate: u64,
    pub is_alive: Cell<bool>,
    pub is_leaving: Cell<bool>,
    pub paused_until: Cell<Millis>,
    pub cut_off_until: Cell<Millis>,
    tasks: RefCell<Vec<TaskId>>,
    pub node: Cell<NodeId>,
    pub valid_until: Cell<Option<Instant>>,
    pub membership: RefCell<Membership>,
    /// The bucket that it watches, unless the watch is broken.
    pub watched_bucket: Cell<Option<u32>>,
    last_change_due: Cell<Millis>,
    pub owned: RefCell<Option<OwnedWorld>>,
}

impl Process {
    pub fn new(simulation: &Rc<Simulation>, id: u64, level: FeatureLevel, clock_rate: u64) -> Rc<Self> {
        Rc::new(Self {
            simulation: Rc::clone(simulation),
            id,
            level,
            clock_rate,
            is_alive: Cell::new(true),
            is_leaving: Cell::new(false),
            paused_until: Cell::new(0),
            cut_off_until: Cell::new(0),
            tasks: RefCell::default(),
            node: Cell::new(NodeId { process: id, term: 0 }),
            valid_until: Cell::new(None),
            membership: RefCell::default(),
            watched_bucket: Cell::new(None),
            last_change_due: Cell::new(0),
            owned: RefCell::new(None),
        })
    }

    /// Reads the process's own clock.
    pub fn now(&self) -> Instant {
        self.simulation.origin + Duration::from_micros(self.simulation.executor.now() * self.clock_rate)
    }

    fn true_time(&self, time: Instant) -> Millis {
        ((time - self.simulation.origin).as_micros() as u64).div_ceil(self.clock_rate)
    }

    pub async fn sleep_until(&self, time: Instant) {
        self.simulation.executor.sleep_until(self.true_time(time)).await;
    }

    pub async fn sleep(&self, millis: Millis) {
        self.sleep_until(self.now() + Duration::from_millis(millis)).await;
    }

    pub fn has_valid_lease(&self) -> bool {
        self.valid_until.get().is_some_and(|end| self.now() < end)
    }

    /// Whether the process would admit a request now. A paused one may wake at any time.
    pub fn is_authoritative(&self) -> bool {
        let is_open = |owned: &OwnedWorld| {
            matches!(owned.state.phase(), Phase::Open { .. })
                && !owned.is_unassigned
                && owned.assignment.node == self.node.get()
        };
        self.is_alive.get() && self.owned.borrow().as_ref().is_some_and(is_open) && self.has_valid_lease()
    }

    /// The writes that a read would see, if the process would answer one now. Before it says that there is no world, it
    /// confirms its assignment.
    pub fn served_writes(&self) -> Option<Writes> {
        let owned = self.owned.borrow();
        let owned = owned.as_ref().filter(|_| self.is_authoritative())?;
        let is_confirmed =
            self.simulation.assignment.get().is_some_and(|found| found.has_same_owner(&owned.assignment));
        owned.writes.or((is_confirmed || self.simulation.has(Defect::AbsenceIsNotConfirmed)).then_some(0))
    }

    pub fn spawn(self: &Rc<Self>, task: impl Future<Output = ()> + 'static) {
        let id = self.spawn_at(0, task);
        self.tasks.borrow_mut().push(id);
    }

    /// The task ends with the process, and does not run while that is paused.
    fn spawn_at(self: &Rc<Self>, time: Millis, task: impl Future<Output = ()> + 'static) -> TaskId {
        let process = Rc::clone(self);
        self.simulation.executor.spawn_at(time, async move {
            let (executor, mut task) = (&process.simulation.executor, pin!(task));
            poll_fn(|context| match process.paused_until.get() {
                _ if !process.is_alive.get() => Poll::Ready(()),
                end if executor.now() < end => executor.yield_until(end),
                _ => task.as_mut().poll(context),
            })
            .await;
        })
    }

    /// Lets the process's tasks see a change of its state.
    pub fn wake_tasks(&self) {
        self.tasks.borrow().iter().for_each(|&task| self.simulation.executor.wake_at(0, task));
    }

    fn is_cut_off(&self) -> bool {
        self.simulation.executor.now() < self.cut_off_until.get()
    }

    /// Sends a request, which NATS answers by running `serve`. Returns the place where the answer will be, and when it
    /// will arrive. A request goes on when its sender has given it up or has died.
    pub fn send<T: 'static>(&self, serve: impl FnOnce(&Simulation) -> T + 'static) -> (Rc<Cell<Option<T>>>, Millis) {
        let (simulation, answer) = (Rc::clone(&self.simulation), Rc::new(Cell::new(None)));
        let Some(latency) = simulation.latency().filter(|_| !self.is_cut_off()) else { return (answer, Millis::MAX) };
        let (arrival, bucket_number) = (simulation.executor.now() + latency, simulation.bucket_number.get());
        let answered_at = simulation.latency().map_or(Millis::MAX, |latency| arrival + 1 + latency);
        let slot = Rc::clone(&answer);
        self.simulation.executor.spawn_at(arrival, async move {
            slot.set((simulation.bucket_number.get() == bucket_number).then(|| serve(&simulation)));
        });
        (answer, answered_at)
    }

    /// Waits for the answer to a request, but not past the `deadline`.
    pub async fn receive<T>(
        &self,
        (answer, due): &(Rc<Cell<Option<T>>>, Millis),
        deadline: Instant,
    ) -> Result<T, Failed> {
        let deadline = self.true_time(deadline);
        self.simulation.executor.sleep_until(deadline.min(*due)).await;
        if *due <= deadline { answer.take().ok_or(Failed) } else { Err(Failed) }
    }

    pub async fn request<T: 'static>(&self, serve: impl FnOnce(&Simulation) -> T + 'static) -> Result<T, Failed> {
        self.receive(&self.send(serve), self.now() + NATS_TIMEOUT).await
    }

    /// Changes reach a watch in order. One that is lost breaks the watch.
    fn send_change(self: &Rc<Self>, key: &Key, entry: &Entry) {
        let (simulation, bucket_number) = (&self.simulation, self.simulation.bucket_number.get());
        let Some(latency) = simulation.latency().filter(|_| !self.is_cut_off()) else {
            return self.watched_bucket.set(None);
        };
        self.last_change_due.set(self.last_change_due.get().max(simulation.executor.now() + latency));
        let (process, key, entry) = (Rc::clone(self), key.clone(), entry.clone());
        self.spawn_at(self.last_change_due.get(), async move {
            if process.watched_bucket.get() == Some(bucket_number) {
                process.learn(&key, &entry);
            }
        });
    }

    pub fn learn(&self, key: &Key, entry: &Entry) {
        self.membership.borrow_mut().apply(self.now(), key, entry.revision, &self.understand(key, &entry.value));
    }

    /// A value as this process reads it. The first release knows no levels: to it, any node can own any world.
    fn understand(&self, key: &Key, value: &Rc<[u8]>) -> Rc<[u8]> {
        if self.level > FeatureLevel::V1 || value.is_empty() {
            return Rc::clone(value);
        }
        let Key::World(_) = key else {
            let with_level = [&value[..value.len() - 1], br#","level":2}"#].concat();
            return if value.ends_with(br#""level":2}"#) { Rc::clone(value) } else { with_level.into() };
        };
        let entry: Value = serde_json::from_slice(value).unwrap();
        json!({ "node": entry["node"], "birth": entry["birth"] }).to_string().as_bytes().into()
    }

    pub async fn read(&self, key: &Key) -> Result<Entry, Failed> {
        let wanted = key.clone();
        let entry = self.request(move |simulation| simulation.bucket.borrow().read(&wanted)).await?;
        self.learn(key, &entry);
        Ok(Entry { value: self.understand(key, &entry.value), ..entry })
    }

    /// Says whether the entry had this `revision`. An empty value deletes it.
    pub async fn write(&self, key: &Key, revision: u64, value: &[u8]) -> Result<bool, Failed> {
        let (wanted, value) = (key.clone(), value.into());
        let written = self.request(move |simulation| simulation.compare_and_swap(&wanted, revision, value)).await?;
        Ok(written.inspect(|entry| self.learn(key, entry)).is_some())
    }

    pub async fn read_assignment(&self) -> Result<Option<Assignment>, Failed> {
        let entry = self.read(&self.simulation.world_key()).await?;
        Ok(Assignment::decode(entry.revision, &entry.value))
    }

    pub async fn confirm(&self, known: &Assignment) -> Result<Option<Assignment>, Failed> {
        Ok(self.read_assignment().await?.filter(|found| found.has_same_owner(known)))
    }

    pub async fn write_assignment(&self, assignment: Assignment) -> Result<bool, Failed> {
        if let Some(guard) = assignment.guard().filter(|_| !self.simulation.has(Defect::GuardIsNotWritten)) {
            let (guard, value) = (Key::Node(guard), serde_json::to_vec(GUARD_VALUE).unwrap());
            let mut entry = self.read(&guard).await?;
            while entry.value.is_empty() && !self.write(&guard, entry.revision, &value).await? {
                entry = self.read(&guard).await?;
            }
        }
        self.write(&self.simulation.world_key(), assignment.epoch, &serde_json::to_vec(&assignment).unwrap()).await
    }
}
