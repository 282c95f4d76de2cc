//! Aseprite's blend modes, on straight alpha and with its rounding, so that a frame equals the one that it exports.

type Rgba = [i32; 4];

/// The number of blend modes. They are numbered as in the file.
pub(super) const MODES: u16 = 19;
const NORMAL: u16 = 0;

/// `source` on `backdrop`.
#[inline]
pub(super) fn blend(mode: u16, backdrop: [u8; 4], source: [u8; 4], opacity: u8) -> [u8; 4] {
    let (backdrop, source, opacity) = (backdrop.map(i32::from), source.map(i32::from), i32::from(opacity));
    let mut result = normal(backdrop, source, opacity);
    if mode != NORMAL && backdrop[3] > 0 {
        let [r, g, b] = mixed(mode, [backdrop[0], backdrop[1], backdrop[2]], [source[0], source[1], source[2]]);
        let blended = normal(backdrop, [r, g, b, source[3]], opacity);
        result =
            merge(merge(result, blended, backdrop[3]), blended, multiply(backdrop[3], multiply(source[3], opacity)));
    }
    result.map(|channel| channel as u8)
}

/// The product of two fractions of 255.
#[inline]
pub(super) fn multiply(a: i32, b: i32) -> i32 {
    let product = a * b + 128;
    ((product >> 8) + product) >> 8
}

/// The quotient of two fractions of 255, at most 255.
fn divide(a: i32, b: i32) -> i32 {
    if a >= b { 255 } else { (a * 255 + b / 2) / b }
}

#[inline]
fn normal(backdrop: Rgba, source: Rgba, opacity: i32) -> Rgba {
    let covered = multiply(source[3], opacity);
    if backdrop[3] == 0 || covered == 255 {
        return [source[0], source[1], source[2], covered];
    }
    let alpha = covered + backdrop[3] - multiply(backdrop[3], covered);
    let [r, g, b] = [0, 1, 2].map(|index| backdrop[index] + (source[index] - backdrop[index]) * covered / alpha);
    [r, g, b, alpha]
}

/// Goes `part` of the way from one visible pixel to another.
fn merge(from: Rgba, to: Rgba, part: i32) -> Rgba {
    [0, 1, 2, 3].map(|index| from[index] + multiply(to[index] - from[index], part))
}

/// The colour where two opaque ones meet.
fn mixed(mode: u16, backdrop: [i32; 3], source: [i32; 3]) -> [i32; 3] {
    let [below, above] = [backdrop, source].map(|color| color.map(|channel| f64::from(channel) / 255.0));
    let (color, lightness) = match mode {
        12 => (with_saturation(above, saturation(below)), below),
        13 => (with_saturation(below, saturation(above)), below),
        14 => (above, below),
        15 => (below, above),
        _ => return [0, 1, 2].map(|index| mixed_channel(mode, backdrop[index], source[index])),
    };
    with_luminosity(color, luminosity(lightness)).map(|channel| ((255.0 * channel) as i32).clamp(0, 255))
}

fn mixed_channel(mode: u16, below: i32, above: i32) -> i32 {
    let screen = |a, b| a + b - multiply(a, b);
    let hard_light = |a, b| if b < 128 { multiply(a, 2 * b) } else { screen(a, 2 * b - 255) };
    match mode {
        1 => multiply(below, above),
        2 => screen(below, above),
        3 => hard_light(above, below),
        4 => below.min(above),
        5 => below.max(above),
        6 | 18 if below == 0 => 0,
        6 => divide(below, 255 - above),
        7 if below == 255 => 255,
        7 => 255 - divide(255 - below, above),
        8 => hard_light(below, above),
        9 => soft_light(f64::from(below) / 255.0, f64::from(above) / 255.0),
        10 => (below - above).abs(),
        11 => below + above - 2 * multiply(below, above),
        16 => (below + above).min(255),
        17 => (below - above).max(0),
        _ => divide(below, above),
    }
}

fn soft_light(below: f64, above: f64) -> i32 {
    let lifted = if below <= 0.25 { ((16.0 * below - 12.0) * below + 4.0) * below } else { below.sqrt() };
    let result = match above <= 0.5 {
        true => below - (1.0 - 2.0 * above) * below * (1.0 - below),
        false => below + (2.0 * above - 1.0) * (lifted - below),
    };
    (result * 255.0 + 0.5) as i32
}

fn luminosity([r, g, b]: [f64; 3]) -> f64 {
    0.3 * r + 0.59 * g + 0.11 * b
}

fn range([r, g, b]: [f64; 3]) -> [f64; 2] {
    [r.min(g).min(b), r.max(g).max(b)]
}

fn saturation(color: [f64; 3]) -> f64 {
    let [low, high] = range(color);
    high - low
}

fn with_luminosity(color: [f64; 3], wanted: f64) -> [f64; 3] {
    let shift = wanted - luminosity(color);
    let mut color = color.map(|channel| channel + shift);
    let (light, [low, high]) = (luminosity(color), range(color));
    if low < 0.0 {
        color = color.map(|channel| light + (channel - light) * light / (light - low));
    }
    if high > 1.0 {
        color = color.map(|channel| light + (channel - light) * (1.0 - light) / (high - light));
    }
    color
}

/// Where two channels are equal, Aseprite can take one channel for two of the ranks. This ranks them as it does.
fn with_saturation(mut color: [f64; 3], wanted: f64) -> [f64; 3] {
    let [r, g, b] = color;
    let low = if r < g.min(b) { 0 } else { 1 + usize::from(g >= b) };
    let high = if r > g.max(b) { 0 } else { 1 + usize::from(g <= b) };
    let middle = match (r > g, g > b) {
        (true, false) => 2 * usize::from(r > b),
        (false, true) => 2 * usize::from(b > r),
        _ => 1,
    };
    if color[high] > color[low] {
        color[middle] = (color[middle] - color[low]) * wanted / (color[high] - color[low]);
        color[high] = wanted;
    } else {
        (color[middle], color[high]) = (0.0, 0.0);
    }
    color[low] = 0.0;
    color
}
