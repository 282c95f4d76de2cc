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

#[inline]
pub(crate) fn push_object_entry(host: &ScriptHost<'_>, slot: Slot, handler_id: u32, entries: &mut Vec<u8>) {
    entries.extend_from_slice(bytemuck::bytes_of(&[slot, handler_id].map(u32::to_le_bytes)));
    entries.extend_from_slice(bytemuck::bytes_of(&host.stored_kinematics(slot).map(f64::to_le_bytes)));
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
