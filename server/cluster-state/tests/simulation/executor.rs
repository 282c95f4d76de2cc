//! Runs tasks in simulated time, one at a time, in an order that depends only on when they are due.

use std::{
    cell::{Cell, RefCell},
    cmp::Reverse,
    collections::BinaryHeap,
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

/// True time since the start, which no simulated process can read.
pub type Millis = u64;
pub type TaskId = usize;
type Task = Pin<Box<dyn Future<Output = ()>>>;

#[derive(Default)]
pub struct Executor {
    now: Cell<Millis>,
    /// A task is `None` while it runs, and after its end.
    tasks: RefCell<Vec<Option<Task>>>,
    due: RefCell<BinaryHeap<Reverse<(Millis, TaskId)>>>,
    running: Cell<TaskId>,
}

impl Executor {
    pub fn now(&self) -> Millis {
        self.now.get()
    }

    pub fn spawn_at(&self, time: Millis, task: impl Future<Output = ()> + 'static) -> TaskId {
        let mut tasks = self.tasks.borrow_mut();
        tasks.push(Some(Box::pin(task)));
        self.wake_at(time, tasks.len() - 1);
        tasks.len() - 1
    }

    pub fn wake_at(&self, time: Millis, task: TaskId) {
        self.due.borrow_mut().push(Reverse((time.max(self.now()), task)));
    }

    /// Has the running task polled again at this time.
    pub fn yield_until(&self, time: Millis) -> Poll<()> {
        self.wake_at(time, self.running.get());
        Poll::Pending
    }

    pub async fn sleep_until(&self, time: Millis) {
        let _ = self.yield_until(time);
        poll_fn(|_| if self.now() >= time { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    /// Polls the task that is due next.
    pub fn step(&self) {
        let Reverse((time, id)) = self.due.borrow_mut().pop().expect("the scenario is still waiting");
        self.now.set(time);
        self.running.set(id);
        let Some(mut task) = self.tasks.borrow_mut()[id].take() else { return };
        if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.tasks.borrow_mut()[id] = Some(task);
        }
    }

    /// Drops the tasks, which keep the simulation alive.
    pub fn clear(&self) {
        self.tasks.take();
    }
}

/// Runs `work`, and drops it as soon as `interruption` has a value. Whoever gives it one has to wake the task.
pub async fn unless<T, E>(interruption: impl Fn() -> Option<E>, work: impl Future<Output = T>) -> Result<T, E> {
    let mut work = pin!(work);
    poll_fn(|context| {
        interruption().map_or_else(|| work.as_mut().poll(context).map(Ok), |cause| Poll::Ready(Err(cause)))
    })
    .await
}
