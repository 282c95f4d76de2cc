//! Decides the size at which the window opens, and the view and the scale that fill a window with real pixels.

use spritecast_protocol::{Area, DEFAULT_VIEW, Fit, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE, Scale, WorldRect};

use super::{flags::WindowFlags, layout::MAX_WINDOW_SIDE};
use crate::options::Options;

/// The window of a large world opens within this size, which leaves room for a title bar on a screen of 1920x1080.
const LARGE_WORLD_WINDOW: [usize; 2] = [1600, 900];

/// What the user has asked of the window's size.
#[derive(Clone, Copy, Debug)]
pub(super) enum Sizing {
    /// The view's size, or less for a large world.
    Auto,
    /// A multiple of the view's size.
    Times(f64),
    Exactly([usize; 2]),
    /// The size of the picture at a zoom, or at a size to fit.
    Picture(Scale),
}

impl Sizing {
    pub fn new(flags: &WindowFlags, options: &Options) -> Self {
        match (flags.size, flags.scale, &options.scale) {
            (Some(size), ..) => Self::Exactly(size),
            (_, Some(factor), _) => Self::Times(factor),
            (.., Some(Ok(scale))) => Self::Picture(*scale),
            _ if options.area.is_some() => Self::Times(1.0),
            _ => Self::Auto,
        }
    }

    pub fn opening_size(self, view: WorldRect) -> [usize; 2] {
        let at = |scale: Scale| scale.camera(view).zoom.picture_size(view.size());
        let size = match self {
            Self::Auto if view.width() <= DEFAULT_VIEW[0] && view.height() <= DEFAULT_VIEW[1] => view.size(),
            Self::Auto => at(fit_into(LARGE_WORLD_WINDOW)),
            Self::Times(factor) => view.size().map(|side| (f64::from(side) * factor).round() as u32),
            Self::Exactly(size) => return size,
            Self::Picture(scale) => at(scale),
        };
        size.map(|side| (side as usize).clamp(1, MAX_WINDOW_SIDE))
    }

    /// The scale at which `view` fills a window. After `--zoom`, fixed screens stay unzoomed at every size.
    pub fn scale_for(self, window: [usize; 2], view: WorldRect) -> Scale {
        match self {
            Self::Picture(scale) if window == self.opening_size(view) => scale,
            Self::Picture(Scale::Zoom(_)) => Scale::Zoom(fit_into(window).camera(view).zoom),
            _ => fit_into(window),
        }
    }

    /// The options with which to connect for a window, which has the size `window` if it is open. They always name a
    /// scale, so that a server which cannot zoom says so at once.
    pub fn apply(self, mut options: Options, window: Option<[usize; 2]>) -> Options {
        options.area = options.area.or(Some(match self {
            Self::Picture(Scale::Fit(_)) => Area::World,
            Self::Times(_) => Area::Corner,
            _ if options.follow.is_some() => Area::Corner,
            _ => Area::Auto,
        }));
        options.scale = Some(Ok(match (self, window) {
            (Self::Picture(scale @ Scale::Zoom(_)), _) | (Self::Picture(scale), None) => scale,
            (_, Some(size)) | (Self::Exactly(size), None) => fit_into(size),
            (Self::Auto | Self::Times(_), None) => Scale::default(),
        }));
        options
    }
}

/// The scale that fits a window. A window that is larger than any picture may be gets a smaller picture to enlarge.
pub(super) fn fit_into(window: [usize; 2]) -> Scale {
    let [width, height] = window.map(|side| side.clamp(1, MAX_PICTURE_SIDE as usize) as u32);
    let divisor = (f64::from(width) * f64::from(height) / MAX_PICTURE_PIXELS as f64).sqrt().ceil() as u32;
    Fit::new(width / divisor, height / divisor).map_or(Scale::default(), Scale::Fit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_of_any_size_has_a_scale() {
        for (window, fit) in [([0, 0], "1x1"), ([7680, 4320], "7680x4320"), ([16_384, 20_000], "5461x5461")] {
            assert_eq!(fit_into(window), Scale::Fit(fit.parse().unwrap()));
        }
    }
}
