//! Drives the service with no transport at all.

use std::sync::Arc;

use serde_json::json;
use spritecast_engine::{
    ObjectQuery, Tuning,
    spec::{self, Input, Op, OpKind, SpriteSpec},
};
use tokio_util::sync::CancellationToken;

use super::{AssetSource, IdempotencyKey, Reply, Request, ServiceConfig, WorldService, Write};
use crate::{
    caller::{Caller, Role, RoleTooLow},
    error::ServiceError,
    memory::{Category, MemoryBudget},
    metrics::NoMetrics,
    registry::{RegistryConfig, WorldRegistry},
};

/// A service with one empty world.
async fn service(memory_limit: usize) -> WorldService {
    let (budget, metrics) = (MemoryBudget::new(memory_limit), Arc::new(NoMetrics));
    let registry = WorldRegistry::new(RegistryConfig { max_worlds: 1, max_viewers: 9, budget, storage: None, metrics });
    let service = WorldService::new(ServiceConfig {
        registry: Arc::new(registry),
        receipts: Arc::default(),
        tuning: Tuning::default(),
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
    service.write(request(service, role), write, key, move |put| reply(put.value.id())).await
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
        assert_eq!(source.join(&request.caller, None).unwrap().send_input(Input::Blur {}).err(), refusal);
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
