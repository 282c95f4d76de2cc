//! What a tween is going to do to an object's look, so that a write can be refused before the tween gets there.

use std::sync::Arc;

use spritecast_graphics::{Look, Shape};
use spritecast_values::{Error, Length, Pair};

use super::{LookValues, Record};

impl LookValues {
    pub fn of(record: &Record) -> Self {
        Self { size: record.shape_size().unwrap_or_default().map(Length) }
    }
}

impl Record {
    /// The largest scale along each axis that the object's tween has yet to reach, if it changes the scale.
    pub fn largest_tween_scale(&self) -> Option<Pair> {
        let scales = self.remaining_tween_steps().iter().filter_map(|step| step.to.scale);
        scales.reduce(|a, b| Pair([0, 1].map(|axis| a.0[axis].abs().max(b.0[axis].abs()))))
    }

    /// The object at the largest scale and size that its tween has yet to reach, if it changes either. Fails if the
    /// tween has a target that the look lacks.
    pub fn at_largest_tween_size(&self) -> Result<Option<Self>, Error> {
        let (scale, shape) = (self.largest_tween_scale(), self.largest_tween_shape()?);
        if scale.is_none() && shape.is_none() {
            return Ok(None);
        }
        let mut largest = self.clone();
        largest.pose.scale = scale.unwrap_or(self.pose.scale);
        largest.look = shape.map(|shape| Look::Shape(Arc::new(shape))).or(largest.look);
        Ok(Some(largest))
    }

    fn largest_tween_shape(&self) -> Result<Option<Shape>, Error> {
        let mut largest = None;
        for step in self.remaining_tween_steps() {
            for (axis, name, target) in [(0, "width", step.to.width), (1, "height", step.to.height)] {
                let Some(Length(target)) = target else { continue };
                let Some(size) = self.shape_size() else {
                    return Err(Error::invalid("only a rect or an ellipse has this; tween its scale instead").at(name));
                };
                if self.fitted_sides()[axis] {
                    return Err(Error::invalid(r#"this side of the rect is "fit"; give it a number first"#).at(name));
                }
                let side = &mut largest.get_or_insert(size)[axis];
                *side = side.max(target);
            }
        }
        Ok(largest.zip(self.shape()).map(|(size, shape)| shape.resized(size)))
    }
}
