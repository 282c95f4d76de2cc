//! Estimates of the heap memory that values hold. No result of a tick depends on them, so they may change freely.

use serde_json::Value;
use spritecast_graphics::Paint;
use spritecast_graphics::Text;
use spritecast_values::{List, Name};

use super::{Command, Cue, Field, Input, Layout, LookValues, Motion, Op, Patch, Shadow, Stamp, Tween, Viewer};

/// The two counts at the start of an `Arc`.
const ARC_HEADER: usize = 2 * size_of::<usize>();

/// What an allocation of this size takes. Allocators round up to a few sizes for each power of two, and at most to a page.
#[inline]
pub(crate) fn allocation(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).clamp(16, 4096))
}

/// What an `Arc` of a value of this size takes.
#[inline]
pub(crate) fn shared_allocation(bytes: usize) -> usize {
    allocation(ARC_HEADER + bytes)
}

/// What a `BTreeMap` or `BTreeSet` takes, given its length and the size of an entry.
pub(crate) fn tree_bytes(entries: usize, entry_size: usize) -> usize {
    // A node has room for eleven entries. Filled in order, it splits so that six stay.
    let node = allocation(16 + 11 * entry_size);
    match entries {
        0 => 0,
        1..=11 => node,
        _ => (1 + entries.div_ceil(6)) * node,
    }
}

#[inline]
pub(crate) fn name_bytes(name: &Name) -> usize {
    if name.is_on_heap() { shared_allocation(name.len()) } else { 0 }
}

/// What tags, or another list of names, hold.
pub(crate) fn tags_bytes<const MAX: usize>(tags: &List<Name, 0, MAX>) -> usize {
    if tags.is_empty() {
        0
    } else {
        shared_allocation(size_of_val(&tags[..])) + tags.iter().map(name_bytes).sum::<usize>()
    }
}

pub(crate) fn viewer_bytes(Viewer { id, name, role: _ }: &Viewer) -> usize {
    name_bytes(id) + name.as_ref().map_or(0, name_bytes)
}

pub(crate) fn motion_bytes(motion: &Motion) -> usize {
    let points = match motion {
        Motion::Path { points, .. } => shared_allocation(size_of_val(&points[..])),
        Motion::Orbit { .. } | Motion::Wave { .. } => 0,
    };
    allocation(size_of::<Motion>()) + points
}

pub(crate) fn tween_bytes(tween: &Tween) -> usize {
    let changes_look = tween.0.iter().any(|step| step.to.changes_look());
    let targets = tween.0.iter().flat_map(|step| step.to.paints()).flatten();
    shared_allocation(size_of_val(&tween.0[..]))
        + targets.map(Paint::memory).sum::<usize>()
        + if changes_look { shared_allocation(size_of::<LookValues>()) } else { 0 }
}

/// What a JSON value holds, without the `Value` itself.
pub(crate) fn json_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => allocation(text.capacity()),
        Value::Array(items) => {
            allocation(items.capacity() * size_of::<Value>()) + items.iter().map(json_bytes).sum::<usize>()
        }
        Value::Object(entries) => {
            let held = entries.iter().map(|(key, value)| allocation(key.capacity()) + json_bytes(value));
            tree_bytes(entries.len(), size_of::<(String, Value)>()) + held.sum::<usize>()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

pub(crate) fn text_bytes(text: &Text) -> usize {
    text.allocations().map(shared_allocation).sum()
}

fn field_bytes(field: &Field) -> usize {
    match field {
        Field::Sprite(Some(name))
        | Field::Font(Some(name))
        | Field::Parent(Some(name))
        | Field::Script(Some(name))
        | Field::Screen(name) => name_bytes(name),
        Field::Text(Some(text)) => text_bytes(text),
        Field::Shape(Some(shape)) => shared_allocation(shape.memory()),
        Field::Tiles(Some(tiles)) => shared_allocation(tiles.memory()),
        Field::Tags(tags) | Field::Hits(Some(tags)) => tags_bytes(tags),
        Field::Viewers(Some(ids)) => tags_bytes(ids),
        Field::Data(data) => data.memory(),
        Field::Motion(Some(motion)) => motion_bytes(motion),
        Field::Tween(Some(tween)) => tween_bytes(tween),
        Field::Color(paint) | Field::Fill(Some(paint)) | Field::Stroke(Some(paint)) => paint.memory(),
        Field::Dash(Some(dash)) => shared_allocation(dash.memory()),
        Field::Shadow(Some(_)) => shared_allocation(size_of::<Shadow>()),
        Field::Layout(Some(_)) => shared_allocation(size_of::<Layout>()),
        _ => 0,
    }
}

fn patch_bytes(Patch { id, fields }: &Patch) -> usize {
    id.as_ref().map_or(0, name_bytes)
        + allocation(fields.capacity() * size_of::<Field>())
        + fields.iter().map(field_bytes).sum::<usize>()
}

impl Cue {
    /// An estimate of the bytes that the cue holds on the heap.
    pub(crate) fn memory(&self) -> usize {
        name_bytes(&self.sound) + self.viewers.iter().flat_map(|ids| ids.iter()).map(name_bytes).sum::<usize>()
    }
}

impl Command {
    /// An estimate of the bytes that the command holds on the heap. Names of assets are left out.
    pub fn memory(&self) -> usize {
        match self {
            Self::Object(op) => patch_bytes(&op.patch),
            Self::Objects(ops) | Self::ObjectsAndCues(ops, _) => {
                ops.iter().map(|op| size_of::<Op>() + patch_bytes(&op.patch)).sum()
            }
            Self::EditTiles(_, blocks) => {
                blocks.iter().map(|block| size_of_val(block) + block.cells.as_deref().map_or(0, size_of_val)).sum()
            }
            Self::Draw(_, stamps) => stamps.iter().map(|stamp| size_of::<Stamp>() + patch_bytes(&stamp.patch)).sum(),
            Self::Replace(scene) => {
                scene.objects.iter().map(|patch| size_of::<Patch>() + patch_bytes(patch)).sum::<usize>()
                    + scene.sprites.values().map(|sprite| sprite.memory()).sum::<usize>()
                    + scene.fonts.values().map(|font| font.memory()).sum::<usize>()
            }
            Self::PutSprite(_, sprite) => sprite.memory(),
            Self::PutFont(_, font) => font.memory(),
            Self::PutSound(_, sound) => sound.memory(),
            Self::PutScript(_, script) => script.memory(),
            Self::Input(viewer, Input::Key { code, .. }) => viewer_bytes(viewer) + name_bytes(code),
            Self::Input(viewer, Input::Text { text }) => viewer_bytes(viewer) + allocation(text.as_str().len()),
            Self::Join(viewer) | Self::Input(viewer, _) => viewer_bytes(viewer),
            Self::PutScreen(_, screen) => screen.viewers.as_ref().map_or(0, tags_bytes),
            Self::PatchScreen(_, patch) => patch.viewers.iter().flatten().map(tags_bytes).sum(),
            Self::Clear(_)
            | Self::Configure(_)
            | Self::AddTime(_)
            | Self::DeleteSprite(_)
            | Self::DeleteFont(_)
            | Self::DeleteSound(_)
            | Self::DeleteScript(_)
            | Self::DeleteScreen(_)
            | Self::PatchViewer(..)
            | Self::Leave(_) => 0,
        }
    }
}
