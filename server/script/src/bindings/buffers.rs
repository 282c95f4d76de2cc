//! The two binary formats in which the host and the sandbox exchange many values with one call. Both are little-endian.
//!
//! | format | direction | an entry holds |
//! |---|---|---|
//! | object entries | to the sandbox | the slot and a handler's id as `u32`, then `x`, `y`, `vx` and `vy` as `f64` |
//! | the write log | from the sandbox | the object and a code as `i32`, then two `f64` |

use spritecast_engine::script::{NumberField, ScriptHost, Slot};
use spritecast_values::Coord;

use super::objects::Handle;

/// The most calls that are handed to the sandbox at once.
pub(crate) const ROUND_CALLS: usize = 256;
pub(crate) const OBJECT_ENTRY_BYTES: usize = 40;
pub(crate) const LOG_ENTRY_BYTES: usize = 24;
/// A query that finds up to so many objects needs no buffer of its own.
pub(crate) const SHARED_ENTRIES: usize = 128;

/// The fields whose writes go through the log. A field's code is its index here. Codes from -1 down are keys of `data`.
pub(crate) const LOGGED_FIELDS: &[(&str, NumberField)] = &[
    ("x", NumberField::X),
    ("y", NumberField::Y),
    ("vx", NumberField::Vx),
    ("vy", NumberField::Vy),
    ("ax", NumberField::Ax),
    ("ay", NumberField::Ay),
    ("spin", NumberField::Spin),
    ("z", NumberField::Z),
];

/// The code of an entry with `vx` and `vy` together. Only such an entry uses its second number.
pub(crate) const VELOCITY_CODE: usize = LOGGED_FIELDS.len();

/// An entry for each slot, with the id of a handler. The loop is kept short, so that its reads from main memory overlap.
pub(crate) fn object_entries(
    host: &ScriptHost<'_>,
    objects: impl Iterator<Item = (Slot, u32)>,
) -> Vec<[u8; OBJECT_ENTRY_BYTES]> {
    let entry = |(slot, handler_id)| {
        let (head, [x, y, vx, vy]) = (u64::from(handler_id) << 32 | u64::from(slot), host.stored_kinematics(slot));
        bytemuck::cast([head.to_le_bytes(), x.to_le_bytes(), y.to_le_bytes(), vx.to_le_bytes(), vy.to_le_bytes()])
    };
    objects.map(entry).collect()
}

/// The entries of the objects that a query has found, which have no handler.
pub(crate) fn found_entries(host: &ScriptHost<'_>, slots: &[Slot]) -> Vec<u8> {
    object_entries(host, slots.iter().map(|&slot| (slot, 0))).into_flattened()
}

/// Applies the logged writes in order. The sandbox has checked the range of their numbers.
pub(crate) fn apply_log(host: &mut ScriptHost<'_>, log: &[u8], data_keys: &[String]) {
    for entry in log.as_chunks::<LOG_ENTRY_BYTES>().0 {
        let [object, code] = bytemuck::pod_read_unaligned::<[[u8; 4]; 2]>(&entry[..8]).map(i32::from_le_bytes);
        let numbers: [[u8; 8]; 2] = bytemuck::pod_read_unaligned(&entry[8..]);
        // Adding 0 turns -0 into 0.
        let (Handle(object), [first, second]) = (object.into(), numbers.map(|bytes| f64::from_le_bytes(bytes) + 0.0));
        match usize::try_from(code) {
            Ok(VELOCITY_CODE) => host.set_velocity(object, [Coord(first), Coord(second)]),
            Ok(code) => host.set_number(object, LOGGED_FIELDS[code].1, Coord(first)),
            Err(_) => host.set_data_number(object, &data_keys[!code as usize], first),
        }
    }
}
