//! Drives the service with no transport at all.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::try_join_all};
use serde_json::json;
use spritecast_engine::{
    ObjectQuery, Tuning,
    spec::{self, Input, Op, OpKind, SpriteSpec},
};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{AssetSource, IdempotencyKey, Reply, Request, ServiceConfig, WorldService, Write};
use crate::{
    caller::{Caller, Role, RoleTooLow},
    error::ServiceError,
    limits::{SLOW_SLICE, cores},
    memory::{Category, MemoryBudget},
    metrics::NoMetrics,
    registry::{RegistryConfig, WorldRegistry},
};

/// How long a test waits before it counts as hung.
const HUNG: Duration = Duration::from_secs(60);

/// A service with one empty world.
async fn service(memory_limit: usize) -> WorldService {
    let (budget, metrics) = (MemoryBudget::new(memory_limit), Arc::new(NoMetrics));
    let registry = WorldRegistry::new(RegistryConfig { max_worlds: 1, max_viewers: 9, budget, storage: None, metrics });
    let service = WorldService::new(ServiceConfig {
        registry: Arc::new(registry),
        receipts: Arc::default(),
        tuning: Tuning::default(),
        rasters: spritecast_protocol::RasterCache::new(0),
        node: None,
        shutdown: CancellationToken::new(),
    });
    service.apply(request(&service, Role::Control), Write::put_world(Box::default(), false)).await.unwrap();
    service
}

fn request(service: &WorldService, role: Role) -> Request {
    Request { caller: Caller { role, name: None }, world: "main".parse().unwrap(), memory: service.request_memory() }
}

/// Spawns an object, and replies with its id.
async fn spawn(service: &WorldService, role: Role, key: Option<(&str, u64)>) -> Result<Reply, ServiceError> {
    let write = Write::object(Op { kind: OpKind::Spawn, patch: spec::Patch::default() });
    let key = key.map(|(key, request_hash)| IdempotencyKey { key: key.into(), request_hash });
    let reply = |id: &str| Reply { status: 1, body: id.into(), ..Reply::default() };
    service.write(request(service, role), write.encoded(move |put| reply(put.value.id())), key).await
}

async fn object_count(service: &WorldService) -> usize {
    service.status(&request(service, Role::View), false).await.unwrap().object_count
}

#[tokio::test]
async fn reads_writes_and_input_each_need_their_role() {
    let service = service(usize::MAX).await;
    let too_low = |needed, actual| Some(ServiceError::Forbidden(RoleTooLow { needed, actual }));
    let [none, view, play] = [Role::None, Role::View, Role::Play].map(|role| request(&service, role));

    assert_eq!(service.status(&none, false).await.err(), too_low(Role::View, Role::None));
    assert_eq!(service.view_source(&none).await.err(), too_low(Role::View, Role::None));
    assert_eq!(service.objects(&view, ObjectQuery::default()).await.err(), too_low(Role::Play, Role::View));
    assert_eq!(service.sprites(&play).await.err(), too_low(Role::Control, Role::Play));
    assert_eq!(spawn(&service, Role::Play, None).await.err(), too_low(Role::Control, Role::Play));
    assert_eq!(object_count(&service).await, 0);

    let source = service.view_source(&view).await.unwrap();
    for (request, refusal) in [(view, too_low(Role::Play, Role::View)), (play, None)] {
        assert_eq!(
            source.join(&request.caller, "v1".parse().unwrap(), false, None).unwrap().send_input(Input::Blur {}).err(),
            refusal
        );
        assert_eq!(service.apply(request, Write::bot_input(None, Input::Blur {})).await.err(), refusal);
    }
}

#[tokio::test]
async fn a_key_applies_its_write_once_and_repeats_the_reply() {
    let service = service(usize::MAX).await;
    let keyed = async |key, request_hash| spawn(&service, Role::Control, Some((key, request_hash))).await;

    let (first, second) = tokio::join!(keyed("a", 1), keyed("a", 1));
    let first = first.unwrap();
    assert_eq!((first.body.as_slice(), first.is_replayed), (&b"_1"[..], false));
    assert_eq!(second, Ok(Reply { is_replayed: true, ..first }));
    assert_eq!(keyed("a", 2).await, Err(ServiceError::KeyReused));
    assert_eq!(keyed("b", 1).await.unwrap().body, b"_2");
    assert_eq!(object_count(&service).await, 2);
}

#[tokio::test]
async fn a_write_past_the_budget_is_refused_and_leaves_nothing_reserved() {
    let service = service(1 << 20).await;
    let put_canvas = async |side: u32| {
        let options: SpriteSpec = spec::parse(json!({ "width": side, "height": side })).unwrap();
        let write = Write::put_sprite("canvas".parse().unwrap(), AssetSource::File(Vec::new()), options);
        service.apply(request(&service, Role::Control), write).await
    };
    assert!(matches!(put_canvas(1_000).await, Err(ServiceError::Memory(_))));
    assert!(service.budget().reserved(Category::Worlds) < 4 * 100 * 100);
    assert_eq!(put_canvas(100).await, Ok(()));
    assert!(service.budget().reserved(Category::Worlds) >= 4 * 100 * 100);
    assert_eq!(service.budget().reserved(Category::Requests), 0);
}

/// Starts far more slow jobs for these worlds than may run at once. None ends before `gate` is unlocked.
async fn occupy(service: &WorldService, gate: &Arc<tokio::sync::RwLock<()>>, worlds: usize, is_read: bool) {
    for job in 0..200 * cores() {
        let (Request { caller, memory, .. }, gate) = (request(service, Role::Control), Arc::clone(gate));
        memory.attribute_to(&caller, format!("busy{}", job % worlds).parse().ok(), is_read);
        let work = move |_: &_| {
            drop(gate.blocking_read());
            Ok::<_, ServiceError>(())
        };
        tokio::spawn(async move { memory.run_blocking(work).await });
    }
    tokio::time::sleep(Duration::from_millis(1)).await;
}

#[tokio::test]
async fn a_worlds_slow_work_goes_on_while_that_of_others_never_ends() {
    let (service, gate) = (service(usize::MAX).await, Arc::new(tokio::sync::RwLock::new(())));
    let _closed = gate.write().await;
    let calm = |is_read| {
        let request = request(&service, Role::Control);
        request.memory.attribute_to(&request.caller, Some(request.world.clone()), is_read);
        request
    };
    let work = async {
        occupy(&service, &gate, 1, true).await;
        occupy(&service, &gate, 1, false).await;
        assert!(service.status(&calm(true), true).await.unwrap().hash.is_some());

        // Readers of so many worlds fill the queue for reads, which no write joins.
        occupy(&service, &gate, 100 * cores(), true).await;
        for key in [None, Some(IdempotencyKey { key: "a".into(), request_hash: 0 })] {
            let batch =
                Write::batch(vec![
                    spec::BatchOp::Object(Op { kind: OpKind::Spawn, patch: spec::Patch::default() });
                    101
                ]);
            service.write(calm(false), batch.encoded(|_| Reply::default()), key).await.unwrap();
        }
        service.apply(calm(false), Write::put_scene(spec::parse(json!({})).unwrap(), true)).await.unwrap();
    };
    timeout(HUNG, work).await.expect("it waits for the other worlds");
}

#[tokio::test]
async fn a_keyed_write_whose_answer_is_lost_is_not_applied_again() {
    let service = service(usize::MAX).await;
    for _ in 0..2 {
        let write = Write::object(Op { kind: OpKind::Spawn, patch: spec::Patch::default() });
        let key = Some(IdempotencyKey { key: "a".into(), request_hash: 0 });
        let reply = service.write(request(&service, Role::Control), write.encoded(|_| panic!("on purpose")), key).await;
        assert_eq!((reply, object_count(&service).await), (Err(ServiceError::AnswerLost), 1));
    }
}

#[tokio::test]
async fn a_world_that_is_stuck_with_a_full_mailbox_is_listed_and_still_takes_a_write() {
    let service = service(usize::MAX).await;
    spawn(&service, Role::Control, None).await.unwrap();
    let world = service.inner.registry.get(&"main".parse().unwrap()).unwrap();
    let ((release, gate), (entered, is_stuck)) = (std::sync::mpsc::channel::<()>(), tokio::sync::oneshot::channel());
    let _stuck = world.force_job(move |_| (entered.send(()), gate.recv()));
    is_stuck.await.unwrap();
    while world.read(|_| ()).now_or_never().is_none() {}
    assert_eq!(world.read(|_| ()).await, Err(ServiceError::MailboxFull));

    let list = timeout(HUNG, service.list_worlds(&Caller::SERVER, &|_| true)).await.unwrap().unwrap();
    assert!(list[0].get().contains(r#""object_count":1,"#));
    assert_eq!(service.world_metrics(&Caller::SERVER).await.unwrap()[0].status.object_count, 1);

    let (written, ()) = tokio::join!(biased; spawn(&service, Role::Control, None), async { drop(release) });
    assert_eq!(written.unwrap().body, b"_2");
}

#[tokio::test]
async fn a_world_runs_on_other_threads_while_it_is_overloaded() {
    let service = service(usize::MAX).await;
    let world = service.inner.registry.get(&"main".parse().unwrap()).unwrap();
    let thread_after = async |time| {
        let job = move |_: &mut _| {
            std::thread::sleep(time);
            std::thread::current().name().unwrap().to_owned()
        };
        world.read(job).await.unwrap()
    };
    let moves = async {
        while thread_after(SLOW_SLICE).await != "overloaded" {}
        while thread_after(Duration::ZERO).await != "world" {}
    };
    timeout(HUNG, moves).await.unwrap();
}

#[tokio::test]
async fn bursts_of_writes_to_an_idle_world_are_all_answered() {
    let service = service(usize::MAX).await;
    // After a burst the world is woken with a delay, which a lone write that follows has to get too.
    let bursts = [20, 20, 1, 1].repeat(50);
    for &count in &bursts {
        let burst = try_join_all((0..count).map(|_| spawn(&service, Role::Control, None)));
        timeout(HUNG, burst).await.expect("the world was not woken").unwrap();
    }
    assert_eq!(object_count(&service).await, bursts.iter().sum::<usize>());
}
