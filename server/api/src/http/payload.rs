//! The types that handlers take as a request body. Each is read from an upload.

use std::{any::Any, fmt, marker::PhantomData};

use futures_util::future::BoxFuture;
use serde::{
    Deserialize, Deserializer,
    de::{
        self, DeserializeOwned,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use spritecast_documents::{
    json::{self, Layout, ParseError},
    text,
};
use spritecast_engine::{limits::OBJECTS, spec::Scene};
use spritecast_runtime::{
    AssetSource,
    memory::{Priority, Reserve},
};

use super::{
    app::App,
    problem::Problem,
    upload::{Received, Upload},
};

/// A body up to this size is parsed in place, which is quicker than handing it to another thread.
const SMALL_BODY: usize = 16 * 1024;

pub(super) trait Payload: Sized + Send + 'static {
    fn read(app: &App, upload: Upload) -> impl Future<Output = Result<Self, Problem>> + Send;
}

/// Reads a body within the limit of `--max-body`.
pub(super) fn bytes(app: &App, upload: Upload) -> BoxFuture<'static, Result<Received, Problem>> {
    upload.read(app.limits.body, "a request body; send less at once, or raise --max-body")
}

pub(super) async fn parse<T: DeserializeOwned + Send + 'static>(body: Received, layout: Layout) -> Result<T, Problem> {
    let parsed =
        parse_with(body, layout, |text, layout, reserve| Ok(Box::new(json::parse::<T>(text, layout, reserve)?)));
    Ok(*parsed.await?.downcast().expect("the parser returns this type"))
}

type Parser = fn(&str, Layout, Reserve<'_>) -> Result<Box<dyn Any + Send>, ParseError>;

/// The part of [`parse`] that is the same for all types, and so is compiled only once.
#[inline(never)]
fn parse_with(
    body: Received,
    layout: Layout,
    parser: Parser,
) -> BoxFuture<'static, Result<Box<dyn Any + Send>, Problem>> {
    Box::pin(async move {
        let Received { bytes, memory, .. } = body.into_unicode().await?;
        if bytes.len() <= SMALL_BODY {
            let text = text::decode(&bytes).map_err(ParseError::from)?;
            return Ok(parser(&text, layout, &|more| memory.try_reserve(Priority::Essential, more))?);
        }
        memory
            .run_blocking(move |memory| {
                let text = text::decode(&bytes).map_err(ParseError::from)?;
                Ok(parser(&text, layout, &|more| memory.blocking_reserve_more(Priority::Growth, more))?)
            })
            .await
    })
}

/// For a route that takes no body. A body that is sent anyway is ignored.
impl Payload for () {
    async fn read(_: &App, _: Upload) -> Result<Self, Problem> {
        Ok(())
    }
}

/// One JSON object.
pub(super) struct Fields<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> Payload for Fields<T> {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        parse(bytes(app, upload).await?, Layout::One).await.map(Self)
    }
}

/// One JSON object, or no body for the defaults.
pub(super) struct OrDefault<T>(pub T);

impl<T: DeserializeOwned + Default + Send + 'static> Payload for OrDefault<T> {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        let body = bytes(app, upload).await?;
        Ok(Self(if body.bytes.trim_ascii().is_empty() { T::default() } else { parse(body, Layout::One).await? }))
    }
}

/// The limit on a list's length. A batch may have several operations for each object, so a low `--max-objects` does not
/// lower it.
fn list_layout(app: &App) -> Layout {
    Layout::List(app.limits.objects.max(OBJECTS))
}

/// A list of JSON objects.
impl<T: DeserializeOwned + Send + 'static> Payload for Vec<T> {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        parse(bytes(app, upload).await?, list_layout(app)).await
    }
}

/// One JSON object, or a list of them.
pub(super) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T: DeserializeOwned + Send + 'static> Payload for OneOrMany<T> {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        parse(bytes(app, upload).await?, list_layout(app)).await
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = OneOrMany<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"an object such as {"sprite": "ball"}, or a list of them"#)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(OneOrMany::One)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(OneOrMany::Many)
            }
        }

        from.deserialize_any(Visitor(PhantomData))
    }
}

impl Payload for Scene {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        let bytes = upload.read(app.limits.scene, "a scene; upload its sprites apart, or raise --max-scene").await?;
        parse(bytes, Layout::Scene(app.limits.objects)).await
    }
}

/// An atlas file is JSON too, and so is taken for the description of a sprite.
fn explain_atlas(problem: Problem) -> Problem {
    let is_unknown =
        |key| problem.detail().strip_prefix(key).is_some_and(|rest: &str| rest.starts_with(": unknown field"));
    match ["frames", "textures", "meta"].into_iter().find(|&key| is_unknown(key)) {
        Some(key) => Problem::invalid(format!(
            "{key}: unknown field, as this is an atlas and not a sprite; send it as a sprite's \"atlas\", with its image as \"base64\""
        )),
        None => problem,
    }
}

/// A file as it is, or a JSON object that describes one.
impl<T: DeserializeOwned + Send + 'static> Payload for AssetSource<T> {
    async fn read(app: &App, upload: Upload) -> Result<Self, Problem> {
        let body = bytes(app, upload).await?;
        // JSON starts with a brace, after any byte-order mark and white space in UTF-8 or UTF-16.
        let first = body.bytes.iter().take(SMALL_BODY).find(|byte| !b"\xef\xbb\xbf\xff\xfe\0 \t\r\n".contains(byte));
        if first == Some(&b'{') {
            parse(body, Layout::One).await.map(Self::Spec).map_err(explain_atlas)
        } else if body.bytes.starts_with(b"--") {
            Err(Problem::invalid("the body is a form; send the file alone, as with curl --data-binary @FILE"))
        } else {
            Ok(Self::File(body.bytes))
        }
    }
}
