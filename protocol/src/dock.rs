//! Docks: points of a viewer's picture that fixed items are measured from. They depend on the picture's size, so they
//! are resolved just before a list is drawn.

use std::borrow::Cow;

use crate::display::{DisplayList, NO_INDEX, Pose, SUBPIXEL_UNITS};
use crate::zoom::Camera;

/// A dock is in this fraction of the picture's width and height.
pub const DOCK_UNITS: u32 = 65_536;

/// Where a dock is on fixed screens of this size, in whole pixels.
pub fn dock_offset(dock: [u32; 2], screen_size: [u32; 2]) -> [i32; 2] {
    let units = u64::from(DOCK_UNITS);
    [0, 1].map(|axis| ((u64::from(dock[axis]) * u64::from(screen_size[axis]) + units / 2) / units) as i32)
}

/// The list with each docked item and its clip moved to where this camera shows them.
pub(crate) fn resolve(list: &DisplayList, camera: Camera) -> Cow<'_, DisplayList> {
    if list.poses.iter().all(|pose| pose.dock == [0; 2]) {
        return Cow::Borrowed(list);
    }
    let (mut resolved, screen_size) = (list.clone(), camera.screen_size(list.view));
    for item in resolved.items.iter_mut().filter(|item| item.fixed) {
        let pose = list.pose(item);
        let offset = dock_offset(pose.dock, screen_size);
        let units = if pose.subpixel { SUBPIXEL_UNITS } else { 1 };
        item.position = [0, 1].map(|axis| item.position[axis].saturating_add(offset[axis].saturating_mul(units)));
        item.clip = item.clip.map(|clip| clip.offset(offset[0], offset[1]));
        if (Pose { dock: [0; 2], ..*pose }) == Pose::DEFAULT {
            item.pose = NO_INDEX;
        }
    }
    resolved.poses.iter_mut().for_each(|pose| pose.dock = [0; 2]);
    Cow::Owned(resolved)
}
