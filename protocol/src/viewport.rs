//! Draws a display list for a dense screen, on which several pixels count as one.

use std::borrow::Cow;

use crate::display::{DisplayList, Pose};
use crate::geometry::WorldRect;
use crate::zoom::{Camera, Fit, Scale, Zoom, is_picture_size};

/// How a `vector` viewer enlarges the picture that it has asked the server for. The server knows nothing of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    /// Drawn pixels for each pixel that the server counts. It enlarges the fixed screens and `keep_size` groups too.
    pub pixel_ratio: Zoom,
    /// If set, each frame's view is zoomed to fit this many drawn pixels, whatever the scale.
    pub size: Option<Fit>,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { pixel_ratio: Zoom::ONE, size: None }
    }
}

impl Viewport {
    /// The camera that draws a view, for a viewer that has asked for `scale`.
    pub(crate) fn camera(self, scale: Scale, view: WorldRect) -> Camera {
        let asked = scale.camera(view).zoom;
        let zoom = match (self.size, self.enlarged(asked)) {
            (Some(size), _) => Scale::Fit(size).camera(view).zoom,
            (None, zoom) if is_picture_size(zoom.picture_size(view.size())) => zoom,
            (None, _) => asked,
        };
        Camera { zoom, screen_zoom: if matches!(scale, Scale::Fit(_)) { zoom } else { self.pixel_ratio } }
    }

    /// The list with its `keep_size` groups and its ranges of zooms in drawn pixels.
    pub(crate) fn adapted(self, list: &DisplayList) -> Cow<'_, DisplayList> {
        if self.pixel_ratio == Zoom::ONE || !list.depends_on_pixel_size() {
            return Cow::Borrowed(list);
        }
        let mut adapted = list.clone();
        for pose in &mut adapted.poses {
            pose.zooms = pose.zooms.map(|zoom| if zoom == Zoom::MIN { zoom } else { self.enlarged(zoom) });
            if pose.keep_size {
                let most = i64::from(i32::MAX);
                pose.size = pose.size.map(|scale| self.pixel_ratio.apply(scale).clamp(-most, most) as i32);
            }
        }
        Cow::Owned(adapted)
    }

    fn enlarged(self, zoom: Zoom) -> Zoom {
        Zoom::clamped(zoom.get() * self.pixel_ratio.get())
    }
}

impl DisplayList {
    /// Whether anything in the list keeps its size, or shows only at some zooms.
    pub fn depends_on_pixel_size(&self) -> bool {
        self.poses.iter().any(|pose| pose.keep_size || pose.zooms != Pose::DEFAULT.zooms)
    }
}
