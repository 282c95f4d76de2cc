//! Rewrites one of Tiled's XML files as the JSON that Tiled would save for it.

use roxmltree::{Document, Node, ParsingOptions};
use serde_json::{Map, Value, json};
use spritecast_values::{CollectByInsertion, Error};

/// Levels of nested elements.
const MAX_DEPTH: usize = 64;
/// The attributes that stay text even if they look like numbers.
const TEXTS: [&str; 12] = [
    "backgroundcolor",
    "class",
    "color",
    "fontfamily",
    "name",
    "source",
    "template",
    "tintcolor",
    "trans",
    "type",
    "value",
    "version",
];
/// The attributes that are 0 or 1 in XML, and false or true in JSON.
const FLAGS: [&str; 10] =
    ["bold", "infinite", "italic", "kerning", "repeatx", "repeaty", "strikeout", "underline", "visible", "wrap"];

pub(crate) fn to_json(text: &str) -> Result<Value, Error> {
    let text = text.trim_start();
    // Old files name a DTD, which is not read. None of Tiled's defines an entity, which could expand without bound.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options)
        .map_err(|error| Error::invalid(format!("this is not valid XML ({error}); save it again in Tiled")))?;
    let root = document.root_element();
    let mut fields = element(root, 0)?;
    fields.insert("type".into(), root.tag_name().name().into());
    Ok(fields.into())
}

fn fault(node: Node<'_, '_>, message: impl std::fmt::Display) -> Error {
    Error::invalid(format!("line {}: {message}", node.document().text_pos_at(node.range().start).row))
}

fn children<'a, 'input>(node: Node<'a, 'input>) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(Node::is_element)
}

fn deeper(node: Node<'_, '_>, depth: usize) -> Result<usize, Error> {
    let too_deep = || fault(node, format_args!("this is past the limit of {MAX_DEPTH} levels; nest fewer"));
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(too_deep()) }
}

/// The number that a text stands for, or else the text.
fn number(text: &str) -> Value {
    let fraction = || text.trim().parse().ok().and_then(serde_json::Number::from_f64).map(Value::from);
    text.trim().parse::<i64>().ok().map(Value::from).or_else(fraction).unwrap_or_else(|| text.into())
}

fn attributes(node: Node<'_, '_>) -> Map<String, Value> {
    let typed = |name: &str, text: &str| match text {
        _ if TEXTS.contains(&name) => text.into(),
        "0" | "false" if FLAGS.contains(&name) => false.into(),
        "1" | "true" if FLAGS.contains(&name) => true.into(),
        _ => number(text),
    };
    let own = node.attributes().filter(|attribute| attribute.namespace().is_none());
    own.map(|attribute| (attribute.name().into(), typed(attribute.name(), attribute.value()))).collect_by_insertion()
}

fn text(node: Node<'_, '_>) -> String {
    node.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

fn push(fields: &mut Map<String, Value>, key: &str, item: impl Into<Value>) {
    match fields.get_mut(key) {
        Some(Value::Array(list)) => list.push(item.into()),
        _ => drop(fields.insert(key.into(), Value::Array(vec![item.into()]))),
    }
}

fn element(node: Node<'_, '_>, depth: usize) -> Result<Map<String, Value>, Error> {
    let (mut fields, depth) = (attributes(node), deeper(node, depth)?);
    for child in children(node) {
        let name = child.tag_name().name();
        let value = match (node.tag_name().name(), name) {
            ("template", "tileset" | "object") | ("tile", "objectgroup") | (_, "tileoffset" | "grid") => {
                element(child, depth)?.into()
            }
            (_, "tileset" | "tile" | "object") => {
                push(&mut fields, &format!("{name}s"), element(child, depth)?);
                continue;
            }
            (_, "layer" | "objectgroup" | "imagelayer" | "group") => {
                let mut layer = element(child, depth)?;
                layer.insert("type".into(), if name == "layer" { "tilelayer" } else { name }.into());
                push(&mut fields, "layers", layer);
                continue;
            }
            (_, "data") => {
                fields.extend(attributes(child));
                for chunk in children(child).filter(|chunk| chunk.has_tag_name("chunk")) {
                    let mut entry = attributes(chunk);
                    entry.insert("data".into(), cells(chunk));
                    push(&mut fields, "chunks", entry);
                }
                cells(child)
            }
            (_, "image") => {
                fields.extend(child.attribute("trans").map(|color| ("transparentcolor".into(), color.into())));
                let embedded = children(child).next().map(|data| format!("data:;base64,{}", text(data)));
                child.attribute("source").map(String::from).or(embedded).into()
            }
            (_, "properties") => children(child).map(|entry| property(entry, depth)).collect::<Result<_, _>>()?,
            (_, "animation") => children(child).map(attributes).collect(),
            (_, "polygon" | "polyline") => points(child)?,
            (_, "text") => {
                let mut entry = attributes(child);
                entry.insert("text".into(), text(child).into());
                entry.into()
            }
            // This is all there is to an ellipse, a point or a capsule. Of anything else the name is enough.
            _ => true.into(),
        };
        fields.insert(name.into(), value);
    }
    Ok(fields)
}

/// The text of some cells. Those that are elements become a list with commas.
fn cells(node: Node<'_, '_>) -> Value {
    let tiles = children(node).filter(|tile| tile.has_tag_name("tile"));
    let listed: String = tiles.flat_map(|tile| [tile.attribute("gid").unwrap_or("0"), ","]).collect();
    if listed.is_empty() { text(node) } else { listed }.into()
}

fn points(node: Node<'_, '_>) -> Result<Value, Error> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',').ok_or_else(|| fault(node, "a point is not x,y; save it again in Tiled"))?;
        Ok(json!({ "x": number(x), "y": number(y) }))
    };
    node.attribute("points").unwrap_or_default().split_whitespace().map(point).collect()
}

/// A property, or an item of a list.
fn property(node: Node<'_, '_>, depth: usize) -> Result<Value, Error> {
    let (kind, depth) = (node.attribute("type").unwrap_or("string"), deeper(node, depth)?);
    let given = node.attribute("value").map_or_else(|| text(node), String::from);
    let value = match kind {
        "bool" => matches!(&*given, "true" | "1").into(),
        "int" | "float" | "object" => number(&given),
        "list" => children(node).map(|item| property(item, depth)).collect::<Result<_, _>>()?,
        "class" => {
            let member = |member| Ok((member_name(member), property(member, depth)?["value"].take()));
            children(node).flat_map(children).map(member).collect::<Result<Map<_, _>, Error>>()?.into()
        }
        _ => given.into(),
    };
    Ok(json!({ "name": member_name(node), "type": kind, "value": value }))
}

fn member_name(node: Node<'_, '_>) -> String {
    node.attribute("name").unwrap_or_default().into()
}
