//! The XML of Sparrow and Starling, which Kenney's sheets come with: a `TextureAtlas` of `SubTexture` elements.

use resvg::usvg::roxmltree::{Document, Node, ParsingOptions};
use spritecast_values::Error;

use super::{AtlasDocument, Region};
use crate::limits::{SPRITE_FRAMES, SPRITE_SIDE};

pub(super) fn parse(text: &str) -> Result<AtlasDocument, Error> {
    if text.contains("<plist") {
        return Err(Error::invalid("a Cocos2d property list is not supported; export the atlas as JSON"));
    }
    // Each frame may have white space and a comment beside it.
    let options = ParsingOptions { nodes_limit: 4 * SPRITE_FRAMES as u32 + 16, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options)
        .map_err(|error| Error::invalid(format!("the XML is damaged or cut off ({error}); export the atlas again")))?;
    let root = document.root_element();
    let frames = root.children().filter(|node| node.has_tag_name("SubTexture"));
    let regions: Vec<_> = frames.map(region).collect::<Result<_, _>>()?;
    Ok(AtlasDocument::of_regions(root.attribute("imagePath").map(String::from), &regions))
}

fn region(node: Node<'_, '_>) -> Result<Region, Error> {
    // `sign` is -1 for the attributes that hold an offset as a negative number.
    let read = |name: &str, sign: f64, default: Option<u32>| {
        let number = match node.attribute(name).map(|text| text.trim().parse::<f64>()) {
            Some(Ok(number)) => Some(sign * number).filter(|number| (0.0..=f64::from(SPRITE_SIDE)).contains(number)),
            Some(Err(_)) => None,
            None => default.map(f64::from),
        };
        number.map(|number| number.round() as u32).ok_or_else(|| {
            let (line, end) = (node.document().text_pos_at(node.range().start).row, sign * f64::from(SPRITE_SIDE));
            Error::invalid(format!("line {line}: {name} is missing or wrong; give it a number from 0 to {end}"))
        })
    };
    let is_turned = node.attribute("rotated").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let [width, height] = [read("width", 1.0, None)?, read("height", 1.0, None)?];
    Ok(Region {
        name: node.attribute("name").unwrap_or_default().into(),
        corner: [read("x", 1.0, None)?, read("y", 1.0, None)?],
        trimmed_size: if is_turned { [height, width] } else { [width, height] },
        is_turned,
        offset: [read("frameX", -1.0, Some(0))?, read("frameY", -1.0, Some(0))?],
        size: [read("frameWidth", 1.0, Some(0))?, read("frameHeight", 1.0, Some(0))?],
    })
}
