//! Deterministic mathematics for scripts: `libm` in place of the platform's maths library, and seeded random numbers.

use mlua::{Lua, Table};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: &[(&str, Unary)] = &[
    ("acos", libm::acos),
    ("asin", libm::asin),
    ("atan", libm::atan),
    ("cos", libm::cos),
    ("cosh", libm::cosh),
    ("exp", libm::exp),
    ("log", libm::log),
    ("log10", libm::log10),
    ("sin", libm::sin),
    ("sinh", libm::sinh),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
];
const BINARY: &[(&str, Binary)] = &[("atan2", libm::atan2), ("pow", libm::pow)];

/// The functions of `math` that are replaced, because their results would differ between platforms.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    UNARY.iter().map(|entry| entry.0).chain(BINARY.iter().map(|entry| entry.0))
}

/// Builds a Luau table of the replacements by name. It also has `log2`, which serves `math.log(x, 2)`.
pub(crate) fn table(lua: &Lua) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    for &(name, function) in UNARY.iter().chain(&[("log2", libm::log2 as Unary)]) {
        table.raw_set(name, lua.create_function(move |_, x: f64| Ok(function(x)))?)?;
    }
    for &(name, function) in BINARY {
        table.raw_set(name, lua.create_function(move |_, (x, y): (f64, f64)| Ok(function(x, y)))?)?;
    }
    Ok(table)
}

/// Number `index` of the seed's random sequence, at least 0 and less than 1.
///
/// The generator is SplitMix64, which can jump to any index, so a world only has to store how many numbers it has used.
pub(crate) fn random(seed: i64, index: u64) -> f64 {
    let mix = |mut bits: u64| {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    };
    let bits = mix(mix(seed as u64).wrapping_add((index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
