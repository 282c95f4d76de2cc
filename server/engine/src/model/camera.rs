//! The fields that a program or a script sets on a viewer: what it looks at, and whether it has a keyboard.

use serde::{Deserialize, Serialize};
use spritecast_protocol::{Scale, WorldRect, Zoom, picture_size};
use spritecast_values::{Coord, Error, Name, schema};

use super::{
    Viewer,
    limits::VIEW_SIDE,
    partial::{assign, nullable},
};

/// What has been set on a viewer. A field that is `null` is left to the viewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ViewerCamera {
    /// The object to keep in the middle of the view.
    pub follow: Option<Name>,
    /// The part of the world to show. With `follow` only its size counts.
    pub view: Option<CameraView>,
    /// Pixels of the picture for each pixel of the world.
    pub zoom: Option<CameraZoom>,
    /// A view that follows an object stays inside the world.
    pub clamp: bool,
    /// A phone shows its keyboard.
    pub keyboard: bool,
}

impl Default for ViewerCamera {
    fn default() -> Self {
        Self { follow: None, view: None, zoom: None, clamp: true, keyboard: false }
    }
}

/// The fields of a viewer to change. `null` restores a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a viewer's fields, such as {"follow": "ship"}"#)]
#[cfg_attr(feature = "schema", schemars(extend("examples" = [{"follow": "ship", "zoom": 2}])))]
pub struct ViewerPatch {
    /// The object to keep in the middle of the view. It need not exist yet.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    follow: Option<Option<Name>>,
    /// The part of the world to show. With `follow` only its size counts.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    view: Option<Option<CameraView>>,
    /// Pixels of the picture for each pixel of the world.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    zoom: Option<Option<CameraZoom>>,
    /// A view that follows an object stays inside the world. Default true.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    clamp: Option<Option<bool>>,
    /// A phone shows its keyboard.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    keyboard: Option<Option<bool>>,
}

impl ViewerPatch {
    /// A patch that gives the place of the view, its zoom, or both back to the viewer.
    pub fn release(place: bool, zoom: bool) -> Self {
        Self {
            follow: place.then_some(None),
            view: place.then_some(None),
            zoom: zoom.then_some(None),
            ..Self::default()
        }
    }

    /// The camera with these fields. A `view` that would be too large a picture at the `zoom` is refused.
    pub fn applied_to(self, mut camera: ViewerCamera) -> Result<ViewerCamera, Error> {
        let (default, place) = (ViewerCamera::default(), if self.zoom.is_some() { "zoom" } else { "view" });
        assign(&mut camera.follow, self.follow.map(Some), None);
        assign(&mut camera.view, self.view.map(Some), None);
        assign(&mut camera.zoom, self.zoom.map(Some), None);
        assign(&mut camera.clamp, self.clamp, default.clamp);
        assign(&mut camera.keyboard, self.keyboard, default.keyboard);
        if let (Some(view), Some(zoom)) = (camera.view, camera.zoom) {
            picture_size(view.0, Scale::Zoom(zoom.get())).map_err(|error| Error::limit(error.to_string()).at(place))?;
        }
        Ok(camera)
    }
}

/// A rectangle of the world, in whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[Coord; 4]", into = "[Coord; 4]")]
pub struct CameraView(pub WorldRect);

impl TryFrom<[Coord; 4]> for CameraView {
    type Error = String;

    fn try_from(numbers: [Coord; 4]) -> Result<Self, String> {
        let [x, y, width, height] = numbers.map(|number| number.0.round());
        if width.min(height) < 1.0 || width.max(height) > f64::from(VIEW_SIDE) {
            return Err(format!("a view is 1 to {VIEW_SIDE} pixels a side; write it as in [0, 0, 800, 600]"));
        }
        let rect = WorldRect::new(x as i32, y as i32, width as u32, height as u32);
        picture_size(rect, Scale::Zoom(Zoom::MIN)).map(|_| Self(rect)).map_err(|error| error.to_string())
    }
}

impl From<CameraView> for [Coord; 4] {
    fn from(CameraView(rect): CameraView) -> Self {
        [rect.x().into(), rect.y().into(), rect.width().into(), rect.height().into()].map(Coord)
    }
}

schema!(CameraView, "CameraView", |_| {
    "description": "x, y, width and height in the world, which are rounded to whole pixels.",
    "type": "array", "items": { "type": "number" }, "minItems": 4, "maxItems": 4,
});

/// A zoom from 1/1024 to 64, as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Coord")]
pub struct CameraZoom(Coord);

impl CameraZoom {
    /// The zoom that pictures are drawn at.
    pub fn get(self) -> Zoom {
        Zoom::clamped(self.0.0)
    }
}

impl TryFrom<Coord> for CameraZoom {
    type Error = String;

    fn try_from(factor: Coord) -> Result<Self, String> {
        Zoom::new(factor.0).map(|_| Self(factor)).map_err(|error| error.to_string())
    }
}

schema!(CameraZoom, "CameraZoom", |_| { "type": "number", "minimum": Zoom::MIN.get(), "maximum": Zoom::MAX.get() });

/// Somebody who is in a world.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Guest"))]
pub struct ViewerDetails {
    /// Who it is.
    #[serde(flatten)]
    pub viewer: Viewer,
    /// It has no stream, and is here because it sent input over HTTP in the last five minutes.
    pub bot: bool,
    /// What has been set on it.
    #[serde(flatten)]
    pub camera: ViewerCamera,
}

/// What a viewer's gestures do to its view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Navigation {
    /// The main button and one finger are input. Other gestures scroll and zoom.
    #[default]
    Auto,
    /// A drag pans, the wheel and a pinch zoom, and a click is input.
    Map,
    /// No gesture moves the view, and every finger is input.
    None,
}
