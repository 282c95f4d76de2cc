//! The messages that a viewer sends to the server.

use bytes::Bytes;

use super::error::{DecodeError, ensure, ensure_at_most};
use super::reader::Reader;
use super::writer::Writer;
use crate::geometry::WorldRect;
use crate::zoom::{Fit, Scale, Zoom};

/// The greatest length of a message from a viewer.
pub const MAX_VIEWER_MESSAGE_BYTES: usize = 4096;

/// The greatest length of the text in a [`ViewerMessage::Text`].
pub const MAX_TEXT_BYTES: usize = 1024;

const MAX_KEY_CODE_BYTES: usize = 64;
const MAX_POINTER_ID: u8 = 9;
/// The bit beside a pointer's modifiers that says that a release is no click.
const CANCELLED: u8 = 16;

/// A message from a viewer.
#[derive(Clone, Debug, PartialEq)]
pub enum ViewerMessage {
    /// Acknowledges frames: the number that the viewer has received on this connection, modulo 2³².
    Ack(u32),
    /// The viewer's picture is wrong, and it asks for a keyframe.
    Refresh,
    /// The viewer asks to see this part of the world from now on. The server checks the size.
    View(WorldRect),
    /// Input from the viewer's pointer.
    Pointer(Pointer, PointerDetails),
    /// A key went down or up.
    Key {
        /// Whether the key went down.
        down: bool,
        /// As the DOM's `KeyboardEvent.code`: 1 to 64 ASCII letters and digits.
        code: String,
        /// The modifier keys that are held.
        modifiers: Modifiers,
    },
    /// The viewer lost the input focus, which releases its keys and buttons.
    FocusLost,
    /// The viewer asks for another scale.
    Scale {
        /// The scale from now on.
        scale: Scale,
        /// The part of the world from now on, if that changes too.
        view: Option<WorldRect>,
        /// The user has moved or zoomed the view, and not merely resized its window.
        is_gesture: bool,
    },
    /// The user typed or pasted this text, of at most [`MAX_TEXT_BYTES`].
    Text(String),
}

/// Shift, Control, Alt and Meta, from bit 0 up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers(u8);

impl Modifiers {
    /// The set of those among Shift, Control, Alt and Meta that are held.
    pub fn new(held: [bool; 4]) -> Self {
        Self(held.into_iter().rev().fold(0, |bits, is_held| bits << 1 | u8::from(is_held)))
    }

    /// The bits.
    pub fn bits(self) -> u8 {
        self.0
    }

    fn from_bits(bits: u8) -> Self {
        Self(bits & 15)
    }
}

/// What pointer input has beyond a [`Pointer`]. The default takes no bytes, so every server accepts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PointerDetails {
    /// Which pointer or finger it is, from 0 to 9.
    pub id: u8,
    /// The modifier keys that are held.
    pub modifiers: Modifiers,
    /// A release that is no click.
    pub cancelled: bool,
}

/// What a pointer did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerAction {
    /// A button went down.
    Down,
    /// A button went up.
    Up,
    /// The pointer moved.
    Move,
    /// The wheel turned.
    Wheel,
    /// The pointer left the picture.
    Leave,
}

/// Pointer input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    /// What the pointer did.
    pub action: PointerAction,
    /// The pointer's position in the picture. It may lie outside during a drag. The server maps it into the world.
    pub position: [i32; 2],
    /// The button that went down or up, as the DOM's `button`: 0 left, 1 middle, 2 right.
    pub button: u8,
    /// The buttons held afterwards, as the DOM's `buttons`: 1 left, 2 right, 4 middle.
    pub buttons: u8,
    /// How far the wheel turned, in pixels to the right and down. Always finite.
    pub delta: [f32; 2],
}

impl From<Pointer> for ViewerMessage {
    fn from(pointer: Pointer) -> Self {
        Self::Pointer(pointer, PointerDetails::default())
    }
}

impl ViewerMessage {
    /// A key's press or release, without modifiers.
    pub fn key(code: &str, down: bool) -> Self {
        Self::Key { down, code: code.to_owned(), modifiers: Modifiers::default() }
    }

    /// Encodes the message.
    pub fn encode(&self) -> Bytes {
        let mut out = Vec::new();
        match self {
            Self::Ack(frames) => {
                out.push(1);
                out.uint(*frames);
            }
            Self::Refresh => out.push(2),
            Self::View(view) => {
                out.push(3);
                out.rect(*view);
            }
            Self::Pointer(pointer, details) => {
                out.extend([4, pointer.action as u8, pointer.button, pointer.buttons]);
                out.int(pointer.position[0]);
                out.int(pointer.position[1]);
                out.extend(pointer.delta.iter().flat_map(|axis| axis.to_le_bytes()));
                if *details != PointerDetails::default() {
                    out.extend([details.modifiers.0 | if details.cancelled { CANCELLED } else { 0 }, details.id]);
                }
            }
            Self::Key { down, code, modifiers } => {
                out.extend([5, u8::from(*down)]);
                out.text(code);
                out.extend((modifiers.0 != 0).then_some(modifiers.0));
            }
            Self::FocusLost => out.push(6),
            Self::Scale { scale, view, is_gesture } => {
                let is_fit = matches!(scale, Scale::Fit(_));
                out.extend([7, u8::from(is_fit) | u8::from(view.is_some()) << 1 | u8::from(!is_gesture) << 2]);
                match scale {
                    Scale::Zoom(zoom) => out.uint(zoom.bits()),
                    Scale::Fit(fit) => fit.size().into_iter().for_each(|side| out.uint(side)),
                }
                view.iter().for_each(|&view| out.rect(view));
            }
            Self::Text(text) => {
                out.push(8);
                out.text(text);
            }
        }
        out.into()
    }

    /// Decodes a message.
    pub fn decode(message: &[u8]) -> Result<Self, DecodeError> {
        ensure_at_most(message.len() as u64, MAX_VIEWER_MESSAGE_BYTES as u64, "the size of a viewer's message")?;
        let mut reader = Reader(message);
        let message = match reader.byte()? {
            1 => Self::Ack(reader.uint()?),
            2 => Self::Refresh,
            3 => Self::View(reader.rect()?),
            4 => Self::Pointer(read_pointer(&mut reader)?, read_pointer_details(&mut reader)?),
            5 => read_key(&mut reader)?,
            6 => Self::FocusLost,
            7 => read_scale(&mut reader)?,
            8 => Self::Text(read_text(&mut reader)?),
            _ => return Err(DecodeError::Malformed("unknown kind of message")),
        };
        ensure(reader.0.is_empty(), "bytes follow its end")?;
        Ok(message)
    }
}

fn read_pointer(reader: &mut Reader) -> Result<Pointer, DecodeError> {
    use PointerAction::{Down, Leave, Move, Up, Wheel};
    let [action, button, buttons] = reader.array()?;
    let action = [Down, Up, Move, Wheel, Leave].get(usize::from(action)).copied();
    let action = action.ok_or(DecodeError::Malformed("unknown pointer action"))?;
    let position = [reader.int()?, reader.int()?];
    let delta = [reader.array()?, reader.array()?].map(f32::from_le_bytes);
    ensure(delta.iter().all(|axis| axis.is_finite()), "the wheel's delta is not finite")?;
    Ok(Pointer { action, position, button, buttons, delta })
}

fn read_pointer_details(reader: &mut Reader) -> Result<PointerDetails, DecodeError> {
    let [flags, id] = if reader.0.is_empty() { [0; 2] } else { reader.array()? };
    ensure(id <= MAX_POINTER_ID, "a pointer's id must be from 0 to 9")?;
    Ok(PointerDetails { id, modifiers: Modifiers::from_bits(flags), cancelled: flags & CANCELLED != 0 })
}

fn read_text(reader: &mut Reader) -> Result<String, DecodeError> {
    let text = reader.text()?;
    ensure_at_most(text.len() as u64, MAX_TEXT_BYTES as u64, "the size of a typed text")?;
    Ok(text.to_owned())
}

fn read_scale(reader: &mut Reader) -> Result<ViewerMessage, DecodeError> {
    let flags = reader.byte()?;
    ensure(flags <= 7, "unknown kind of scale")?;
    let scale = if flags & 1 == 0 {
        let bits = reader.uint()?;
        ensure(Zoom::from_bits(bits).bits() == bits, "a zoom must be from 1/1024 to 64")?;
        Scale::Zoom(Zoom::from_bits(bits))
    } else {
        Scale::Fit(Fit::new(reader.uint()?, reader.uint()?).map_err(|_| DecodeError::Limit("a picture's size"))?)
    };
    let view = (flags & 2 != 0).then(|| reader.rect()).transpose()?;
    Ok(ViewerMessage::Scale { scale, view, is_gesture: flags & 4 == 0 })
}

fn read_key(reader: &mut Reader) -> Result<ViewerMessage, DecodeError> {
    let (down, code) = (reader.byte()?, reader.text()?);
    ensure(down <= 1, "unknown key action")?;
    let is_valid =
        (1..=MAX_KEY_CODE_BYTES).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
    ensure(is_valid, "a key's code must be 1 to 64 letters and digits")?;
    let modifiers = Modifiers::from_bits(if reader.0.is_empty() { 0 } else { reader.byte()? });
    Ok(ViewerMessage::Key { down: down == 1, code: code.to_owned(), modifiers })
}
