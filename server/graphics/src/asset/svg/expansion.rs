//! Weighs what an SVG's references expand to, before usvg expands them.
//!
//! A few elements that each use, mask or mark with the one before ten times would be billions.

use std::{cell::Cell, collections::BTreeMap};

use resvg::usvg::roxmltree::{Document, Node};
use simplecss::{AttributeOperator, PseudoClass, StyleSheet};

use super::{
    arcs::{self, Units},
    too_many_elements,
};
use spritecast_values::Error;

use crate::{limits::SVG_DEPTH, limits::SVG_ELEMENTS};

/// The weight of an element. A byte of its attributes weighs 1, and so does a step of matching a style rule.
const ELEMENT: u64 = 128;
const ALLOWANCE: u64 = ELEMENT * SVG_ELEMENTS as u64;
/// The weight of a character of text, which becomes an outline.
const CHARACTER: u64 = 256;

/// Adds the document's weight to `spent`, and refuses it once that is past the allowance.
pub(super) fn weigh(document: &Document<'_>, spent: &mut u64) -> Result<(), Error> {
    let mut styles = StyleSheet::new();
    let mut ids = BTreeMap::<&str, Vec<Node<'_, '_>>>::new();
    for node in document.descendants().filter(Node::is_element) {
        if let Some(id) = node.attribute("id") {
            ids.entry(id).or_default().push(node);
        }
        if node.tag_name().name() == "style" {
            let text = node.text().unwrap_or_default();
            // A rule's declarations are copied for each of its selectors, and all rules are sorted again.
            let copies = text.split('}').map(|rule| (rule.matches(',').count() * rule.matches(':').count()) as u64);
            spend(spent, 8 * copies.sum::<u64>() + 8 * styles.rules.len() as u64)?;
            styles.parse_more(text);
        }
    }
    let mut walk = Walk { styles, ids, open: Vec::new(), units: Units::default(), spent };
    walk.visit(document.root_element(), &[], 1)
}

fn spend(spent: &mut u64, weight: u64) -> Result<(), Error> {
    *spent = spent.saturating_add(weight);
    if *spent > ALLOWANCE { Err(too_many_elements()) } else { Ok(()) }
}

/// A reference from one element to another.
#[derive(Clone, Copy)]
struct Link<'a> {
    property: &'a str,
    target: &'a str,
}

impl Link<'_> {
    fn is_inherited(&self) -> bool {
        matches!(self.property, "fill" | "stroke") || self.property.starts_with("marker")
    }

    /// How many times it is drawn for one element.
    fn copies(&self, node: Node<'_, '_>) -> u64 {
        const SHAPE_VERTICES: usize = 8;
        match self.property {
            "marker" | "marker-mid" => {
                let outlines = ["d", "points"].map(|name| node.attribute(name).map_or(0, str::len));
                (SHAPE_VERTICES + outlines[0] + outlines[1] / 2) as u64
            }
            _ => 1,
        }
    }
}

struct Walk<'a, 'input, 'spent> {
    styles: StyleSheet<'a>,
    /// Of elements that share an id, any may be the one that is taken.
    ids: BTreeMap<&'a str, Vec<Node<'a, 'input>>>,
    /// The elements that led to the present one.
    open: Vec<Node<'a, 'input>>,
    /// Those of the present element.
    units: Units,
    spent: &'spent mut u64,
}

impl<'a, 'input> Walk<'a, 'input, '_> {
    fn visit(&mut self, node: Node<'a, 'input>, inherited: &[Link<'a>], copies: u64) -> Result<(), Error> {
        if self.open.len() >= SVG_DEPTH as usize {
            return Err(Error::limit(format!(
                "the SVG nests past the limit of {SVG_DEPTH} levels; flatten its groups"
            )));
        }
        self.open.push(node);
        let outer = self.units;
        let mut links = self.links(node, copies)?;
        let is_drawn = !matches!(node.tag_name().name(), "g" | "svg" | "defs");
        for link in links.iter().chain(inherited).filter(|link| is_drawn || !link.is_inherited()) {
            self.follow(link, &[links.as_slice(), inherited].concat(), copies.saturating_mul(link.copies(node)))?;
        }
        links.extend(inherited);
        links.retain(Link::is_inherited);
        for child in node.children().filter(Node::is_element) {
            self.visit(child, &links, copies)?;
        }
        self.open.pop();
        self.units = outer;
        Ok(())
    }

    /// `around` is what holds at the element that the link starts from.
    fn follow(&mut self, link: &Link<'a>, around: &[Link<'a>], copies: u64) -> Result<(), Error> {
        let is_use = link.property == "href" && self.open.last().is_some_and(|from| from.tag_name().name() == "use");
        spend(self.spent, around.len() as u64)?;
        for target in self.ids.get(link.target).cloned().unwrap_or_default() {
            spend(self.spent, self.open.len() as u64)?;
            match self.open.contains(&target) {
                true if is_use => {
                    return Err(Error::invalid("the SVG nests without end: an element uses itself; remove that use"));
                }
                true => continue,
                false => {}
            }
            // What is used inherits from the user, and a mask or a marker from where it is written.
            let (mut inherited, outer) = (if is_use { around.to_vec() } else { Vec::new() }, self.units);
            let ancestors = target.ancestors().skip(1).filter(|ancestor| !is_use && ancestor.is_element());
            for ancestor in ancestors.collect::<Vec<_>>().into_iter().rev() {
                inherited.extend(self.links(ancestor, 0)?);
            }
            inherited.retain(Link::is_inherited);
            self.visit(target, &inherited, copies)?;
            self.units = outer;
        }
        Ok(())
    }

    /// Pays for so many copies of an element, takes on its units, and finds what it refers to in its attributes and styles.
    fn links(&mut self, node: Node<'a, 'input>, copies: u64) -> Result<Vec<Link<'a>>, Error> {
        let steps = Cell::new(*self.spent);
        let rules = self.styles.rules.iter().filter(|rule| rule.selector.matches(&Styled { node, steps: &steps }));
        let mut values: Vec<_> = rules.flat_map(|rule| &rule.declarations).map(|set| (set.name, set.value)).collect();
        *self.spent = steps.get();
        for attribute in node.attributes() {
            match attribute.name() {
                "style" => values
                    .extend(simplecss::DeclarationTokenizer::from(attribute.value()).map(|set| (set.name, set.value))),
                name => values.push((name, attribute.value())),
            }
        }
        let bytes = values.iter().map(|(_, value)| 1 + value.len() as u64).sum::<u64>();
        spend(
            self.spent,
            (ELEMENT + bytes + text_weight(node)).saturating_mul(copies).max(values.len() as u64 + bytes / 16),
        )?;
        self.units = self.units.within(node.tag_name().name(), &values)?;
        for &(name, value) in &values {
            spend(self.spent, arcs::weigh(name, value, self.units)?.saturating_mul(copies))?;
        }
        Ok(values.into_iter().flat_map(|(property, value)| targets(property, value)).collect())
    }
}

fn text_weight(node: Node<'_, '_>) -> u64 {
    if !matches!(node.tag_name().name(), "text" | "tref") {
        return 0;
    }
    // A `tref` may copy any text of the document.
    let holder = if node.tag_name().name() == "tref" { node.document().root() } else { node };
    let length: u64 =
        holder.descendants().filter(Node::is_text).map(|part| part.text().map_or(0, str::len) as u64).sum();
    // Parts of usvg's layout take time by the square of the length.
    length * CHARACTER + length * length / 8
}

fn targets<'a>(property: &'a str, value: &'a str) -> impl Iterator<Item = Link<'a>> {
    let direct = value.trim().strip_prefix('#').filter(|_| property == "href");
    let urls = value.split("url(").skip(1).filter_map(|url| {
        let url = url.trim_start();
        let end = url.chars().next().filter(|quote| matches!(quote, '"' | '\'')).unwrap_or(')');
        url.trim_start_matches(end).split(end).next()?.trim().strip_prefix('#')
    });
    // usvg ends a name at a space in some places, and not in others.
    let names = direct.into_iter().chain(urls).flat_map(|name| [Some(name), name.split_once(' ').map(|parts| parts.0)]);
    names.flatten().map(move |target| Link { property, target })
}

/// An element for the style rules, which counts their steps and stops them when the allowance is spent.
struct Styled<'a, 'input, 'steps> {
    node: Node<'a, 'input>,
    steps: &'steps Cell<u64>,
}

impl<'a, 'input> Styled<'a, 'input, '_> {
    fn step(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() <= ALLOWANCE
    }

    fn go(&self, to: Option<Node<'a, 'input>>) -> Option<Self> {
        to.filter(|_| self.step()).map(|node| Self { node, steps: self.steps })
    }
}

impl simplecss::Element for Styled<'_, '_, '_> {
    fn parent_element(&self) -> Option<Self> {
        self.go(self.node.parent_element())
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.go(self.node.prev_sibling_element())
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.step() && self.node.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        self.step() && self.node.attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        self.step() && class == PseudoClass::FirstChild && self.node.prev_sibling_element().is_none()
    }
}
