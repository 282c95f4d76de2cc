//! The viewer's end of a stream, which turns messages into pictures.

use std::sync::Arc;

use super::layer::LayerDecoder;
use super::parts::Parts;
use super::picture::redraw;
use crate::blit_list::BlitList;
use crate::codecs::pixels;
use crate::codecs::sprites::SpritesDecoder;
use crate::codecs::vector::VectorDecoder;
use crate::display::DisplayList;
use crate::framing::picture_size;
use crate::geometry::{ViewRect, WorldRect};
use crate::pixmap::Pixmap;
use crate::raster::{DrawError, Rasterizer};
use crate::slots::SlotStore;
use crate::viewport::Viewport;
use crate::wire::control::Control;
use crate::wire::error::{DecodeError, ensure};
use crate::wire::hello::{Codec, Hello};
use crate::wire::message::{Heartbeat, ZoomedView, tag};
use crate::wire::reader::Reader;
use crate::wire::viewer::ViewerMessage;
use crate::zoom::{Camera, Scale};

/// The effect of one message on a [`Decoder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Nothing visible has changed yet.
    Pending,
    /// [`Decoder::hello`] is now known.
    Hello,
    /// There is a new picture: a frame, or the last one at a zoom that the world has set.
    Frame,
    /// A heartbeat confirmed that the picture is current at [`Decoder::tick`]. [`Decoder::paused`] may have changed.
    Heartbeat,
    /// A heartbeat showed that the picture is wrong. [`Decoder::reply`] asks for a keyframe.
    ChecksumFailure,
}

/// Turns the messages of one connection into pictures.
///
/// Pass each binary message to [`Decoder::feed`], and then send whatever [`Decoder::reply`] returns.
#[derive(Default)]
pub struct Decoder {
    hello: Option<Hello>,
    control: Control,
    parts: Parts,
    is_relay: bool,
    store: SlotStore,
    sprites: SpritesDecoder,
    vector: VectorDecoder,
    layer: LayerDecoder,
    rasterizer: Rasterizer,
    /// The scale at which `vector` frames are drawn.
    scale: Scale,
    viewport: Viewport,
    /// The display list of the last `vector` frame, with the private layer.
    list: Option<Arc<DisplayList>>,
    /// If there is a private layer, that list without it.
    shared_list: Option<DisplayList>,
    /// The blits of the last `sprites` or `vector` frame.
    blits: Option<BlitList>,
    /// What the last heartbeat said of a picture that the server zooms.
    zoomed: Option<ZoomedView>,
    picture: Option<Pixmap>,
    /// The last frame's checksum, cached so that heartbeats cost nothing until the next.
    checksum: Option<u32>,
    /// The view and the world's size as the last frame gave them.
    view: WorldRect,
    world_size: [u32; 2],
    dirty: Vec<ViewRect>,
    tick: u64,
    paused: bool,
    frames: u64,
    acknowledged: u64,
    checksum_failures: u64,
    wants_refresh: bool,
}

impl Decoder {
    /// A decoder for a new connection.
    pub fn new() -> Self {
        Self::default()
    }

    /// A decoder for a relay, which needs only [`Decoder::display_list`]. It draws only `pixels` frames, and
    /// verifies no checksums.
    pub fn for_relay() -> Self {
        Self { is_relay: true, ..Self::default() }
    }

    /// Decodes one message. After an error, close the connection and drop the decoder.
    pub fn feed(&mut self, message: &[u8]) -> Result<Update, DecodeError> {
        let Some(hello) = &self.hello else {
            self.hello = Some(Hello::decode(message)?);
            return Ok(Update::Hello);
        };
        let mut reader = Reader(message);
        match (reader.byte()?, hello.codec) {
            (tag::HEARTBEAT, _) => return self.heartbeat(reader),
            (tag::CONTROL, _) => return self.set_control(Control::read(&mut reader)?),
            (tag::SOUNDS | tag::CUES, _) => {}
            (tag::PART, _) => self.parts.add(reader.0)?,
            (tag::FORGET, _) => self.store.forget(reader.0)?,
            (tag::IMAGES, codec) => {
                let body = self.parts.join(reader.0)?;
                self.store.receive(codec.into(), &body)?;
            }
            (tag::LAYER, Codec::Vector) => self.layer.apply(&self.parts.join(reader.0)?)?,
            (tag::PIXELS, codec @ Codec::Pixels)
            | (tag::SPRITES, codec @ Codec::Sprites)
            | (tag::VECTOR, codec @ Codec::Vector) => {
                let (tick, body) = (reader.uint()?, self.parts.join(reader.0)?);
                match codec {
                    Codec::Pixels => self.pixels_frame(&body)?,
                    Codec::Sprites => self.sprites_frame(tick, &body)?,
                    Codec::Vector => self.vector_frame(tick, &body)?,
                }
                (self.tick, self.checksum) = (tick, None);
                self.frames += 1;
                return Ok(Update::Frame);
            }
            _ => return Err(DecodeError::Malformed("unknown kind of message")),
        }
        Ok(Update::Pending)
    }

    fn heartbeat(&mut self, mut reader: Reader) -> Result<Update, DecodeError> {
        ensure(self.frames > 0, "a heartbeat comes before the first frame")?;
        let Heartbeat { tick, paused, checksum, zoomed } = Heartbeat::read(&mut reader)?;
        (self.tick, self.paused, self.zoomed) = (tick, paused, zoomed);
        if self.is_relay {
            return Ok(Update::Heartbeat);
        }
        let own = || match self.shared_list.as_ref().or(self.list.as_deref()) {
            Some(list) => list.checksum() ^ self.layer.layer().map_or(0, |layer| layer.list.checksum()),
            None => self.picture.as_ref().map_or(0, Pixmap::checksum),
        };
        if *self.checksum.get_or_insert_with(own) == checksum {
            return Ok(Update::Heartbeat);
        }
        self.checksum_failures += 1;
        self.wants_refresh = true;
        // The picture may differ from its blits, so the next frame has to repaint all of it.
        self.blits = None;
        Ok(Update::ChecksumFailure)
    }

    fn set_control(&mut self, control: Control) -> Result<Update, DecodeError> {
        let before = self.camera();
        self.control = control;
        Ok(if self.camera() != before && self.draw_list()? { Update::Frame } else { Update::Pending })
    }

    /// The scale of a `vector` frame of `view`. A zoom that the world has set may come before the view that suits it.
    fn scale_for(&self, view: WorldRect) -> Scale {
        self.control.zoom.map(Scale::Zoom).filter(|&scale| picture_size(view, scale).is_ok()).unwrap_or(self.scale)
    }

    fn pixels_frame(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        let decoded = pixels::decode(body, &self.store, &mut self.picture)?;
        (self.view, self.world_size, self.dirty) = (decoded.view, decoded.world_size, decoded.damage.rects());
        Ok(())
    }

    fn sprites_frame(&mut self, tick: u64, body: &[u8]) -> Result<(), DecodeError> {
        let blits = self.sprites.decode(tick, body, &self.store)?;
        (self.view, self.world_size) = (blits.view, blits.world_size);
        self.show(blits)
    }

    fn vector_frame(&mut self, tick: u64, body: &[u8]) -> Result<(), DecodeError> {
        let mut list = self.vector.decode(tick, body, &self.store)?;
        let misfit = DecodeError::Malformed("a layer's splices do not fit the lists");
        let spliced = self.layer.layer().map(|layer| layer.spliced_into(&list).ok_or(misfit)).transpose()?;
        self.shared_list = spliced.map(|spliced| std::mem::replace(&mut list, spliced));
        let list = self.list.insert(Arc::new(list));
        (self.view, self.world_size) = (list.view, list.world_size);
        self.draw_list().map(drop)
    }

    /// Draws the last `vector` frame, and returns whether there is one to draw.
    fn draw_list(&mut self) -> Result<bool, DecodeError> {
        let Some(list) = self.list.as_ref().filter(|_| !self.is_relay) else { return Ok(false) };
        let (list, camera) = (self.viewport.adapted(list), self.camera());
        let blits = self.rasterizer.rasterize(&list, camera, u64::MAX).map_err(|error| match error {
            DrawError::Size(_) => DecodeError::Limit("a view's size"),
            DrawError::Work => DecodeError::Limit("the work of drawing a frame"),
            DrawError::Malformed => DecodeError::Malformed("its groups or its tiles are broken"),
        })?;
        self.show(blits).map(|()| true)
    }

    fn show(&mut self, blits: BlitList) -> Result<(), DecodeError> {
        if !self.is_relay {
            self.dirty = redraw(&mut self.picture, self.blits.as_ref(), &blits)?;
        }
        self.blits = Some(blits);
        Ok(())
    }

    /// Sets the scale at which `vector` frames are drawn. If there is one already, it is drawn again at once, and this
    /// returns `true`. Tell the server too, with [`ViewerMessage::Scale`], since the detail that it sends depends on it.
    pub fn set_scale(&mut self, scale: Scale) -> Result<bool, DecodeError> {
        self.set_viewport(scale, self.viewport)
    }

    /// As [`Self::set_scale`], and also sets how much larger than that scale the frames are drawn.
    pub fn set_viewport(&mut self, scale: Scale, viewport: Viewport) -> Result<bool, DecodeError> {
        let before = self.camera();
        let is_same_ratio = self.viewport.pixel_ratio == viewport.pixel_ratio;
        (self.scale, self.viewport) = (scale, viewport);
        if is_same_ratio && self.camera() == before { Ok(false) } else { self.draw_list() }
    }

    /// Whether the last `vector` frame has anything that keeps its size, or that shows only at some zooms.
    pub fn depends_on_pixel_size(&self) -> bool {
        self.list.as_ref().is_some_and(|list| list.depends_on_pixel_size())
    }

    /// The next message to send to the server, if any: an acknowledgement, or a request for a keyframe.
    pub fn reply(&mut self) -> Option<ViewerMessage> {
        if std::mem::take(&mut self.wants_refresh) {
            return Some(ViewerMessage::Refresh);
        }
        let is_due = std::mem::replace(&mut self.acknowledged, self.frames) != self.frames;
        is_due.then_some(ViewerMessage::Ack(self.frames as u32))
    }

    /// The server's first message, once it has arrived.
    pub fn hello(&self) -> Option<&Hello> {
        self.hello.as_ref()
    }

    /// What the world has set on this viewer.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// The last frame's picture.
    pub fn picture(&self) -> Option<&Pixmap> {
        self.picture.as_ref()
    }

    /// The rectangles that the last frame repainted. They do not overlap.
    pub fn dirty(&self) -> &[ViewRect] {
        &self.dirty
    }

    /// The tick of the last frame or heartbeat.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The part of the world that the picture shows; empty before the first frame.
    pub fn view(&self) -> WorldRect {
        let Some(ZoomedView { view, camera, .. }) = self.zoomed() else { return self.view };
        if camera.zoomed(view) == self.view {
            return view;
        }
        let [x, y] = [self.view.x(), self.view.y()].map(|edge| (f64::from(edge) / camera.zoom.get()).round() as i32);
        WorldRect::new(x, y, view.width(), view.height())
    }

    /// The zooms of the picture. Where the server zooms it, they are known from the heartbeat that follows a change.
    pub fn camera(&self) -> Camera {
        match &self.list {
            Some(list) => self.viewport.camera(self.scale_for(list.view), list.view),
            None => self.zoomed.map_or_else(Camera::default, |zoomed| zoomed.camera),
        }
    }

    /// The world's width and height.
    pub fn world_size(&self) -> [u32; 2] {
        self.zoomed().map_or(self.world_size, |zoomed| zoomed.world_size)
    }

    /// What a heartbeat has said of the picture, if the server really draws and zooms it.
    fn zoomed(&self) -> Option<ZoomedView> {
        self.zoomed.filter(|zoomed| self.list.is_none() && zoomed.camera != Camera::default())
    }

    /// Whether the world was paused at the last heartbeat.
    pub fn paused(&self) -> bool {
        self.paused
    }

    /// How many frames have been decoded.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many heartbeats found the picture wrong.
    pub fn checksum_failures(&self) -> u64 {
        self.checksum_failures
    }

    /// A display list that draws the last frame's picture. A relay receives one stream for each view, and passes these
    /// lists to its own encoders, of any codec.
    pub fn display_list(&self) -> Option<Arc<DisplayList>> {
        let flat = |picture| BlitList::from_picture(self.tick, self.view, self.world_size, picture);
        let from_blits = || match &self.blits {
            Some(blits) => Some(DisplayList::from_blits(blits)),
            None => self.picture.clone().map(|picture| DisplayList::from_blits(&flat(picture))),
        };
        self.list.clone().or_else(|| from_blits().map(Arc::new))
    }

    /// The bytes in the decoder's slots.
    pub fn image_bytes(&self) -> u64 {
        self.store.bytes() + self.layer.image_bytes()
    }
}
