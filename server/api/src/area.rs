//! Parses what queries and flags say of a view: a rectangle as `x,y,width,height`, a zoom, and a size to fit.

use std::str::FromStr;

#[cfg(test)]
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use spritecast_engine::{
    limits::{COORDINATE, VIEW_SIDE},
    spec::Name,
};
use spritecast_protocol::{self as protocol, Fit, Scale, ScaleError, WorldRect, Zoom, picture_size};
use spritecast_runtime::ViewRequest;

/// Any part of a world. Fractions are rounded outward.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Area(pub WorldRect);

/// The part of a world that a viewer wants to see.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ViewArea(protocol::Area);

/// Pixels of the picture for each pixel of the world.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ZoomFactor(pub Zoom);

/// A size that the picture has to fit into.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FitSize(pub Fit);

/// Puts together what a query or some flags ask for. An error has the name of the parameter at fault, and the message.
pub fn view_request(
    view: Option<ViewArea>,
    follow: Option<Name>,
    zoom: Option<Zoom>,
    fit: Option<Fit>,
) -> Result<ViewRequest, (&'static str, String)> {
    let scale = match (zoom, fit) {
        (Some(_), Some(_)) => return Err(("zoom", "fit chooses the zoom; give only one of the two".into())),
        (None, Some(fit)) => Scale::Fit(fit),
        (zoom, None) => Scale::Zoom(zoom.unwrap_or(Zoom::ONE)),
    };
    let area = view.map_or(protocol::Area::default_for(scale), |view| view.0);
    if let protocol::Area::Rect(rect) = area {
        picture_size(rect, scale).map_err(|error| ("view", error.to_string()))?;
    }
    Ok(ViewRequest { area, follow, scale, ..ViewRequest::default() })
}

fn parse_numbers(text: &str) -> Result<[f64; 4], String> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let Some(&[x, y, width, height]) = numbers.as_deref() else {
        return Err(format!("\"{text:.60}\" is not a rectangle; write x,y,width,height, as in 0,0,800,600"));
    };
    if !(x.abs() <= COORDINATE && y.abs() <= COORDINATE) {
        return Err(format!("its corner is past the limit of a coordinate; stay within ±{COORDINATE}"));
    }
    if !(width >= 0.0 && height >= 0.0) {
        return Err("its width or height is below 0; write x,y,width,height, with x,y the top-left corner".into());
    }
    Ok([x, y, width, height])
}

impl TryFrom<String> for Area {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let [x, y, width, height] = parse_numbers(&text)?;
        let [left, top, right, bottom] =
            [x.floor(), y.floor(), (x + width).ceil(), (y + height).ceil()].map(|edge| edge as i32);
        Ok(Self(WorldRect::from_edges(left, top, right, bottom)))
    }
}

impl FromStr for Area {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl FromStr for ViewArea {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all @ [x, y, width, height] = match text {
            "auto" => return Ok(Self(protocol::Area::Auto)),
            "corner" => return Ok(Self(protocol::Area::Corner)),
            _ => parse_numbers(text)?,
        };
        if width.max(height) > f64::from(VIEW_SIDE) {
            return Err(format!("the size is past the limit of a view, {VIEW_SIDE} a side; ask for a smaller one"));
        }
        if all.iter().any(|number| number.fract() != 0.0) || width.min(height) == 0.0 {
            return Err("a view is whole pixels, and at least one; write it as in 0,0,800,600".into());
        }
        Ok(Self(protocol::Area::Rect(WorldRect::new(x as i32, y as i32, width as u32, height as u32))))
    }
}

impl TryFrom<String> for ViewArea {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for ZoomFactor {
    type Error = ScaleError;

    fn try_from(text: String) -> Result<Self, ScaleError> {
        text.parse().map(Self)
    }
}

impl TryFrom<String> for FitSize {
    type Error = ScaleError;

    fn try_from(text: String) -> Result<Self, ScaleError> {
        text.parse().map(Self)
    }
}

#[cfg(test)]
impl JsonSchema for ZoomFactor {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Zoom".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number", "minimum": Zoom::MIN.get(), "maximum": Zoom::MAX.get(), "examples": [0.5] })
    }
}

#[cfg(test)]
impl JsonSchema for FitSize {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Fit".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "`WIDTHxHEIGHT` in whole pixels: at most 36 million, and 16,384 a side.",
            "type": "string",
            "pattern": "^[1-9][0-9]{0,4}x[1-9][0-9]{0,4}$",
            "examples": ["640x360"],
        })
    }
}

#[cfg(test)]
impl JsonSchema for Area {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Area".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "`x,y,width,height`",
            "type": "string",
            "pattern": r"^(-?[0-9]+(\.[0-9]+)?,){2}[0-9]+(\.[0-9]+)?,[0-9]+(\.[0-9]+)?$",
            "examples": ["100,50,320,200"],
        })
    }
}

#[cfg(test)]
impl JsonSchema for ViewArea {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "View".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "`x,y,width,height` in whole pixels. As drawn, it has at most 36 million, and 16,384 a side. \
                `corner` is the world's top-left corner, at most 1920 by 1080, and `auto` is the whole of a world of at \
                most 4,096 a side, or else that corner.",
            "type": "string",
            "pattern": "^((-?[0-9]{1,10},){2}[1-9][0-9]{0,7},[1-9][0-9]{0,7}|auto|corner)$",
            "examples": ["0,0,800,600"],
        })
    }
}
