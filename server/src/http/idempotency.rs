//! `Idempotency-Key`: a write that is sent again is applied once, and gets its first answer.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use axum::{
    body::{Body, to_bytes},
    http::{Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use spritecast_engine::spec::Name;
use tokio::sync::watch;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use super::{Call, Problem, upload::Upload};
use crate::{
    app::App,
    limits::{KEY_BYTES, KEY_LIFE, RECEIPT_BYTES},
    memory::{Lease, Need, Use},
    runtime::Refusal,
    storage::{Applied, Receipt, Receipts},
};

pub(super) const HEADER: &str = "Idempotency-Key";
/// Marks an answer that was given before.
const REPLAYED: &str = "Idempotent-Replayed";

/// The keys of one server.
pub(crate) struct Keys {
    pub receipts: Arc<Receipts>,
    lease: Lease,
    /// Each channel closes when its request ends.
    under_way: Mutex<HashMap<(Name, u128), watch::Sender<()>>>,
}

impl Default for Keys {
    fn default() -> Self {
        Self { receipts: Arc::default(), lease: Lease::new(Use::Receipts), under_way: Mutex::default() }
    }
}

impl Keys {
    /// Brings the memory that the kept answers count for up to date.
    pub fn weigh(&self) {
        self.lease.set(self.receipts.memory());
    }

    fn under_way(&self) -> MutexGuard<'_, HashMap<(Name, u128), watch::Sender<()>>> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A write with a key.
pub(super) struct Keyed {
    app: Arc<App>,
    /// A key belongs to one world and one caller.
    id: (Name, u128),
    target: u64,
    body: Arc<OnceLock<u64>>,
    /// It makes room, so it is taken however little memory is left.
    is_deletion: bool,
}

/// The one request with its key that may run now.
struct Turn(Keyed);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.app.keys.under_way().remove(&self.0.id);
    }
}

impl Keyed {
    /// Reads take no notice of a key.
    pub fn of(call: &Call, upload: &mut Upload) -> Result<Option<Self>, Problem> {
        let Parts { method, uri, headers, .. } = &call.head;
        let mut keys = headers.get_all(HEADER).iter();
        let Some(key) = keys.next().filter(|_| !method.is_safe()) else { return Ok(None) };
        if !(1..=KEY_BYTES).contains(&key.len()) || keys.any(|other| other != key) {
            let cure = format!("send one key of 1 to {KEY_BYTES} characters, such as a UUID");
            return Err(Problem::malformed(format!("{HEADER}: it is empty, too long or given twice; {cure}")));
        }
        let caller = format!("{}/{}/", call.grant.role.name(), call.grant.name.as_deref().unwrap_or_default());
        let query = uri.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("token="));
        Ok(Some(Self {
            app: Arc::clone(&call.app),
            id: (call.name("world")?, xxh3_128(&[caller.as_bytes(), key.as_bytes()].concat())),
            target: xxh3_64(format!("{method} {}?{}", uri.path(), query.collect::<Vec<_>>().join("&")).as_bytes()),
            body: upload.digest(),
            is_deletion: method == Method::DELETE,
        }))
    }

    /// Runs the write, whose body has been read, unless it has run before.
    pub async fn once(
        self,
        write: impl Future<Output = Result<Response, Problem>> + Send + 'static,
    ) -> Result<Response, Problem> {
        let request = xxh3_64_with_seed(&self.body.get().unwrap_or(&0).to_le_bytes(), self.target);
        let turn = self.take_turn().await;
        let Keyed { app, id: (world, key), .. } = &turn.0;
        match app.keys.receipts.find(world, *key) {
            Some(receipt) if receipt.request == request => {
                Ok(([(REPLAYED, "true")], answer_of(&receipt)?).into_response())
            }
            Some(_) => Err(Problem::invalid(format!(
                "{HEADER}: this key came with another request in the last {} minutes; give each write its own",
                KEY_LIFE.as_secs() / 60
            ))),
            None if !app.keys.receipts.have_room() => Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!(
                    "{HEADER}: the kept answers are at their limit of {RECEIPT_BYTES} bytes; send fewer keys, as with lists"
                ),
            )),
            // A caller who hangs up is the very one who sends it again, so the write is seen through without them.
            None => {
                app.keys.weigh();
                if !turn.0.is_deletion {
                    Need::Upkeep.check(0)?;
                }
                tokio::spawn(turn.run(request, write)).await.unwrap_or_else(|_| Err(Problem::internal()))
            }
        }
    }

    async fn take_turn(self) -> Turn {
        loop {
            let mut ended = {
                let mut under_way = self.app.keys.under_way();
                match under_way.get(&self.id) {
                    Some(other) => other.subscribe(),
                    None => break drop(under_way.insert(self.id.clone(), watch::Sender::new(()))),
                }
            };
            ended.changed().await.ok();
        }
        Turn(self)
    }
}

impl Turn {
    /// A write that was refused has changed nothing, and may be sent again under the same key.
    async fn run(
        self,
        request: u64,
        write: impl Future<Output = Result<Response, Problem>>,
    ) -> Result<Response, Problem> {
        let Keyed { app, id: (world, key), .. } = &self.0;
        let (answer, applied) = Applied::by(write).await;
        let Some(applied) = applied else { return answer };
        let (head, body) = answer.into_response().into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(|_| Problem::internal())?;
        let headers =
            head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        let receipt = Arc::new(Receipt {
            key: *key,
            request,
            time: Receipt::now(),
            status: head.status.as_u16(),
            headers: headers.collect(),
            body: String::from_utf8_lossy(&body).into_owned(),
        });
        applied.confirm(Arc::clone(&receipt)).await.map_err(Refusal::Store)?;
        app.keys.receipts.keep(world, receipt);
        Ok(Response::from_parts(head, body.into()))
    }
}

fn answer_of(receipt: &Receipt) -> Result<Response, Problem> {
    let start = Response::builder().status(receipt.status);
    let head = receipt.headers.iter().fold(start, |head, (name, value)| head.header(name, value));
    head.body(Body::from(receipt.body.clone())).map_err(|_| Problem::internal())
}
