//! Rewrites an SVG that uses modern CSS into one that usvg can read, which would draw such a colour black.
//!
//! The style sheets are applied here, since custom properties are inherited. Each element gets a `style` attribute in
//! which `var()`, `light-dark()` and colour functions are replaced by their values.

use std::{cell::Cell, collections::BTreeMap, fmt::Write};

use resvg::usvg::roxmltree::{Document, Node};
use simplecss::{DeclarationTokenizer, Selector};
use spritecast_values::{CollectByInsertion, Error};

use super::{
    colors,
    css::{self, Declaration},
    errors::too_many_elements,
    expansion::{CountingElement, add_cost},
};
use crate::limits::{SVG_BYTES, SVG_DEPTH};

/// A file that has none of these is left as it is.
const SIGNS: &[&str] = &[
    "var(",
    "light-dark(",
    "color(",
    "color-mix(",
    "lab(",
    "lch(",
    "(from ",
    "%)",
    ":root",
    "color-scheme",
    "currentcolor",
    "rebeccapurple",
    "@import",
    "@layer",
    "@media",
    "@supports",
    "::",
    ":has(",
    ":is(",
    ":last-",
    ":not(",
    ":nth-",
    ":only-",
    ":where(",
    "-of-type",
    "^=",
    "$=",
    "*=",
];
/// A selector with one of these matches nothing in a still picture.
const INACTIVE: [&str; 4] = ["::", ":hover", ":focus", ":active"];
const COLOR_PROPERTIES: [&str; 6] = ["fill", "stroke", "color", "stop-color", "flood-color", "lighting-color"];
const SVG: &str = "http://www.w3.org/2000/svg";
const XLINK: &str = "http://www.w3.org/1999/xlink";
const XML: &str = "http://www.w3.org/XML/1998/namespace";
/// How deeply functions and variables may nest in one value.
const VALUE_DEPTH: u32 = 32;
/// The cost of resolving a function, in the units of [`add_cost`].
const FUNCTION_COST: u64 = 16;

pub(super) fn is_modern(text: &str) -> bool {
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// The text of the rewritten document, and warnings of what was not understood. The document must have passed
/// `expansion::check`, and the work is added to `cost`.
pub(super) fn rewrite(document: &Document<'_>, cost: &mut u64) -> Result<(String, Vec<String>), Error> {
    let is_css =
        |node: &Node<'_, '_>| node.has_tag_name("style") && matches!(node.attribute("type"), None | Some("text/css"));
    let sheets = document.descendants().filter(is_css).map(|style| {
        let text: String = style.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        // The parser of selectors does not know `:root`.
        css::without_comments(&text).replace("svg:root", "svg").replace(":root", "svg")
    });
    let (sheets, mut blocks) = (sheets.collect::<Vec<_>>(), Vec::new());
    sheets.iter().for_each(|sheet| css::collect_rules(sheet, 0, &mut blocks));
    let (mut rules, mut unknown_selector) = (Vec::new(), None);
    for (selectors, block) in blocks {
        add_cost(cost, 8 * selectors.len() as u64)?;
        for text in css::split(selectors, b',') {
            match Selector::parse(text) {
                _ if INACTIVE.iter().any(|sign| text.contains(sign)) && !text.contains(":not(") => {}
                Some(selector) => rules.push((selector, block)),
                None => _ = unknown_selector.get_or_insert(text),
            }
        }
    }
    rules.sort_by_key(|(selector, _)| selector.specificity());
    let mut ids = BTreeMap::new();
    document.descendants().for_each(|node| _ = node.attribute("id").map(|id| ids.entry(id).or_insert(node)));

    let mut writer = Writer { rules, ids, cost, copies: String::new(), copy_count: 0, unknown_color: None };
    let mut text = String::new();
    writer.element(document.root_element(), &Scope::default(), None, &mut text)?;
    let ignored = |what: &str, text: &str, cure: &str| {
        let start: String = text.chars().take(80).collect();
        format!("the SVG's {what} {start:?} is not understood, and is ignored; {cure}")
    };
    let color = writer.unknown_color.map(|color| ignored("colour", &color, "write it as #rrggbb"));
    let selector = unknown_selector.map(|selector| ignored("selector", selector, "select by a class or an id"));
    Ok((text, color.into_iter().chain(selector).collect()))
}

/// What an element inherits.
#[derive(Default)]
struct Scope<'a> {
    parent: Option<&'a Scope<'a>>,
    /// The custom properties that the element itself sets.
    variables: BTreeMap<&'a str, &'a str>,
    /// The element's own `color`.
    color: Option<String>,
    is_dark: bool,
    /// An element below the root has set a custom property.
    has_local_variables: bool,
    is_in_copy: bool,
    /// 1 for the root.
    depth: u32,
}

impl<'a> Scope<'a> {
    fn outwards(&self) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.parent)
    }
}

struct Writer<'a, 'input> {
    /// Each selector and its block, in the order in which they apply.
    rules: Vec<(Selector<'a>, &'a str)>,
    ids: BTreeMap<&'a str, Node<'a, 'input>>,
    cost: &'a mut u64,
    /// The targets of `use` elements, each as it looks with the custom properties of its `use`.
    copies: String,
    copy_count: usize,
    unknown_color: Option<String>,
}

impl<'a, 'input> Writer<'a, 'input> {
    /// `copy_id` is given for the top element of a copy.
    fn element(
        &mut self,
        node: Node<'a, 'input>,
        parent: &Scope<'_>,
        copy_id: Option<&str>,
        out: &mut String,
    ) -> Result<(), Error> {
        if parent.depth > 2 * SVG_DEPTH || out.len() + self.copies.len() > 2 * SVG_BYTES {
            return Err(too_many_elements());
        }
        let inline = css::without_comments(node.attribute("style").unwrap_or_default());
        let declarations = self.cascade(node, &inline)?;
        let last = |name: &str| declarations.iter().rfind(|set| set.name == name).map(|set| set.value);
        let custom = declarations.iter().filter(|set| set.name.starts_with("--"));
        let variables: BTreeMap<_, _> = custom.map(|set| (set.name, set.value)).collect_by_insertion();
        let mut scope = Scope {
            parent: Some(parent),
            has_local_variables: parent.has_local_variables || parent.depth > 0 && !variables.is_empty(),
            variables,
            color: None,
            is_dark: last("color-scheme")
                .map_or(parent.is_dark, |schemes| schemes.contains("dark") && !schemes.contains("light")),
            is_in_copy: parent.is_in_copy || copy_id.is_some(),
            depth: parent.depth + 1,
        };
        if let Some(color) = last("color").or(node.attribute("color")) {
            scope.color = self.resolve(color, &scope, 0)?.filter(|color| color.parse::<svgtypes::Color>().is_ok());
        }
        let (style, unset) = self.style(&declarations, &scope)?;

        let name = node.tag_name().name();
        out.extend(["<", name]);
        let namespace = node.tag_name().namespace();
        if parent.depth == 0
            || copy_id.is_some()
            || node.parent_element().and_then(|outer| outer.tag_name().namespace()) != namespace
        {
            write_attribute(out, "xmlns", namespace.unwrap_or_default());
        }
        if parent.depth == 0 {
            write_attribute(out, "xmlns:xlink", XLINK);
        }
        let new_target = self.copy_target(node, &scope)?;
        for attribute in node.attributes() {
            let (name, value) = (attribute.name(), attribute.value());
            let is_replaced =
                name == "style" || name == "id" && scope.is_in_copy || name == "href" && new_target.is_some();
            match attribute.namespace() {
                _ if is_replaced || unset.contains(&name) => {}
                Some(XLINK) => write_attribute(out, &format!("xlink:{name}"), value),
                Some(XML) => write_attribute(out, &format!("xml:{name}"), value),
                Some(SVG) if !node.has_attribute(name) => write_attribute(out, name, value),
                Some(_) => {}
                None if name != "href"
                    && (COLOR_PROPERTIES.contains(&name) || name == "filter" || value.contains("var(")) =>
                {
                    if let Some(value) = self.resolve(value, &scope, 0)?.filter(|value| self.is_valid(name, value)) {
                        write_attribute(out, name, &value);
                    }
                }
                None => write_attribute(out, name, value),
            }
        }
        let own = [
            ("id", copy_id),
            ("href", new_target.as_deref()),
            ("style", Some(&*style).filter(|style| !style.is_empty())),
        ];
        own.into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| write_attribute(out, name, value));
        out.push('>');
        for child in node.children() {
            if child.is_text() {
                write_escaped(out, child.text().unwrap_or_default());
            } else if child.is_element() && !child.has_tag_name("style") {
                self.element(child, &scope, None, out)?;
            }
        }
        if parent.depth == 0 && !self.copies.is_empty() {
            out.extend(["<defs>", &self.copies, "</defs>"]);
        }
        out.extend(["</", name, ">"]);
        Ok(())
    }

    /// The declarations for an element, of which a later one overrides an earlier.
    fn cascade<'s>(&mut self, node: Node<'a, 'input>, inline: &'s str) -> Result<Vec<Declaration<'s>>, Error>
    where
        'a: 's,
    {
        let (steps, mut declarations) = (Cell::new(*self.cost), Vec::new());
        let matching =
            self.rules.iter().filter(|(selector, _)| selector.matches(&CountingElement { node, steps: &steps }));
        let blocks: Vec<&'s str> = matching.map(|(_, block)| *block).chain([inline]).collect();
        *self.cost = steps.get();
        for block in blocks {
            add_cost(self.cost, block.len() as u64)?;
            declarations.extend(css::declarations(block));
        }
        declarations.sort_by_key(|set| set.is_important);
        Ok(declarations)
    }

    /// The text of the `style` attribute, and the properties that a variable without a value has reset.
    fn style<'s>(
        &mut self,
        declarations: &[Declaration<'s>],
        scope: &Scope<'_>,
    ) -> Result<(String, Vec<&'s str>), Error> {
        let (mut settled, mut kept, mut unset) = (foldhash::HashSet::default(), Vec::new(), Vec::new());
        for &Declaration { name, value, .. } in declarations.iter().rev().filter(|set| !set.name.starts_with("--")) {
            if settled.contains(name) {
                continue;
            }
            let resolved = self.resolve(value, scope, 0)?.filter(|value| self.is_valid(name, value));
            // usvg drops the rest of a style at the first declaration that it cannot split.
            let is_readable =
                |text: &String| DeclarationTokenizer::from(&**text).next().is_some_and(|set| text.ends_with(set.value));
            match resolved.map(|value| format!("{name}:{}", value.trim())).filter(is_readable) {
                Some(text) => kept.push(text),
                // As in browsers, a wrong value gives way to an earlier one, unless it comes from a variable.
                None if value.contains("var(") && COLOR_PROPERTIES.contains(&name) => unset.push(name),
                None => continue,
            }
            settled.insert(name);
        }
        kept.reverse();
        Ok((kept.join(";"), unset))
    }

    /// Whether this is anything but a colour that usvg cannot read.
    fn is_valid(&mut self, name: &str, value: &str) -> bool {
        let value = value.trim();
        let is_valid =
            !COLOR_PROPERTIES.contains(&name) || value == "inherit" || svgtypes::Paint::from_str(value).is_ok();
        if !is_valid && !["", "initial", "unset", "revert"].contains(&value) {
            self.unknown_color.get_or_insert_with(|| value.into());
        }
        is_valid
    }

    /// If this is a `use` that passes custom properties on, writes a copy of its target, and returns a link to that.
    fn copy_target(&mut self, node: Node<'a, 'input>, scope: &Scope<'_>) -> Result<Option<String>, Error> {
        if !scope.has_local_variables || !node.has_tag_name("use") {
            return Ok(None);
        }
        let link = node.attribute("href").or(node.attribute((XLINK, "href")));
        let Some(&target) = link.and_then(|link| self.ids.get(link.trim().strip_prefix('#')?)) else { return Ok(None) };
        self.copy_count += 1;
        let (id, mut copy) = (format!("spritecast-copy-{}", self.copy_count), String::new());
        self.element(target, scope, Some(&id), &mut copy)?;
        self.copies.push_str(&copy);
        Ok(Some(format!("#{id}")))
    }

    /// A value with its variables and colour functions replaced. `None` if a variable has no value.
    fn resolve(&mut self, mut value: &str, scope: &Scope<'_>, depth: u32) -> Result<Option<String>, Error> {
        add_cost(self.cost, value.len() as u64)?;
        if value.trim().eq_ignore_ascii_case("currentcolor") {
            return Ok(Some("currentColor".into()));
        }
        // The one name of CSS that usvg lacks.
        if value.trim().eq_ignore_ascii_case("rebeccapurple") {
            return Ok(Some("#663399".into()));
        }
        let mut resolved = String::new();
        while let Some(open) = css::find(value, b"(") {
            let before = value[..open].trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '-');
            let (name, rest) = (value[before.len()..open].to_ascii_lowercase(), &value[open + 1..]);
            let (arguments, after) = rest.split_at(css::find(rest, b")").unwrap_or(rest.len()));
            add_cost(self.cost, FUNCTION_COST)?;
            let Some(result) =
                (if depth < VALUE_DEPTH { self.call(&name, arguments, scope, depth + 1)? } else { None })
            else {
                return Ok(None);
            };
            resolved.extend([before, &result]);
            value = after.get(1..).unwrap_or_default();
        }
        Ok(Some(resolved + value))
    }

    fn call(&mut self, name: &str, arguments: &str, scope: &Scope<'_>, depth: u32) -> Result<Option<String>, Error> {
        let comma = css::find(arguments, b",");
        let (first, rest) = comma.map_or((arguments, None), |at| (&arguments[..at], Some(arguments[at + 1..].trim())));
        match name {
            "url" => Ok(Some(format!("url({arguments})"))),
            "var" => {
                let set = scope.outwards().find_map(|outer| Some((*outer.variables.get(first.trim())?, outer)));
                let value = set.map(|(value, outer)| self.resolve(value, outer, depth)).transpose()?.flatten();
                match (value, rest) {
                    (None, Some(fallback)) => self.resolve(fallback, scope, depth),
                    (value, _) => Ok(value),
                }
            }
            "light-dark" => self.resolve(rest.filter(|_| scope.is_dark).unwrap_or(first.trim()), scope, depth),
            _ => Ok(self.resolve(arguments, scope, depth)?.map(|arguments| {
                let current = scope.outwards().find_map(|outer| outer.color.as_deref()).unwrap_or("black");
                colors::to_hexadecimal(name, &arguments, current).unwrap_or_else(|| format!("{name}({arguments})"))
            })),
        }
    }
}

fn write_attribute(out: &mut String, name: &str, value: &str) {
    out.extend([" ", name, "=\""]);
    write_escaped(out, value);
    out.push('"');
}

fn write_escaped(out: &mut String, text: &str) {
    for letter in text.chars() {
        match letter {
            '<' | '>' | '&' | '"' => _ = write!(out, "&#{};", u32::from(letter)),
            _ => out.push(letter),
        }
    }
}
