//! The thread pool that runs the world actors.
//!
//! An actor that has work runs one short time slice on any free thread. As many slices run at once as there are cores,
//! but a slice that runs long stops counting against that number. A world whose slices keep running long moves to
//! threads of a lower priority. So overloaded worlds, however many, take neither the threads nor the cores of others.

use std::{
    collections::{BTreeMap, VecDeque},
    mem::replace,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use super::{mailbox::Mailbox, world_actor::WorldActor};
use crate::{
    limits::{CATCH_UP, OVERLOADED_PER_CORE, WORLD_THREADS, cores},
    lock::lock,
    low_priority::LowPriorityThreads,
};

/// A slice that has run this long no longer keeps other actors waiting.
const LONG_SLICE: Duration = Duration::from_millis(2);
/// The leader wakes for timers at most this often. Waking costs more than the tick of a small world, so the worlds that are due
/// within this time share one wake-up.
const TIMER_SLACK: Duration = Duration::from_millis(1);
/// The leader reads the clock at least this often, so that it notices when the process has been suspended.
const CLOCK_CHECK_PERIOD: Duration = Duration::from_millis(50);
/// While a slice runs there may be no leader. A follower then takes over after this time, well before the gap in the readings
/// of the clock would count as a suspension.
const STANDBY_PERIOD: Duration = Duration::from_millis(CATCH_UP.as_millis() as u64 / 2);
/// A thread that has had no work for this long ends.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// When an actor wants to run, and the actor's id, which makes the key unique.
pub(super) type Timer = (Instant, u64);

/// Idle threads work by the leader/followers pattern: one waits for the next timer or actor, and the rest sleep.
pub(crate) struct Scheduler {
    state: Mutex<State>,
    wake_leader: Condvar,
    wake_follower: Condvar,
    cores: usize,
    overloaded: LowPriorityThreads,
}

struct State {
    ready: VecDeque<Box<WorldActor>>,
    timers: BTreeMap<Timer, Weak<Mailbox>>,
    /// The start of each slice that is running.
    running_since: Vec<Instant>,
    threads: usize,
    /// When the leader's wait times out. `None` while no thread is the leader.
    leader_wakes_at: Option<Instant>,
    /// An idle thread is about to look for work, so no other has to be woken to become the leader.
    is_follower_waking: bool,
    last_timer_fired: Instant,
    last_clock_check: Instant,
    /// How long the process has been suspended in all, less the part of each suspension that worlds catch up.
    suspended: Duration,
    closed: bool,
}

impl Scheduler {
    pub fn start() -> Arc<Self> {
        let state = State {
            ready: VecDeque::new(),
            timers: BTreeMap::new(),
            running_since: Vec::new(),
            threads: 0,
            leader_wakes_at: None,
            is_follower_waking: false,
            last_timer_fired: Instant::now(),
            last_clock_check: Instant::now(),
            suspended: Duration::ZERO,
            closed: false,
        };
        let scheduler = Arc::new(Self {
            state: Mutex::new(state),
            wake_leader: Condvar::new(),
            wake_follower: Condvar::new(),
            cores: cores(),
            overloaded: LowPriorityThreads::new("overloaded", 1, OVERLOADED_PER_CORE * cores()),
        });
        scheduler.add_thread(&mut lock(&scheduler.state));
        scheduler
    }

    /// Runs a slice of the actor as soon as a thread is free.
    pub fn schedule(&self, actor: Box<WorldActor>) {
        let mut state = lock(&self.state);
        state.ready.push_back(actor);
        self.wake_one(state);
    }

    /// Has the leader look for work, or if there is none, a follower.
    fn wake_one(&self, state: MutexGuard<'_, State>) {
        let waiter = if state.leader_wakes_at.is_some() { &self.wake_leader } else { &self.wake_follower };
        drop(state);
        waiter.notify_one();
    }

    /// Cancels the `old` timer of the actor with this mailbox, and sets the `new` one.
    pub(super) fn replace_timer(&self, old: Option<Timer>, new: Option<Timer>, mailbox: &Arc<Mailbox>) {
        let mut state = lock(&self.state);
        if let Some(old) = old {
            state.timers.remove(&old);
        }
        if let Some(new) = new {
            state.timers.insert(new, Arc::downgrade(mailbox));
            if state.leader_wakes_at.is_some_and(|time| state.firing_time(new.0) < time) {
                self.wake_leader.notify_one();
            }
        }
    }

    /// Lets the threads end once no actor is ready.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.wake_leader.notify_all();
        self.wake_follower.notify_all();
    }

    fn add_thread(self: &Arc<Self>, state: &mut State) {
        let scheduler = Arc::clone(self);
        match thread::Builder::new().name("world".into()).spawn(move || scheduler.run_thread()) {
            Ok(_) => state.threads += 1,
            Err(error) => tracing::warn!("cannot start another thread for worlds: {error}"),
        }
    }

    fn run_thread(self: Arc<Self>) {
        let mut state = lock(&self.state);
        state.is_follower_waking = false;
        let mut idle_since = Instant::now();
        loop {
            let now = Instant::now();
            state.fire_timers(now);
            if let Some(actor) = state.next_actor(now, self.cores) {
                if actor.is_overloaded() {
                    self.run_overloaded(actor, state.suspended);
                } else {
                    state = self.run_slice(state, actor, now);
                }
                idle_since = now;
            } else if state.closed {
                break;
            } else if state.leader_wakes_at.is_none() {
                state = self.wait_as_leader(state, now);
            } else if now - idle_since < IDLE_TIMEOUT {
                state =
                    self.wake_follower.wait_timeout(state, STANDBY_PERIOD).unwrap_or_else(PoisonError::into_inner).0;
                state.is_follower_waking = false;
            } else {
                break;
            }
        }
        state.threads -= 1;
    }

    fn run_slice<'a>(
        self: &'a Arc<Self>,
        mut state: MutexGuard<'a, State>,
        actor: Box<WorldActor>,
        now: Instant,
    ) -> MutexGuard<'a, State> {
        state.running_since.push(now);
        // This slice may run long, so another thread has to be ready to become the leader. Waking it costs more than the tick of
        // a small world, so that waits until another actor needs it.
        let has_other_actors = !state.ready.is_empty() || state.timers.keys().any(|&(_, id)| id != actor.id());
        let has_idle_thread = state.threads > state.running_since.len();
        if !has_idle_thread && state.threads < WORLD_THREADS.max(2 * self.cores) {
            self.add_thread(&mut state);
        }
        let suspended = state.suspended;
        let needs_leader = has_idle_thread && has_other_actors && state.leader_wakes_at.is_none();
        let wakes_follower = needs_leader && !replace(&mut state.is_follower_waking, true);
        drop(state);
        if wakes_follower {
            self.wake_follower.notify_one();
        }

        let still_ready = actor.run_slice(suspended);

        let mut state = lock(&self.state);
        state.ready.extend(still_ready);
        if let Some(index) = state.running_since.iter().position(|&start| start == now) {
            state.running_since.swap_remove(index);
        }
        // This thread takes the first of the ready actors itself.
        if state.ready.len() > 1
            && state.leader_wakes_at.is_some()
            && state.short_slices(Instant::now()) + 1 < self.cores
        {
            self.wake_leader.notify_one();
        }
        state
    }

    fn run_overloaded(self: &Arc<Self>, actor: Box<WorldActor>, suspended: Duration) {
        let scheduler = Arc::clone(self);
        self.overloaded.runtime().spawn_blocking(move || match actor.run_slice(suspended) {
            Some(still_ready) => scheduler.schedule(still_ready),
            // It may have set a timer, and this thread will not wait for that.
            None => scheduler.wake_one(lock(&scheduler.state)),
        });
    }

    fn wait_as_leader<'a>(&self, mut state: MutexGuard<'a, State>, now: Instant) -> MutexGuard<'a, State> {
        let latest = now + if state.ready.is_empty() { CLOCK_CHECK_PERIOD } else { LONG_SLICE };
        let until =
            state.timers.first_key_value().map_or(latest, |(&(time, _), _)| state.firing_time(time).min(latest));
        state.leader_wakes_at = Some(until);
        let mut state = self.wake_leader.wait_timeout(state, until - now).unwrap_or_else(PoisonError::into_inner).0;
        state.leader_wakes_at = None;
        state
    }
}

impl State {
    /// When the leader wakes for a timer that is due at this time.
    fn firing_time(&self, due: Instant) -> Instant {
        due.max(self.last_timer_fired + TIMER_SLACK)
    }

    fn fire_timers(&mut self, now: Instant) {
        self.suspended += now.saturating_duration_since(self.last_clock_check).saturating_sub(CATCH_UP);
        self.last_clock_check = now;
        while let Some(timer) = self.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            self.last_timer_fired = now;
            self.ready.extend(timer.remove().upgrade().and_then(|mailbox| mailbox.unpark()));
        }
    }

    fn next_actor(&mut self, now: Instant, cores: usize) -> Option<Box<WorldActor>> {
        let has_free_core = self.short_slices(now) < cores;
        self.ready.pop_front_if(|_| has_free_core)
    }

    /// How many of the running slices still count against the number of cores.
    fn short_slices(&self, now: Instant) -> usize {
        self.running_since.iter().filter(|&&start| now - start < LONG_SLICE).count()
    }
}
