//! One word of flags for each object, derived from its fields, so that a pass can skip most objects' records.

use super::{SmallMask, screens::ScreenEntry};
use crate::model::{Blend, Collide, Edges, Extra, OnCollision, Record};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        /// The slot holds an object that has not been removed.
        const LIVE = 1;
        /// The object has not changed for a while, and the passes skip it.
        const SLEEPING = 1 << 1;
        /// The object moves at a constant velocity and does nothing else, so the vectorised loop can update it.
        const LINEAR = 1 << 2;
        /// The vectorised loop cannot update the object: it accelerates, spins, animates, or has a lifetime, motion or tween.
        const NEEDS_FULL_UPDATE = 1 << 3;
        /// Of all that, it only accelerates, so that an update changes nothing but its velocity and its position.
        const ONLY_ACCELERATES = 1 << 22;
        /// The object's screen is paused, or below a modal screen.
        const PAUSED = 1 << 4;
        /// The object is marked to be removed at the end of the tick.
        const TERMINATING = 1 << 5;
        /// The object's `z` has changed since the last tick began.
        const Z_CHANGED = 1 << 6;
        /// The object has, or once had, children.
        const HAS_CHILDREN = 1 << 7;
        /// An edge of the world can act on the object.
        const HAS_EDGE_RULE = 1 << 8;
        /// The object can touch others.
        const COLLIDES = 1 << 9;
        /// Small masks alone do not decide the object's contacts: it is large or a tile map, or has `hits`, a parent or a screen.
        const NEEDS_FILTER = 1 << 10;
        /// Of all that, it has `hits`, a parent or a screen.
        const RESTRICTS_CONTACTS = 1 << 27;
        /// A contact terminates the object.
        const TERMINATES_ON_CONTACT = 1 << 11;
        /// The object is drawn for everybody, unless an ancestor hides it. A private object never has this.
        const VISIBLE = 1 << 12;
        /// The object is on a `fixed` screen, so its coordinates are those of the view.
        const FIXED = 1 << 13;
        /// Drawing the object needs its record: it has a `z`, a screen, a parent or an opacity, or is composed.
        const NEEDS_SORTING = 1 << 14;
        /// The blocking pass checks the object's moves, because it waits, stops, bounces or is swept.
        const BLOCKABLE = 1 << 15;
        /// The object or an ancestor has `group`, `subpixel`, `keep_size`, `parallax`, `min_zoom`, `max_zoom`, `shadow`, `blend` or `trail`.
        const COMPOSED = 1 << 16;
        /// The object has `group`.
        const GROUP = 1 << 17;
        /// An ancestor has `group`, so the object's `rect` may be scaled and turned.
        const IN_GROUP = 1 << 18;
        /// The object or an ancestor has `keep_size`, so where it is drawn depends on the zoom.
        const KEEPS_SIZE = 1 << 19;
        /// The object is in the world, and its root has `parallax`, so where it is drawn depends on the view.
        const PARALLAX = 1 << 23;
        /// The object, an ancestor or its screen has `viewers`.
        const PRIVATE = 1 << 28;
        /// The object is on a `fixed` screen, and its root has a `dock`.
        const DOCKED = 1 << 29;
        /// The object has a `hitbox`, which is solid in the place of its `rect`.
        const HAS_HITBOX = 1 << 20;
        /// The character controller makes the object's moves. Such an object never sleeps.
        const SLIDES = 1 << 21;
        /// The object has `sensor` or `one_way`, so it does not block from every side.
        const PASSABLE = 1 << 26;
        /// The object has a `layout`, or a rectangle that fits its children.
        const CONTAINER = 1 << 30;
        /// The object or an ancestor has `subpixel`.
        const SUBPIXEL = 1 << 31;
        /// The object has a script that has not been switched off by a failure.
        const SCRIPT_ENABLED = 1 << 24;
        /// The object's script has had its `on_spawn`.
        const SCRIPT_STARTED = 1 << 25;

        /// Either of the flags with which the update pass changes an object.
        const ACTIVE = Self::LINEAR.bits() | Self::NEEDS_FULL_UPDATE.bits();
    }
}

/// What an object's flags depend on, apart from its record.
pub(super) struct FlagContext<'a> {
    pub screen: &'a ScreenEntry,
    pub on_main_screen: bool,
    /// The flags of the object's parent, if it has one.
    pub parent: Option<Flags>,
    pub is_animated: bool,
    /// The size of the object's `rect`.
    pub size: [u32; 2],
}

impl Flags {
    /// Whether the object is visible, and a view shows it if it meets the object's `rect` in the world.
    #[inline(always)]
    pub fn is_visible_at_its_rect(self) -> bool {
        self & (Self::VISIBLE | Self::FIXED | Self::KEEPS_SIZE | Self::PARALLAX) == Self::VISIBLE
    }

    /// The flags that an object has because of its parent's.
    #[inline]
    pub(super) fn inherited(parent: Self) -> Self {
        let is_in_group = parent.intersects(Self::GROUP | Self::IN_GROUP);
        parent & (Self::COMPOSED | Self::KEEPS_SIZE | Self::SUBPIXEL | Self::PRIVATE | Self::DOCKED | Self::PARALLAX)
            | if is_in_group { Self::IN_GROUP } else { Self::empty() }
    }

    /// The flags of a live, awake object, except [`Flags::HAS_CHILDREN`].
    ///
    /// The patterns name every field, so that a new field does not compile until its effect on the flags is decided.
    #[inline]
    pub(super) fn derive(record: &Record, context: FlagContext<'_>) -> Self {
        let FlagContext { screen, on_main_screen, parent, is_animated, size } = context;
        let (is_child, inherited) = (parent.is_some(), parent.map_or(Self::empty(), Self::inherited));
        let Record {
            z,
            vx,
            vy,
            visible,
            edge,
            on_collision,
            terminate,
            pose,
            extra,
            previous_z,
            // These count through `Record::solidity` and the size.
            bitmap: _,
            collide: _,
            look: _,
            style: _,
            // These affect no flag.
            id: _,
            reason: _,
            age: _,
            counted_bytes: _,
        } = record;
        let Extra {
            ax,
            ay,
            spin,
            opacity,
            hits,
            ttl,
            motion,
            tween,
            sweep,
            sensor,
            one_way,
            hitbox,
            script,
            script_status,
            group,
            subpixel,
            keep_size,
            min_zoom,
            max_zoom,
            layout,
            viewers,
            dock,
            shadow,
            blend,
            trail,
            parallax,
            // These count through the context.
            frame: _,
            animation: _,
            looping: _,
            animation_progress: _,
            screen: _,
            parent: _,
            // These affect no flag.
            notify: _,
            tags: _,
            data: _,
            surfaces: _,
            clip: _,
            draggable: _,
            parallax_origin: _,
            content_size: _,
            clock_start: _,
            tween_progress: _,
            trail_points: _,
        } = &**extra;

        let has_pixels = !size.contains(&0);
        let collides = (has_pixels || hitbox.is_some()) && record.solidity() != Collide::None;
        let has_edge_rule = !is_child && *edge != Edges::default();
        let moves = vx.0 != 0.0 || vy.0 != 0.0;
        let blockable = matches!(on_collision, Some(OnCollision::Wait | OnCollision::Stop | OnCollision::Bounce));
        // Edges act on the unrotated box, and the vectorised loop sees only the rotated one.
        let rotated_near_edges = has_edge_rule && pose.angle.0 != 0.0;
        // That loop also moves a `rect` along the screen's axes, which are not those of a group, and tells no container.
        let is_contained = parent.is_some_and(|parent| parent.contains(Self::CONTAINER));
        let has_complex_moves =
            rotated_near_edges || inherited.contains(Self::IN_GROUP) || is_contained || trail.is_some();
        let accelerates = [ax.0, ay.0] != [0.0; 2];
        let changes_otherwise = spin.0 != 0.0 || ttl.is_some() || motion.is_some() || tween.is_some() || is_animated;
        let complex = moves && has_complex_moves || accelerates || changes_otherwise;
        let running = !screen.is_paused();
        let is_nested = !on_main_screen || is_child;
        let has_parallax = parallax.0 != [1.0; 2] && !is_child && !screen.fields.fixed;
        let is_composed = has_parallax
            || *group
            || *subpixel
            || *keep_size
            || min_zoom.is_some()
            || max_zoom.is_some()
            || shadow.is_some()
            || *blend != Blend::Normal
            || trail.is_some();
        let is_private = viewers.is_some() || screen.fields.viewers.is_some() || inherited.contains(Self::PRIVATE);

        let mut flags = Self::LIVE;
        flags.set(Self::LINEAR, running && moves && !complex);
        flags.set(Self::NEEDS_FULL_UPDATE, running && complex);
        flags.set(Self::ONLY_ACCELERATES, running && accelerates && !changes_otherwise && !has_complex_moves);
        flags.set(Self::PAUSED, !running);
        flags.set(Self::TERMINATING, *terminate);
        flags.set(Self::Z_CHANGED, z.0 != *previous_z);
        flags.set(Self::SCRIPT_ENABLED, script.is_some() && script_status.error.is_none());
        flags.set(Self::SCRIPT_STARTED, script_status.has_started);
        flags.set(Self::HAS_EDGE_RULE, has_edge_rule);
        flags.set(Self::COLLIDES, collides);
        flags.set(Self::HAS_HITBOX, hitbox.is_some());
        flags.set(Self::PASSABLE, *sensor || *one_way);
        flags.set(Self::SLIDES, running && collides && record.slides());
        flags.set(Self::BLOCKABLE, running && collides && (blockable || *sweep) && !record.slides());
        flags
            .set(Self::NEEDS_FILTER, is_nested || hits.is_some() || !SmallMask::fits(size) || record.tiles().is_some());
        flags.set(Self::RESTRICTS_CONTACTS, is_nested || hits.is_some());
        flags.set(Self::TERMINATES_ON_CONTACT, running && *on_collision == Some(OnCollision::Terminate));
        flags.set(Self::VISIBLE, has_pixels && *visible && screen.fields.visible && !is_private);
        flags.set(Self::PRIVATE, is_private);
        flags.set(Self::DOCKED, screen.fields.fixed && !is_child && dock.iter().any(|fraction| fraction.0 != 0.0));
        flags.set(Self::FIXED, screen.fields.fixed);
        flags.set(Self::NEEDS_SORTING, is_nested || z.0 != 0.0 || opacity.0 != 1.0 || is_composed);
        flags.set(Self::COMPOSED, is_composed);
        flags.set(Self::PARALLAX, has_parallax);
        flags.set(Self::GROUP, *group && trail.is_none());
        flags.set(Self::KEEPS_SIZE, *keep_size && trail.is_none());
        flags.set(Self::SUBPIXEL, *subpixel);
        flags.set(Self::CONTAINER, layout.is_some() || record.fitted_sides() != [false; 2]);
        flags | inherited
    }
}
