//! The route that opens a world's stream, as a WebSocket.

use axum::{
    body::Body,
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use hyper::upgrade::OnUpgrade;
use serde::Deserialize;
use spritecast_engine::spec::{Name, Whole};
use spritecast_protocol::{Area, Codec, Scale, Zoom, picture_size};

use crate::{
    area::{FitSize, ViewArea, ZoomFactor},
    http::{answer::Answer, call::Call, problem::Problem, query::view_request},
    stream::{Connection, Encoding, Identity},
};
use spritecast_runtime::{ServiceError, memory::OutgoingBytes};
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct StreamQuery {
    /// `x,y,width,height`. Default the world's top-left corner, at most 1920 by 1080, or with `fit` the whole world.
    view: Option<ViewArea>,
    /// The codecs that the viewer knows, best first, as in `vector,sprites,pixels`. `auto` is `sprites`. Default `pixels`.
    codec: Option<String>,
    /// Keeps this object in the middle of the view.
    follow: Option<Name>,
    /// Pixels of the picture for each pixel of the world. Fixed screens are not zoomed. Default 1.
    zoom: Option<ZoomFactor>,
    /// Takes the largest zoom at which the view fits this size, and scales fixed screens with it.
    fit: Option<FitSize>,
    /// The most frames a second. Default one for each tick.
    fps: Option<Whole<1, 240>>,
    /// What the viewer calls itself, unless its token says.
    name: Option<Name>,
    /// `new`, or the secret from an earlier hello, which brings the viewer's id back within a minute of its leaving.
    /// With either, the stream also has control messages.
    session: Option<String>,
    /// The stream also lists the world's sounds, and carries its cues.
    #[serde(default)]
    sound: bool,
}

/// A 101.
pub(super) struct Switched(Response);

impl Answer for Switched {
    fn into_response(self, _: &OutgoingBytes) -> Response {
        self.0
    }
}

pub(super) async fn open(mut call: Call, query: StreamQuery, (): ()) -> Result<Switched, Problem> {
    let codec =
        Codec::negotiate(query.codec.as_deref()).map_err(|error| Problem::invalid(format!("?codec: {error}")))?;
    let encoding = Encoding { codec, fps: query.fps.map(Whole::get) };
    let (request, view_request) = (call.request()?, view_request(query.view, query.follow, query.zoom, query.fit)?);
    let source = call.service().view_source(&request).await?;
    let response = accept_websocket(&call.head.headers)?;
    let upgrade = call.head.extensions.remove::<OnUpgrade>();
    let upgrade = upgrade.ok_or_else(|| Problem::malformed("a WebSocket needs HTTP/1.1; let any proxy speak that"))?;
    // Only an enlarged view that follows the world's size can still be too large.
    if matches!(view_request.scale, Scale::Zoom(zoom) if zoom > Zoom::ONE)
        && !matches!(view_request.area, Area::Rect(_))
    {
        let view = view_request.area.resolve(source.world_size().await?);
        picture_size(view, view_request.scale).map_err(|error| Problem::invalid(format!("?zoom: {error}")))?;
    }
    let revoked = call.app.access.revoked(&call.grant, &request.world);
    let admit = |identity: &Identity| {
        let (source, view_request, name) = (source.clone(), view_request.clone(), query.name.clone());
        Connection::open(&call.app.streams, source, encoding, view_request, identity.clone(), name, &request.caller)
    };
    let mut session = query.session.as_deref();
    let connection = loop {
        let identity = Identity::new(&request.world, session)?;
        let mut admitted = admit(&identity);
        if matches!(admitted, Err(ServiceError::Memory(_))) {
            call.service().drop_caches().await;
            admitted = admit(&identity);
        }
        match admitted?.accepted().await? {
            Some(connection) => break connection,
            None => session = Some("new"),
        }
    };
    if query.sound {
        connection.enable_sound();
    }
    tokio::spawn(Box::new(connection).serve(upgrade, Box::pin(revoked)));
    Ok(Switched(response))
}

/// The answer that turns a request into a WebSocket.
fn accept_websocket(headers: &HeaderMap) -> Result<Response, Problem> {
    let has = |name: HeaderName, word: &str| {
        let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        values.flat_map(|value| value.split(',')).any(|part| part.trim().eq_ignore_ascii_case(word))
    };
    let is_upgrade = has(header::CONNECTION, "upgrade") && has(header::UPGRADE, "websocket");
    let key = headers.get(header::SEC_WEBSOCKET_KEY).filter(|_| is_upgrade && has(header::SEC_WEBSOCKET_VERSION, "13"));
    let key = key.ok_or_else(|| {
        Problem::malformed(
            "this route is a WebSocket of version 13; open it with spritecast-client or a WebSocket library, \
             and let any proxy pass on the headers Upgrade and Connection",
        )
    })?;
    let upgrade = [(header::CONNECTION, "upgrade"), (header::UPGRADE, "websocket")];
    let upgrade = upgrade.map(|(name, value)| (name, HeaderValue::from_static(value)));
    let proof = [(header::SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()))];
    Ok((StatusCode::SWITCHING_PROTOCOLS, upgrade, proof, Body::empty()).into_response())
}
