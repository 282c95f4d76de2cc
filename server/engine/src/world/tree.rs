//! Reads pages of the tree of objects.

use std::borrow::Cow;

use spritecast_graphics::Text;
use spritecast_values::{Coord, Error, ErrorKind};

use super::World;
use crate::{
    model::{Record, TreeNode, TreePage, TreeQuery},
    store::{Flags, Slot, missing_object},
};

/// How much of a text a node holds.
const LABEL_CHARACTERS: usize = 60;

impl World {
    /// One page of the tree of objects.
    pub fn tree(&self, query: &TreeQuery) -> Result<TreePage, Error> {
        let (objects, columns) = (self.store.objects(), self.store.columns());
        let mut slots: Vec<Slot> = match &query.parent {
            Some(id) => {
                objects.children(objects.find(id).ok_or_else(|| missing_object(ErrorKind::NotFound, id))?).collect()
            }
            None => objects.slots().filter(|&slot| query.search.is_some() || columns.parent(slot).is_none()).collect(),
        };
        if let Some(search) = query.search.as_deref().map(str::to_lowercase) {
            slots.retain(|&slot| mentions(objects.record(slot), &search));
        }
        slots.sort_by_key(|&slot| columns.screen(slot));

        let wanted = query.around.as_ref().and_then(|id| objects.find(id));
        let page_of = |index: usize| index - index % query.limit.max(1);
        let offset = match wanted.and_then(|wanted| slots.iter().position(|&slot| slot == wanted)) {
            Some(index) => page_of(index),
            None if query.offset < slots.len() => query.offset,
            None => page_of(slots.len().saturating_sub(1)),
        };
        let nodes = slots[offset..].iter().take(query.limit).map(|&slot| self.tree_node(slot)).collect();
        let layered = objects.with_flags(Flags::LIVE | Flags::NEEDS_SORTING);
        let max_z = Coord(layered.into_iter().map(|slot| objects.record(slot).z.0).fold(0.0, f64::max));
        Ok(TreePage { total: slots.len(), offset, nodes, max_z })
    }

    fn tree_node(&self, slot: Slot) -> TreeNode {
        let (objects, record) = (self.store.objects(), self.store.objects().record(slot));
        let look = record.sprite().map(|_| "sprite").or(record.text().map(|_| "text"));
        TreeNode {
            id: record.id.clone(),
            screen: self.store.screens().get(self.store.columns().screen(slot)).name.clone(),
            look: look.or(record.shape().map(|_| "shape")).or(record.tiles().map(|_| "tiles")),
            label: label(record).map(|label| label.chars().take(LABEL_CHARACTERS).collect()),
            children: objects.children(slot).count(),
            visible: record.visible,
            failed: record.extra.script_status.error.is_some(),
        }
    }
}

fn label(record: &Record) -> Option<Cow<'_, str>> {
    record.sprite().map(|name| Cow::Borrowed(&**name)).or_else(|| record.text().map(Text::unstyled))
}

/// Whether the object's id, tags, script or label holds `search`, which is in lower case.
fn mentions(record: &Record, search: &str) -> bool {
    let holds = |text: &str| match text.is_ascii() {
        true => text.as_bytes().windows(search.len().max(1)).any(|part| part.eq_ignore_ascii_case(search.as_bytes())),
        false => text.to_lowercase().contains(search),
    };
    let mut names = [&record.id].into_iter().chain(&record.extra.script).chain(record.extra.tags.iter());
    search.is_empty() || names.any(|name| holds(name)) || label(record).is_some_and(|label| holds(&label))
}
