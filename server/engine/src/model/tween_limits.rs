//! What a tween is going to do to an object's look, so that a write can be refused before the tween gets there.

use std::sync::Arc;

use spritecast_graphics::{ArcShape, Look, Shape};
use spritecast_values::{Color, Coord, Error, Length, Pair};

use super::{LookValues, Record, TweenTarget};

impl LookValues {
    /// What a step toward `target` starts from. A paint that is not set starts from what shows without it.
    pub fn of(record: &Record, target: &TweenTarget) -> Self {
        let (style, is_trail) = (&record.style, record.extra.trail.is_some());
        let [fill, stroke] = match record.shape().filter(|_| !is_trail) {
            None if !is_trail => [None; 2],
            Some(Shape::Line(_)) | None => [style.shape_paints(None)[1]; 2],
            shape => style.shape_paints(shape),
        };
        let shown = [style.fill.as_ref().or(fill), style.stroke.as_ref().or(stroke), Some(&style.color)];
        let start = |index: usize| shown[index].cloned().unwrap_or(Color::TRANSPARENT.into());
        Self {
            size: record.shape_size().unwrap_or_default().map(Length),
            arc: record.shape().and_then(Shape::arc).map(|arc| [arc.from, arc.to]).unwrap_or_default(),
            tint: target.tint.map(|_| record.pose.tint),
            paints: [0, 1, 2].map(|index| target.paints()[index].map(|_| start(index))),
        }
    }
}

impl Record {
    /// The largest scale along each axis that the object's tween has yet to reach, if it changes the scale.
    pub fn largest_tween_scale(&self) -> Option<Pair> {
        let scales = self.remaining_tween_steps().iter().filter_map(|step| step.to.scale);
        scales.reduce(|a, b| Pair([0, 1].map(|axis| a.0[axis].abs().max(b.0[axis].abs()))))
    }

    /// The object at the largest scale and size that its tween has yet to reach, and with any stroke that it adds, if
    /// that differs. Fails if the tween has a target that the look lacks.
    pub fn at_largest_tween_size(&self) -> Result<Option<Self>, Error> {
        let (scale, shape) = (self.largest_tween_scale(), self.largest_tween_shape()?);
        let stroke = self.remaining_tween_steps().iter().find_map(|step| step.to.stroke.clone());
        let stroke = stroke.filter(|_| self.style.stroke.is_none());
        if scale.is_none() && shape.is_none() && stroke.is_none() {
            return Ok(None);
        }
        let mut largest = self.clone();
        largest.pose.scale = scale.unwrap_or(self.pose.scale);
        largest.look = shape.map(|shape| Look::Shape(Arc::new(shape))).or(largest.look);
        if stroke.is_some() {
            largest.style.stroke = stroke;
        }
        Ok(Some(largest))
    }

    fn largest_tween_shape(&self) -> Result<Option<Shape>, Error> {
        let (mut largest, mut circle) = (None, None);
        for step in self.remaining_tween_steps() {
            if let Some(name) = step.to.to.map(|_| "to").or(step.to.from.map(|_| "from")) {
                let arc = self.shape().and_then(Shape::arc);
                let arc =
                    arc.ok_or_else(|| Error::invalid("only an arc has this; tween its angle instead").at(name))?;
                circle = Some(Shape::Arc(ArcShape { from: Coord(0.0), to: Coord(360.0), ..arc }));
            }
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
        Ok(largest.zip(self.shape()).map(|(size, shape)| shape.resized(size)).or(circle))
    }
}
