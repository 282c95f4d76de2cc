//! The part of an object that is allocated only once one of its fields is set.

use std::sync::Arc;

use spritecast_graphics::{FrameRef, Label, Paint};
use spritecast_values::{Coord, Fraction, Name, Pair, Seconds, ZoomBound};

use super::{
    AnimationProgress, Blend, Data, Draggable, Hitbox, Layout, MAIN_SCREEN, Motion, ScriptError, Shadow, Surfaces,
    Tags, TrailPoints, Tween, TweenProgress, ViewerIds,
    memory::{allocation, motion_bytes, name_bytes, shared_allocation, tags_bytes, tween_bytes},
    shared::impl_static_default,
};

/// The fields that most objects leave at their defaults. Those that a tick reads of every character or scripted object
/// come first, so that they share a cache line.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Extra {
    pub ax: Coord,
    pub ay: Coord,
    pub surfaces: Surfaces,
    pub sensor: bool,
    pub sweep: bool,
    pub one_way: bool,
    pub looping: Option<bool>,
    pub notify: bool,
    pub clip: bool,
    pub group: bool,
    pub subpixel: bool,
    pub keep_size: bool,
    pub draggable: Draggable,
    pub blend: Blend,
    pub data: Data,
    pub hitbox: Option<Hitbox>,
    pub opacity: Fraction,
    pub spin: Coord,
    pub tags: Tags,
    pub hits: Option<Tags>,
    pub ttl: Option<Seconds>,
    pub frame: Option<FrameRef>,
    pub animation: Option<Label>,
    pub animation_progress: AnimationProgress,
    pub motion: Option<Box<Motion>>,
    pub tween: Option<Tween>,
    pub screen: Name,
    pub parent: Option<Name>,
    pub min_zoom: Option<ZoomBound>,
    pub max_zoom: Option<ZoomBound>,
    pub script: Option<Name>,
    pub layout: Option<Arc<Layout>>,
    pub viewers: Option<ViewerIds>,
    pub dock: [Fraction; 2],
    pub shadow: Option<Arc<Shadow>>,
    pub trail: Option<Seconds>,
    /// Where the object's `trail` runs, from its first tick on.
    pub trail_points: Option<Arc<TrailPoints>>,
    pub parallax: Pair,
    pub parallax_origin: Option<[Coord; 2]>,
    /// What the layout pass has found a container's children to take, with their padding.
    pub content_size: [u32; 2],
    pub script_status: ScriptStatus,
    /// The object's age when the clock of its motion and animation read 0.
    pub clock_start: i64,
    pub tween_progress: TweenProgress,
}

impl Default for Extra {
    fn default() -> Self {
        Self {
            ax: Coord(0.0),
            ay: Coord(0.0),
            spin: Coord(0.0),
            opacity: Fraction(1.0),
            tags: Tags::default(),
            hits: None,
            ttl: None,
            data: Data::default(),
            frame: None,
            animation: None,
            looping: None,
            notify: false,
            animation_progress: AnimationProgress::default(),
            motion: None,
            tween: None,
            sensor: false,
            sweep: false,
            one_way: false,
            hitbox: None,
            surfaces: Surfaces::default(),
            screen: MAIN_SCREEN.clone(),
            parent: None,
            clip: false,
            group: false,
            subpixel: false,
            keep_size: false,
            min_zoom: None,
            max_zoom: None,
            draggable: Draggable::No,
            script: None,
            layout: None,
            viewers: None,
            dock: [Fraction(0.0); 2],
            shadow: None,
            blend: Blend::Normal,
            trail: None,
            trail_points: None,
            parallax: Pair([1.0; 2]),
            parallax_origin: None,
            content_size: [0; 2],
            script_status: ScriptStatus::default(),
            clock_start: 0,
            tween_progress: TweenProgress::default(),
        }
    }
}

impl_static_default!(Extra);

/// The state of one object's script. It is reset when the object gets another script.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScriptStatus {
    /// `on_spawn` has run to its end, or the script has none.
    pub has_started: bool,
    /// Present if a handler has failed, so that the script is switched off for this object.
    pub error: Option<Arc<ScriptError>>,
}

/// The most that a child takes in the store's index of children.
const CHILD_INDEX_BYTES: usize = 128;

impl Extra {
    pub(super) fn heap_bytes(&self) -> usize {
        let Self {
            tags,
            hits,
            script_status,
            data,
            frame,
            animation,
            tween,
            motion,
            screen,
            parent,
            script,
            layout,
            viewers,
            shadow,
            trail_points,
            tween_progress,
            // These hold nothing on the heap.
            dock: _,
            parallax: _,
            parallax_origin: _,
            content_size: _,
            blend: _,
            trail: _,
            ax: _,
            ay: _,
            spin: _,
            opacity: _,
            ttl: _,
            looping: _,
            notify: _,
            animation_progress: _,
            sensor: _,
            sweep: _,
            one_way: _,
            hitbox: _,
            surfaces: _,
            clip: _,
            group: _,
            subpixel: _,
            keep_size: _,
            min_zoom: _,
            max_zoom: _,
            draggable: _,
            clock_start: _,
        } = self;
        let screen_bytes = if *screen == *MAIN_SCREEN { 0 } else { name_bytes(screen) };
        tags_bytes(tags)
            + hits.as_ref().map_or(0, tags_bytes)
            + viewers.as_ref().map_or(0, tags_bytes)
            + data.memory()
            + frame
                .as_ref()
                .and_then(FrameRef::name)
                .into_iter()
                .chain(animation)
                .map(|name| shared_allocation(name.len()))
                .sum::<usize>()
            + tween.as_ref().map_or(0, tween_bytes)
            + motion.as_deref().map_or(0, motion_bytes)
            + screen_bytes
            + parent.as_ref().map_or(0, |parent| name_bytes(parent) + CHILD_INDEX_BYTES)
            + script_status.error.as_deref().map_or(0, ScriptError::memory)
            + script.as_ref().map_or(0, name_bytes)
            + layout.as_ref().map_or(0, |_| shared_allocation(size_of::<Layout>()))
            + shadow.as_ref().map_or(0, |_| shared_allocation(size_of::<Shadow>()))
            + trail_points
                .as_ref()
                .map_or(0, |points| shared_allocation(size_of::<TrailPoints>()) + allocation(points.memory()))
            + tween_progress.look.iter().flat_map(|look| look.paints.iter().flatten()).map(Paint::memory).sum::<usize>()
    }
}
