//! Converts what a world has set on a viewer into the stream's control message.

use spritecast_engine::spec::{CameraZoom, Navigation};
use spritecast_protocol::{self as protocol, Control};
use spritecast_runtime::ViewerControl;

pub(super) fn message(ViewerControl { camera, navigation }: &ViewerControl) -> Control {
    Control {
        navigation: match navigation {
            Navigation::Auto => protocol::Navigation::Auto,
            Navigation::Map => protocol::Navigation::Map,
            Navigation::None => protocol::Navigation::None,
        },
        keyboard: camera.keyboard,
        follow: camera.follow.as_ref().map(ToString::to_string),
        view: camera.view.map(|view| view.0),
        zoom: camera.zoom.map(CameraZoom::get),
    }
}
