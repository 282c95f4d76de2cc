//! Asks the server for the view and the scale that suit the window, the user's gestures, and what the world has set.

use spritecast_protocol::{Navigation, Scale, WorldRect, Zoom, picture_size};

use super::{
    map::{MapMove, MapPosition},
    sizing::{Sizing, fit_into},
};
use crate::{Error, client::Client, options::Options};

pub(super) struct Camera {
    /// `None` if the picture does not follow the size of a window.
    sizing: Option<Sizing>,
    /// The window's size, once it is open.
    pub window_size: Option<[usize; 2]>,
    /// Whether the user has moved the view. If so, a reconnection asks for the current view, and not the initial one.
    has_moved: bool,
    /// Whether the user has ended the following that the options ask for.
    has_stopped_following: bool,
    /// Present while the view takes the window's proportions, which it does on a map, and at a zoom that the world has set.
    filled: Option<Filled>,
}

/// What a view that fills the window was chosen for.
#[derive(Clone, Copy)]
struct Filled {
    window_size: [usize; 2],
    world_size: [u32; 2],
    set_zoom: Option<Zoom>,
    /// The view to go back to.
    plain_view: WorldRect,
}

impl Camera {
    pub fn new(sizing: Option<Sizing>) -> Self {
        Self { sizing, window_size: None, has_moved: false, has_stopped_following: false, filled: None }
    }

    /// The options for the next connection.
    pub fn apply(&self, options: Options) -> Options {
        match self.sizing {
            Some(sizing) => sizing.apply(options, self.window_size),
            None => options,
        }
    }

    /// Makes `options` ask for what the user has chosen on a connection that has been lost.
    pub fn remember(&mut self, client: &Client, options: &mut Options) {
        self.filled = None;
        if self.has_moved {
            *options = options.clone().view(client.view());
            options.scale = if self.sizing.is_none() { client.scale.map(Ok) } else { options.scale.take() };
        }
        options.follow.take_if(|_| self.has_stopped_following);
    }

    pub fn is_following(&self, client: &Client, options: &Options) -> bool {
        let control = client.control();
        control.view.is_none() && (control.follow.is_some() || options.follow.is_some() && !self.has_stopped_following)
    }

    pub async fn scroll(&mut self, client: &mut Client, view: WorldRect) -> Result<(), Error> {
        (self.has_moved, self.has_stopped_following) = (true, true);
        client.set_view(view).await
    }

    pub async fn move_map(&mut self, client: &mut Client, gesture: MapMove) -> Result<(), Error> {
        let MapMove { view, room, keeps_following } = gesture;
        // The zoom of `--zoom` no longer suits the view.
        self.sizing = self.sizing.map(|_| Sizing::Auto);
        self.has_moved = true;
        self.has_stopped_following |= !keeps_following;
        if let Some(scale) = client.scale.filter(|_| keeps_following && client.control().zoom.is_some()) {
            // Only a gesture ends the zoom that the world has set, but one with a view would end the following too.
            client.set_scale(scale, None, true).await?;
        }
        fill(client, view, room, !keeps_following).await
    }

    /// Makes the picture fill the window, if the server can zoom. `view` is that of the last picture.
    pub async fn adapt(&mut self, client: &mut Client, view: WorldRect) -> Result<(), Error> {
        let (Some(sizing), Some(window_size), Some(scale)) = (self.sizing, self.window_size, client.scale) else {
            return Ok(());
        };
        let (control, world_size) = (client.control(), client.world_size());
        if control.navigation != Navigation::Map && control.zoom.is_none() {
            let plain_view = self.filled.take().map(|filled| filled.plain_view);
            let view = plain_view.unwrap_or(view);
            let wanted = sizing.scale_for(window_size, view);
            client.room = None;
            if (plain_view.is_some() || scale.camera(view) != wanted.camera(view)) && picture_size(view, wanted).is_ok()
            {
                client.set_scale(wanted, plain_view, false).await?;
            }
            return Ok(());
        }
        let plain_view = self.filled.map_or(view, |filled| filled.plain_view);
        let before = self.filled.replace(Filled { window_size, world_size, set_zoom: control.zoom, plain_view });
        let mut position = MapPosition::of(view, before.map_or(window_size, |before| before.window_size));
        position.zoom = control.zoom.map_or(position.zoom, Zoom::get);
        let is_current = before.is_some_and(|before| {
            (before.window_size, before.world_size) == (window_size, world_size)
                && (control.zoom.is_none() || control.zoom == before.set_zoom)
        });
        match control.view {
            // The window scales a picture whose view and zoom are both set.
            Some(_) if control.zoom.is_some() => client.room = None,
            Some(set) if client.room.is_none() || scale != zoom_to_fill(set, window_size) => {
                fill(client, set, window_size, false).await?;
            }
            None if !is_current => {
                fill(client, position.held_inside(world_size, window_size, None).view(window_size), window_size, false)
                    .await?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// The scale at which a view fills the room while fixed screens stay unzoomed.
fn zoom_to_fill(view: WorldRect, room: [usize; 2]) -> Scale {
    Scale::Zoom(fit_into(room).camera(view).zoom)
}

async fn fill(client: &mut Client, view: WorldRect, room: [usize; 2], is_gesture: bool) -> Result<(), Error> {
    let scale = zoom_to_fill(view, room);
    if picture_size(view, scale).is_err() {
        return Ok(());
    }
    client.room = if let Scale::Fit(fit) = fit_into(room) { Some(fit) } else { None };
    client.set_scale(scale, Some(view), is_gesture).await
}
