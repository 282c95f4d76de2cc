//! Converts the colour functions of modern CSS to hexadecimal sRGB, which usvg can read.

use color::{ColorSpaceTag, DynamicColor, HueDirection, Srgb, parse_color};
use spritecast_values::Color;

use super::css::split;

/// The colour of a call such as `oklch(0.7 0.1 160)`, in which every inner function is resolved. `None` if the function
/// gives no colour, or is not understood. `current` is the value of `currentColor`.
pub(super) fn to_hexadecimal(name: &str, arguments: &str, current: &str) -> Option<String> {
    let call = format!("{name}({arguments})");
    let [red, green, blue, alpha] = match call.parse::<svgtypes::Color>() {
        // What usvg can read keeps the value that it has in any other file.
        Ok(svgtypes::Color { red, green, blue, alpha }) => [red, green, blue, alpha],
        Err(_) if name == "color-mix" => to_bytes(mix(arguments, current)?),
        // The second parser knows relative colours, as in `rgb(from red r g b / 50%)`.
        Err(_) => parse_color(&call).ok().map(to_bytes).or_else(|| call.parse().ok().map(Color::rgba))?,
    };
    let alpha = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    Some(format!("#{red:02x}{green:02x}{blue:02x}{alpha}"))
}

/// As in browsers, a colour outside sRGB is clipped.
fn to_bytes(color: DynamicColor) -> [u8; 4] {
    color.to_alpha_color::<Srgb>().to_rgba8().to_u8_array()
}

fn mix(arguments: &str, current: &str) -> Option<DynamicColor> {
    let (method, first, second) = match split(arguments, b',')[..] {
        [method, first, second] => (method, first, second),
        [first, second] => ("in oklab", first, second),
        _ => return None,
    };
    let mut words = method.split_whitespace().skip(1);
    let space: ColorSpaceTag = words.next()?.parse().ok()?;
    let direction = match words.next() {
        Some("longer") => HueDirection::Longer,
        Some("increasing") => HueDirection::Increasing,
        Some("decreasing") => HueDirection::Decreasing,
        _ => HueDirection::Shorter,
    };
    let ingredient = |text: &str| {
        let share = text.split_whitespace().find_map(|word| word.strip_suffix('%')?.parse::<f32>().ok());
        let color = text.split_whitespace().find(|word| !word.ends_with('%'))?;
        let color = parse_color(if color.eq_ignore_ascii_case("currentcolor") { current } else { color }).ok()?;
        Some((color, share.map(|percent| percent.clamp(0.0, 100.0) / 100.0)))
    };
    let ((from, from_share), (to, to_share)) = (ingredient(first)?, ingredient(second)?);
    let from_share = from_share.unwrap_or(1.0 - to_share.unwrap_or(0.5));
    let to_share = to_share.unwrap_or(1.0 - from_share);
    let sum = Some(from_share + to_share).filter(|&sum| sum > 0.0)?;
    Some(from.interpolate(to, space, direction).eval(to_share / sum).multiply_alpha(sum.min(1.0)))
}
