//! Passes values of any type through code that is compiled only once. Without that, each kind of request would have its own
//! copy of the channels and of the steps that all share.

use std::{
    any::Any,
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

use tokio::sync::oneshot;

use crate::error::ServiceError;

pub(crate) type Erased = Box<dyn Any + Send>;

pub(crate) fn erase<T: Send + 'static>(value: T) -> Erased {
    Box::new(value)
}

/// Undoes [`erase`] of a `T`.
pub(crate) fn restore<T: 'static>(value: Erased) -> T {
    *value.downcast().unwrap_or_else(|_| unreachable!("a value keeps its type"))
}

type Sender = oneshot::Sender<Result<Erased, ServiceError>>;

/// The end of a channel that takes the result of one job.
pub(crate) struct ResultSender<T>(Sender, PhantomData<fn(T)>);

/// The result of one job.
pub(crate) struct ResultReceiver<T>(Receiver, PhantomData<fn() -> T>);

struct Receiver {
    result: oneshot::Receiver<Result<Erased, ServiceError>>,
    if_dropped: ServiceError,
}

/// `if_dropped` is the result of a job that drops its sender unused.
pub(crate) fn result_channel<T>(if_dropped: ServiceError) -> (ResultSender<T>, ResultReceiver<T>) {
    let (sender, receiver) = erased_channel(if_dropped);
    (ResultSender(sender, PhantomData), ResultReceiver(receiver, PhantomData))
}

#[inline(never)]
fn erased_channel(if_dropped: ServiceError) -> (Sender, Receiver) {
    let (sender, result) = oneshot::channel();
    (sender, Receiver { result, if_dropped })
}

impl<T: Send + 'static> ResultSender<T> {
    /// Whether nobody waits for the result any more.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    pub fn send(self, result: Result<T, ServiceError>) {
        #[inline(never)]
        fn send_erased(sender: Sender, result: Result<Erased, ServiceError>) {
            sender.send(result).ok();
        }
        send_erased(self.0, result.map(erase));
    }
}

impl<T> ResultReceiver<T> {
    /// The same receiver, which reports why its job was not queued, if it was not.
    pub fn of_queued(mut self, queued: Result<(), ServiceError>) -> Self {
        if let Err(refusal) = queued {
            self.0.if_dropped = refusal;
        }
        self
    }
}

impl Receiver {
    #[inline(never)]
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<Erased, ServiceError>> {
        Pin::new(&mut self.result).poll(context).map(|result| result.unwrap_or_else(|_| Err(self.if_dropped.clone())))
    }
}

impl<T: 'static> Future for ResultReceiver<T> {
    type Output = Result<T, ServiceError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll(context).map_ok(restore)
    }
}
