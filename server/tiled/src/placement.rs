//! What a layer passes on to all that is in it. A scene gets no object for a group: each member has the sum.

use serde_json::{Value, json};
use spritecast_protocol::mul;
use spritecast_values::{Coord, Error};

use crate::{
    context::unsupported,
    document::Layer,
    properties::{css_color, parse_color},
};

#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub offset: [f64; 2],
    pub parallax: [f64; 2],
    pub opacity: f64,
    pub visible: bool,
    /// What the innermost layer that says so says of whether its content blocks.
    pub solid: Option<bool>,
    tint: [u8; 4],
    is_additive: bool,
}

impl Placement {
    pub const ROOT: Self = Self {
        offset: [0.0; 2],
        parallax: [1.0; 2],
        opacity: 1.0,
        visible: true,
        solid: None,
        tint: [u8::MAX; 4],
        is_additive: false,
    };

    /// The placement of a layer that lies in this one.
    pub fn of(self, layer: &Layer) -> Result<Self, Error> {
        let is_additive = match layer.mode.as_deref() {
            None | Some("normal") => self.is_additive,
            Some("add") => true,
            Some(other) => {
                return Err(unsupported(format_args!("the blend mode \"{other:.40}\""), "use normal or add"));
            }
        };
        let tint = layer.tintcolor.as_deref().map_or(Ok(Self::ROOT.tint), parse_color)?;
        let parallax = [layer.parallaxx, layer.parallaxy].map(|factor| factor.map_or(1.0, Coord::get));
        Ok(Self {
            offset: [self.offset[0] + layer.offsetx.0, self.offset[1] + layer.offsety.0],
            parallax: [0, 1].map(|axis| self.parallax[axis] * parallax[axis]),
            opacity: self.opacity * layer.opacity.map_or(1.0, |opacity| opacity.0),
            visible: self.visible && layer.visible != Some(false),
            solid: layer.properties.solid().or(self.solid),
            tint: std::array::from_fn(|channel| mul(self.tint[channel], tint[channel])),
            is_additive,
        })
    }

    /// The fields of an object at this point of the layer. `origin` is that of the map's parallax.
    pub fn fields(&self, [x, y]: [f64; 2], origin: [f64; 2]) -> Value {
        let mut fields = json!({ "x": x + self.offset[0], "y": y + self.offset[1], "opacity": self.opacity, "visible": self.visible });
        if self.tint != Self::ROOT.tint {
            fields["tint"] = css_color(self.tint);
        }
        if self.parallax != Self::ROOT.parallax {
            (fields["parallax"], fields["parallax_origin"]) = (json!(self.parallax), json!(origin));
        }
        if self.is_additive {
            fields["blend"] = "add".into();
        }
        fields
    }
}

/// Adds the entries of one JSON object to another.
pub(crate) fn extend(fields: &mut Value, more: Value) {
    if let (Value::Object(fields), Value::Object(more)) = (fields, more) {
        fields.extend(more);
    }
}
