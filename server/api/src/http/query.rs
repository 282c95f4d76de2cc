//! Reads a query string into a type: numbers, flags, and lists with commas.

use std::borrow::Cow;

use serde::{
    Deserialize, Deserializer,
    de::{
        self, DeserializeOwned, IntoDeserializer, Unexpected, Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
};
use spritecast_engine::spec::Name;
use spritecast_runtime::ViewRequest;

use super::problem::Problem;
use crate::area::{self, FitSize, ViewArea, ZoomFactor};

/// For a route that takes no query.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct NoQuery {}

/// The names and values of a query, with the token set apart.
pub(super) struct Query<'a> {
    pub token: Option<Cow<'a, str>>,
    pairs: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Query<'a> {
    pub fn new(text: Option<&'a str>) -> Self {
        let mut pairs: Vec<_> = form_urlencoded::parse(text.unwrap_or_default().as_bytes()).collect();
        let token = pairs.extract_if(.., |(name, _)| name == "token").last().map(|(_, secret)| secret);
        Self { token, pairs }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let entries = MapDeserializer::<_, Error>::new(self.pairs.iter().map(|(name, value)| (&**name, Text(value))));
        spritecast_engine::spec::parse(entries).map_err(|error| {
            let message =
                error.message().replace("unknown field", "unknown query name").replace("this field", "this name");
            Problem::invalid(format!("?{}: {message}", error.place()))
        })
    }
}

/// The text of one value, which is parsed as the type that its field asks for.
#[derive(Clone, Copy)]
struct Text<'a>(&'a str);

impl Text<'_> {
    fn number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.trim();
        if let Ok(number) = text.parse() {
            visitor.visit_u64(number)
        } else if let Ok(number) = text.parse() {
            visitor.visit_i64(number)
        } else if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
            visitor.visit_f64(number)
        } else {
            Err(de::Error::invalid_type(Unexpected::Str(self.0), &visitor))
        }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Text<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.number(visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for Text<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.to_ascii_lowercase().as_str() {
            "true" | "1" | "" => visitor.visit_bool(true),
            "false" | "0" => visitor.visit_bool(false),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        SeqDeserializer::new(self.0.split(',').map(Text)).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        match self.0.split(',').count() {
            count if count == length => self.deserialize_seq(visitor),
            _ => Err(de::Error::custom(format_args!(
                "{:?} does not fit here; use {length} values with commas between",
                self.0
            ))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.trim().into_deserializer())
    }

    numbers!(deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64);

    serde::forward_to_deserialize_any! {
        i8 i16 f32 char str string bytes byte_buf unit unit_struct tuple_struct map struct identifier ignored_any
    }
}

/// The view that the parameters `view`, `follow`, `zoom` and `fit` ask for.
pub(super) fn view_request(
    view: Option<ViewArea>,
    follow: Option<Name>,
    zoom: Option<ZoomFactor>,
    fit: Option<FitSize>,
) -> Result<ViewRequest, Problem> {
    area::view_request(view, follow, zoom.map(|zoom| zoom.0), fit.map(|fit| fit.0))
        .map_err(|(name, message)| Problem::invalid(format!("?{name}: {message}")))
}
