//! The threads that worlds run on.
//!
//! A world with something to do takes a short turn on any free thread. As many turns run at once as there are cores,
//! but a turn that drags on stops counting, so an overloaded world holds one thread and never another world's turn.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use super::{lock, mailbox::Mailbox, runner::Runner};
use crate::limits::{CATCH_UP, WORLD_THREADS, cores};

/// After this long, a turn no longer keeps others waiting.
const LONG_TURN: Duration = Duration::from_millis(2);
/// The pool looks at the clock at least this often, to notice that the process was stopped.
const BEAT: Duration = Duration::from_millis(50);
/// A thread that has had nothing to do for this long ends.
const IDLE_LIFE: Duration = Duration::from_secs(10);

/// A time at which a world wants a turn, made unique by the world's number.
pub(super) type Alarm = (Instant, u64);

pub(super) struct Pool {
    state: Mutex<State>,
    /// Wakes the one idle thread that watches the alarms.
    lookout: Condvar,
    /// Wakes one of the other idle threads.
    reserve: Condvar,
    cores: usize,
}

struct State {
    ready: VecDeque<Box<Runner>>,
    alarms: BTreeMap<Alarm, Weak<Mailbox>>,
    /// When each running turn began.
    turns: Vec<Instant>,
    threads: usize,
    /// When the lookout wakes by itself, if there is one.
    lookout_until: Option<Instant>,
    last_beat: Instant,
    /// How long the process has stood still, beyond what worlds catch up.
    lost: Duration,
    closed: bool,
}

impl Pool {
    pub fn new() -> Arc<Self> {
        let state = State {
            ready: VecDeque::new(),
            alarms: BTreeMap::new(),
            turns: Vec::new(),
            threads: 0,
            lookout_until: None,
            last_beat: Instant::now(),
            lost: Duration::ZERO,
            closed: false,
        };
        let cores = cores();
        let pool = Arc::new(Self { state: Mutex::new(state), lookout: Condvar::new(), reserve: Condvar::new(), cores });
        pool.add_thread(&mut lock(&pool.state));
        pool
    }

    /// Gives a world a turn as soon as a thread is free.
    pub fn enqueue(&self, runner: Box<Runner>) {
        lock(&self.state).ready.push_back(runner);
        self.lookout.notify_one();
    }

    /// Replaces a world's alarm.
    pub fn move_alarm(&self, old: Option<Alarm>, new: Option<Alarm>, mailbox: &Arc<Mailbox>) {
        let mut state = lock(&self.state);
        if let Some(old) = old {
            state.alarms.remove(&old);
        }
        if let Some(new) = new {
            state.alarms.insert(new, Arc::downgrade(mailbox));
            if state.lookout_until.is_some_and(|until| new.0 < until) {
                self.lookout.notify_one();
            }
        }
    }

    /// Lets the threads end once no turn is waiting.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.lookout.notify_all();
        self.reserve.notify_all();
    }

    fn add_thread(self: &Arc<Self>, state: &mut State) {
        let pool = Arc::clone(self);
        match thread::Builder::new().name("world".into()).spawn(move || pool.work()) {
            Ok(_) => state.threads += 1,
            Err(error) => tracing::warn!("cannot start another thread for worlds: {error}"),
        }
    }

    fn work(self: Arc<Self>) {
        let mut state = lock(&self.state);
        let mut idle_since = Instant::now();
        loop {
            let now = Instant::now();
            state.ring_alarms(now);
            if let Some(runner) = state.next_turn(now, self.cores) {
                state = self.run(state, runner, now);
                idle_since = now;
            } else if state.closed {
                break;
            } else if state.lookout_until.is_none() {
                state = self.look_out(state, now);
            } else if now - idle_since < IDLE_LIFE {
                state = self.reserve.wait_timeout(state, IDLE_LIFE).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                break;
            }
        }
        state.threads -= 1;
    }

    fn run<'a>(
        self: &'a Arc<Self>,
        mut state: MutexGuard<'a, State>,
        runner: Box<Runner>,
        now: Instant,
    ) -> MutexGuard<'a, State> {
        state.turns.push(now);
        // This turn may be a long one, so another thread has to take over the watch.
        let spare = state.threads > state.turns.len();
        if !spare && state.threads < WORLD_THREADS.max(2 * self.cores) {
            self.add_thread(&mut state);
        }
        let (lost, unwatched) = (state.lost, state.lookout_until.is_none());
        drop(state);
        if spare && unwatched {
            self.reserve.notify_one();
        }
        let unfinished = runner.take_turn(lost);
        let mut state = lock(&self.state);
        state.ready.extend(unfinished);
        if let Some(index) = state.turns.iter().position(|&began| began == now) {
            state.turns.swap_remove(index);
        }
        if state.ready.len() > 1 {
            self.lookout.notify_one();
        }
        state
    }

    fn look_out<'a>(&self, mut state: MutexGuard<'a, State>, now: Instant) -> MutexGuard<'a, State> {
        let latest = now + if state.ready.is_empty() { BEAT } else { LONG_TURN };
        let until = state.alarms.first_key_value().map_or(latest, |(&(time, _), _)| time.min(latest));
        state.lookout_until = Some(until);
        let mut state = self.lookout.wait_timeout(state, until - now).unwrap_or_else(PoisonError::into_inner).0;
        state.lookout_until = None;
        state
    }
}

impl State {
    fn ring_alarms(&mut self, now: Instant) {
        self.lost += now.saturating_duration_since(self.last_beat).saturating_sub(CATCH_UP);
        self.last_beat = now;
        while let Some(alarm) = self.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
            self.ready.extend(alarm.remove().upgrade().and_then(|mailbox| mailbox.wake()));
        }
    }

    fn next_turn(&mut self, now: Instant, cores: usize) -> Option<Box<Runner>> {
        let short_turns = self.turns.iter().filter(|&&began| now - began < LONG_TURN).count();
        self.ready.pop_front_if(|_| short_turns < cores)
    }
}
