//! Estimates the size of an SVG with its references expanded, before usvg expands them.
//!
//! A few elements that each refer to the previous one ten times, through `use`, a mask or a marker, would expand to
//! billions.

use std::{cell::Cell, collections::BTreeMap};

use resvg::usvg::roxmltree::{Document, Node};
use simplecss::{AttributeOperator, PseudoClass, StyleSheet};
use spritecast_values::Error;

use super::{
    arcs::{self, UnitBounds},
    errors::too_many_elements,
};
use crate::limits::{SVG_DEPTH, SVG_ELEMENTS};

/// The cost of an element. A byte of its attributes costs 1, and so does a step of matching a style rule.
const ELEMENT_COST: u64 = 128;
const MAX_COST: u64 = ELEMENT_COST * SVG_ELEMENTS as u64;
/// The cost of a character of text, which becomes an outline.
const CHARACTER_COST: u64 = 256;

/// Adds the document's cost to `total`, and rejects the document once that exceeds [`MAX_COST`].
pub(super) fn check(document: &Document<'_>, total: &mut u64) -> Result<(), Error> {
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
            add_cost(total, 8 * copies.sum::<u64>() + 8 * styles.rules.len() as u64)?;
            styles.parse_more(text);
        }
    }
    let mut walker = Walker { styles, ids, stack: Vec::new(), units: UnitBounds::default(), total };
    walker.visit(document.root_element(), &[], 1)
}

pub(super) fn add_cost(total: &mut u64, cost: u64) -> Result<(), Error> {
    *total = total.saturating_add(cost);
    if *total > MAX_COST { Err(too_many_elements()) } else { Ok(()) }
}

/// A reference from one element to another.
#[derive(Clone, Copy)]
struct Reference<'a> {
    property: &'a str,
    target: &'a str,
}

impl Reference<'_> {
    fn is_inherited(&self) -> bool {
        matches!(self.property, "fill" | "stroke") || self.property.starts_with("marker")
    }

    /// How many times the target is drawn for `node`. A marker may be drawn at every vertex.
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

/// Visits each element as often as usvg would copy it.
struct Walker<'a, 'input, 'total> {
    styles: StyleSheet<'a>,
    /// The elements by id. Where several share an id, usvg may pick any, so all are counted.
    ids: BTreeMap<&'a str, Vec<Node<'a, 'input>>>,
    /// The path of parents and references that led to the current element.
    stack: Vec<Node<'a, 'input>>,
    /// The bounds inside the current element.
    units: UnitBounds,
    total: &'total mut u64,
}

impl<'a, 'input> Walker<'a, 'input, '_> {
    fn visit(&mut self, node: Node<'a, 'input>, inherited: &[Reference<'a>], copies: u64) -> Result<(), Error> {
        if self.stack.len() >= SVG_DEPTH as usize {
            return Err(Error::limit(format!(
                "the SVG nests past the limit of {SVG_DEPTH} levels; flatten its groups"
            )));
        }
        self.stack.push(node);
        let outer = self.units;
        let mut references = self.enter(node, copies)?;
        let is_drawn = !matches!(node.tag_name().name(), "g" | "svg" | "defs");
        for reference in references.iter().chain(inherited).filter(|reference| is_drawn || !reference.is_inherited()) {
            self.follow(
                reference,
                &[references.as_slice(), inherited].concat(),
                copies.saturating_mul(reference.copies(node)),
            )?;
        }
        references.extend(inherited);
        references.retain(Reference::is_inherited);
        for child in node.children().filter(Node::is_element) {
            self.visit(child, &references, copies)?;
        }
        self.stack.pop();
        self.units = outer;
        Ok(())
    }

    /// Visits the targets of `reference`. `in_effect` holds the references that apply to the element that it starts
    /// from.
    fn follow(&mut self, reference: &Reference<'a>, in_effect: &[Reference<'a>], copies: u64) -> Result<(), Error> {
        let is_use =
            reference.property == "href" && self.stack.last().is_some_and(|from| from.tag_name().name() == "use");
        add_cost(self.total, in_effect.len() as u64)?;
        for target in self.ids.get(reference.target).cloned().unwrap_or_default() {
            add_cost(self.total, self.stack.len() as u64)?;
            match self.stack.contains(&target) {
                true if is_use => {
                    return Err(Error::invalid("the SVG nests without end: an element uses itself; remove that use"));
                }
                true => continue,
                false => {}
            }
            // The target of a `use` inherits from that `use`. A mask or a marker inherits from its own ancestors.
            let (mut inherited, outer) = (if is_use { in_effect.to_vec() } else { Vec::new() }, self.units);
            let ancestors = target.ancestors().skip(1).filter(|ancestor| !is_use && ancestor.is_element());
            for ancestor in ancestors.collect::<Vec<_>>().into_iter().rev() {
                inherited.extend(self.enter(ancestor, 0)?);
            }
            inherited.retain(Reference::is_inherited);
            self.visit(target, &inherited, copies)?;
            self.units = outer;
        }
        Ok(())
    }

    /// Adds the cost of `copies` copies of an element and updates the unit bounds. Returns the references in the
    /// element's attributes and styles.
    fn enter(&mut self, node: Node<'a, 'input>, copies: u64) -> Result<Vec<Reference<'a>>, Error> {
        let steps = Cell::new(*self.total);
        let rules =
            self.styles.rules.iter().filter(|rule| rule.selector.matches(&CountingElement { node, steps: &steps }));
        let mut values: Vec<_> = rules.flat_map(|rule| &rule.declarations).map(|set| (set.name, set.value)).collect();
        *self.total = steps.get();
        for attribute in node.attributes() {
            match attribute.name() {
                "style" => values
                    .extend(simplecss::DeclarationTokenizer::from(attribute.value()).map(|set| (set.name, set.value))),
                name => values.push((name, attribute.value())),
            }
        }
        let bytes = values.iter().map(|(_, value)| 1 + value.len() as u64).sum::<u64>();
        add_cost(
            self.total,
            (ELEMENT_COST + bytes + text_cost(node)).saturating_mul(copies).max(values.len() as u64 + bytes / 16),
        )?;
        self.units = self.units.within(node.tag_name().name(), &values)?;
        for &(name, value) in &values {
            add_cost(self.total, arcs::property_cost(name, value, self.units)?.saturating_mul(copies))?;
        }
        Ok(values.into_iter().flat_map(|(property, value)| references_in(property, value)).collect())
    }
}

fn text_cost(node: Node<'_, '_>) -> u64 {
    if !matches!(node.tag_name().name(), "text" | "tref") {
        return 0;
    }
    // A `tref` may copy any text of the document.
    let holder = if node.tag_name().name() == "tref" { node.document().root() } else { node };
    let length: u64 =
        holder.descendants().filter(Node::is_text).map(|part| part.text().map_or(0, str::len) as u64).sum();
    // Parts of usvg's layout take time by the square of the length.
    length * CHARACTER_COST + length * length / 8
}

fn references_in<'a>(property: &'a str, value: &'a str) -> impl Iterator<Item = Reference<'a>> {
    let direct = value.trim().strip_prefix('#').filter(|_| property == "href");
    let urls = value.split("url(").skip(1).filter_map(|url| {
        let url = url.trim_start();
        let end = url.chars().next().filter(|quote| matches!(quote, '"' | '\'')).unwrap_or(')');
        url.trim_start_matches(end).split(end).next()?.trim().strip_prefix('#')
    });
    // usvg ends a name at a space in some places, and not in others.
    let names = direct.into_iter().chain(urls).flat_map(|name| [Some(name), name.split_once(' ').map(|parts| parts.0)]);
    names.flatten().map(move |target| Reference { property, target })
}

/// An element for CSS selectors to match. It counts their steps, and fails every match once the count exceeds
/// [`MAX_COST`].
pub(super) struct CountingElement<'a, 'input, 'steps> {
    pub node: Node<'a, 'input>,
    pub steps: &'steps Cell<u64>,
}

impl<'a, 'input> CountingElement<'a, 'input, '_> {
    fn step(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() <= MAX_COST
    }

    fn step_to(&self, to: Option<Node<'a, 'input>>) -> Option<Self> {
        to.filter(|_| self.step()).map(|node| Self { node, steps: self.steps })
    }
}

impl simplecss::Element for CountingElement<'_, '_, '_> {
    fn parent_element(&self) -> Option<Self> {
        self.step_to(self.node.parent_element())
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.step_to(self.node.prev_sibling_element())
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
