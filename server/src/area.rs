//! Parses rectangles in the form that queries and flags use: `x,y,width,height`.

use std::{borrow::Cow, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use spritecast_engine::limits::{COORDINATE, VIEW_PIXELS, VIEW_SIDE};
use spritecast_protocol::WorldRect;

/// Any part of a world. Fractions are rounded outward.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Area(pub WorldRect);

/// A part of a world that is small enough to draw.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ViewArea(pub WorldRect);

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

impl FromStr for ViewArea {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all @ [x, y, width, height] = parse_numbers(text)?;
        if width.max(height) > f64::from(VIEW_SIDE) || width * height > VIEW_PIXELS as f64 {
            let limit = format!("{VIEW_PIXELS} pixels and {VIEW_SIDE} a side");
            return Err(format!("the size is past the limit of a view, {limit}; ask for a smaller one"));
        }
        if all.iter().any(|number| number.fract() != 0.0) || width.min(height) == 0.0 {
            return Err("a view is whole pixels, and at least one; write it as in 0,0,800,600".into());
        }
        Ok(Self(WorldRect::new(x as i32, y as i32, width as u32, height as u32)))
    }
}

impl TryFrom<String> for ViewArea {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl JsonSchema for Area {
    fn schema_name() -> Cow<'static, str> {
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

impl JsonSchema for ViewArea {
    fn schema_name() -> Cow<'static, str> {
        "View".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "`x,y,width,height` in whole pixels: at most 36 million, and 16,384 a side.",
            "type": "string",
            "pattern": "^(-?[0-9]{1,10},){2}[1-9][0-9]{0,4},[1-9][0-9]{0,4}$",
            "examples": ["0,0,800,600"],
        })
    }
}
