//! Decides which slow jobs may run, so that one tenant's jobs do not wait behind those of another.
//!
//! A tenant that has no job running starts one at once. Its further jobs start only while a core is free. When the
//! queue's own limit is reached, the tenants that wait take turns.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex},
};

use spritecast_engine::spec::Name;
use tokio::sync::oneshot;

use crate::{
    caller::{Caller, Role},
    limits::{JOBS_PER_CORE, cores},
    lock::lock,
};

/// Whom a job is for: a world, or one caller in one world. The default is the server itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tenant {
    world: Option<Name>,
    caller: Option<(Role, Option<Name>)>,
}

impl Tenant {
    pub fn world(world: &Name) -> Self {
        Self { world: Some(world.clone()), caller: None }
    }

    pub fn caller(caller: &Caller, world: Option<Name>) -> Self {
        Self { world, caller: Some((caller.role, caller.name.clone())) }
    }
}

/// Hands out permits to run a job. Clones share one queue.
#[derive(Clone)]
pub(crate) struct FairQueue(Arc<Mutex<State>>);

struct State {
    cores: usize,
    /// The most jobs that run at once.
    limit: usize,
    running: usize,
    /// The tenants that have a job running or waiting.
    tenants: BTreeMap<Tenant, Jobs>,
    /// The tenants that have a job waiting, in the order of their turns.
    turns: VecDeque<Tenant>,
}

#[derive(Default)]
struct Jobs {
    running: usize,
    waiting: VecDeque<oneshot::Sender<Permit>>,
}

/// Counts one job as running, until it is dropped.
pub(crate) struct Permit {
    queue: FairQueue,
    tenant: Tenant,
}

impl Default for FairQueue {
    fn default() -> Self {
        Self::new(cores(), JOBS_PER_CORE * cores())
    }
}

impl FairQueue {
    pub fn new(cores: usize, limit: usize) -> Self {
        Self(Arc::new(Mutex::new(State { cores, limit, running: 0, tenants: BTreeMap::new(), turns: VecDeque::new() })))
    }

    /// Waits until the tenant may start a job. The future is safe to cancel.
    pub async fn acquire(&self, tenant: Tenant) -> Permit {
        let (sender, permit) = oneshot::channel();
        lock(&self.0).enqueue(tenant, sender);
        self.start_waiting_jobs();
        permit.await.expect("a waiting job leaves the queue only with a permit")
    }

    fn start_waiting_jobs(&self) {
        loop {
            let Some((tenant, job)) = lock(&self.0).start_next() else { return };
            // If the job has been cancelled just now, its permit is dropped here, which takes the lock.
            job.send(Permit { queue: self.clone(), tenant }).ok();
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        lock(&self.queue.0).finish(&self.tenant);
        self.queue.start_waiting_jobs();
    }
}

impl State {
    fn enqueue(&mut self, tenant: Tenant, job: oneshot::Sender<Permit>) {
        let jobs = self.tenants.entry(tenant.clone()).or_default();
        if jobs.waiting.is_empty() {
            self.turns.push_back(tenant);
        }
        jobs.waiting.push_back(job);
    }

    /// Takes the oldest waiting job of the tenant that runs the fewest, if it may start, and counts it as running.
    fn start_next(&mut self) -> Option<(Tenant, oneshot::Sender<Permit>)> {
        while self.running < self.limit {
            // Fewer than `limit` tenants run a job, so this prefix holds one that runs none if there is any.
            let candidates = self.turns.iter().take(self.limit).map(|tenant| self.tenants[tenant].running);
            let (own_jobs, turn) = candidates.zip(0..).min()?;
            if own_jobs > 0 && self.running >= self.cores {
                return None;
            }
            let tenant = self.turns.remove(turn)?;
            let jobs = self.tenants.get_mut(&tenant)?;
            let job = std::iter::from_fn(|| jobs.waiting.pop_front()).find(|job| !job.is_closed());
            if !jobs.waiting.is_empty() {
                self.turns.push_back(tenant.clone());
            }
            if let Some(job) = job {
                jobs.running += 1;
                self.running += 1;
                return Some((tenant, job));
            }
            self.forget_if_idle(&tenant);
        }
        None
    }

    fn finish(&mut self, tenant: &Tenant) {
        self.running -= 1;
        if let Some(jobs) = self.tenants.get_mut(tenant) {
            jobs.running -= 1;
        }
        self.forget_if_idle(tenant);
    }

    fn forget_if_idle(&mut self, tenant: &Tenant) {
        if self.tenants.get(tenant).is_some_and(|jobs| jobs.running == 0 && jobs.waiting.is_empty()) {
            self.tenants.remove(tenant);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::BoxFuture};

    use super::*;

    /// A job that has joined the queue.
    struct Job<'a>(BoxFuture<'a, Permit>, Option<Permit>);

    impl<'a> Job<'a> {
        fn new(queue: &'a FairQueue, world: &str) -> Self {
            let mut job = Self(queue.acquire(Tenant::world(&world.parse().unwrap())).boxed(), None);
            job.runs();
            job
        }

        fn runs(&mut self) -> bool {
            self.1 = self.1.take().or_else(|| (&mut self.0).now_or_never());
            self.1.is_some()
        }
    }

    fn running(jobs: &mut [Job<'_>]) -> Vec<bool> {
        jobs.iter_mut().map(Job::runs).collect()
    }

    #[test]
    fn a_tenant_fills_the_cores_and_another_still_starts_at_once() {
        let queue = FairQueue::new(2, 8);
        let mut jobs = Vec::from(["busy", "busy", "busy", "calm", "calm"].map(|world| Job::new(&queue, world)));
        assert_eq!(running(&mut jobs), [true, true, false, true, false]);
        jobs.remove(3);
        assert_eq!(running(&mut jobs), [true, true, false, true]);
    }

    #[test]
    fn at_the_limit_tenants_take_turns_and_cancelled_jobs_leave_nothing() {
        let queue = FairQueue::new(1, 1);
        let mut jobs = Vec::from(["a", "a", "a", "gone", "b"].map(|world| Job::new(&queue, world)));
        jobs.remove(3);
        jobs.remove(0);
        assert_eq!(running(&mut jobs), [true, false, false]);
        jobs.remove(0);
        assert_eq!(running(&mut jobs), [false, true]);
        drop(jobs);
        let state = lock(&queue.0);
        assert_eq!((state.running, state.tenants.len(), state.turns.len()), (0, 0, 0));
    }
}
