//! Conditional requests (RFC 9110, section 13): `If-Match`, `If-None-Match` and `ETag`.
//!
//! Nothing has a date of modification, so the conditions on dates are ignored, as the RFC asks.

use axum::{
    body::Body,
    http::{HeaderMap, HeaderName, Method, StatusCode, header, request::Parts},
    response::Response,
};
use spritecast_engine::spec::Name;
use spritecast_runtime::{Conditions, Precondition, Presence, Resource, ServiceError, Unmet, Version, Versions};

use super::problem::Problem;

/// The value of an `ETag` header.
pub(super) fn entity_tag(version: Version) -> String {
    String::from_utf8([&b"\""[..], &version.digits(), b"\""].concat()).expect("the digits are ASCII")
}

fn parse_entity_tag(tag: &str) -> Option<Version> {
    Version::parse(tag.strip_prefix('"')?.strip_suffix('"')?)
}

/// The conditions of a request, if it has any.
pub(super) fn conditions(headers: &HeaderMap) -> Option<Conditions> {
    let one_of = versions(headers, header::IF_MATCH, |tag| tag);
    // This comparison is the weak one. A proxy that compresses an answer marks its tag as weak.
    let none_of = versions(headers, header::IF_NONE_MATCH, |tag| tag.strip_prefix("W/").unwrap_or(tag));
    (one_of.is_some() || none_of.is_some()).then_some(Conditions { one_of, none_of })
}

/// The versions that a header lists. A tag that this server cannot have made matches nothing, and is left out.
fn versions(headers: &HeaderMap, name: HeaderName, normalise: fn(&str) -> &str) -> Option<Versions> {
    let lines = headers.get_all(name);
    lines.iter().next()?;
    let lines: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
    let tags = lines.iter().flat_map(|line| line.split(',')).map(|tag| normalise(tag.trim()));
    match &lines[..] {
        [only] if only.trim() == "*" => Some(Versions::Any),
        _ => Some(Versions::Listed(tags.filter_map(parse_entity_tag).collect())),
    }
}

/// The precondition of a write. `member` is the id or the name in its path. Without one, the write is about the world.
pub(super) fn of_write(head: &Parts, member: impl FnOnce() -> Option<Name>) -> Option<Precondition> {
    let conditions = conditions(&head.headers)?;
    let collection = head.uri.path().trim_start_matches("/v1/worlds/").split('/').nth(1);
    let resource = match collection.zip(member()) {
        Some(("objects", id)) => Resource::Object(id),
        Some(("sprites", name)) => Resource::Sprite(name),
        Some(("fonts", name)) => Resource::Font(name),
        Some(("sounds", name)) => Resource::Sound(name),
        Some(("screens", name)) => Resource::Screen(name),
        Some(("scripts", name)) => Resource::Script(name),
        Some(("viewers", id)) => Resource::Viewer(id),
        _ => Resource::World,
    };
    Some(Precondition { resource, conditions, creates: head.method == Method::PUT })
}

/// Turns the successful answer to a read into a 304 or a 412, if the conditions say so.
pub(super) fn check_read(conditions: &Conditions, mut response: Response) -> Result<Response, Problem> {
    if !response.status().is_success() {
        return Ok(response);
    }
    let version = response.headers().get(header::ETAG).and_then(|tag| parse_entity_tag(tag.to_str().ok()?));
    match conditions.check(Presence::Present(version)) {
        Ok(()) => Ok(response),
        Err(Unmet::Excluded) => {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            response.headers_mut().remove(header::CONTENT_TYPE);
            Ok(response.map(|_| Body::empty()))
        }
        Err(unmet) => Err(ServiceError::from(unmet).into()),
    }
}
