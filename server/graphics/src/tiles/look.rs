//! The value of the field `tiles`: a map's description, and its cells.

use std::{fmt::Write, sync::Arc};

#[cfg(feature = "schema")]
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use spritecast_values::{Error, Name, Whole};
use xxhash_rust::xxh3::xxh3_128;

use super::{
    cell::Cell,
    cells::Cells,
    packed::PackedCells,
    spec::{CellList, FrameKey, TilesSpec},
};
use crate::{formats::pixels::Reserve, limits::LISTED_CELLS};

/// A tile map. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tiles {
    /// It has `rows`, and no `cells`.
    pub(super) spec: Arc<TilesSpec>,
    pub(super) spec_id: u128,
    spec_bytes: usize,
    /// Blank while they are pending.
    cells: Cells,
    pending: Option<Pending>,
}

/// What a write has in place of cells.
#[derive(Clone, Debug, PartialEq)]
enum Pending {
    /// Nothing, so the object's cells stay.
    Absent,
    /// Unpacking is slow and takes memory, so it is not done while a request is parsed.
    Packed(PackedCells),
}

impl Tiles {
    fn new(mut spec: TilesSpec) -> Result<Self, Error> {
        let (columns, given) = (spec.columns.get(), spec.cells.take());
        let rows = match (&given, spec.rows) {
            (Some(CellList::Plain(list)), rows) => {
                let rows = rows.map_or(list.len().div_ceil(columns as usize) as u32, Whole::get);
                if list.len() as u64 != u64::from(columns) * u64::from(rows) {
                    let fault = format!("{} cells do not fill {rows} rows of {columns}", list.len());
                    return Err(Error::invalid(format!("{fault}; give every cell, with -1 for an empty one")));
                }
                rows
            }
            (_, Some(rows)) => rows.get(),
            (_, None) => return Err(Error::invalid("the map's height is unknown; give rows, or cells as a list")),
        };
        let (cells, pending) = match given {
            Some(CellList::Plain(list)) => {
                let mut list = list.into_iter();
                let mut read_row = |row: &mut [Cell]| {
                    row.iter_mut().zip(&mut list).for_each(|(cell, given)| *cell = given);
                    Ok(())
                };
                (Cells::from_rows([columns, rows], &mut read_row, &|_| Ok(()))?, None)
            }
            Some(CellList::Packed(packed)) => (Cells::blank([columns, rows])?, Some(Pending::Packed(packed))),
            None => (Cells::blank([columns, rows])?, Some(Pending::Absent)),
        };
        spec.rows = Some(Whole(rows));
        // The text has every field, and is longer than the memory that they take.
        let mut text = String::new();
        write!(text, "{spec:?}").expect("a string takes any text");
        Ok(Self {
            spec: Arc::new(spec),
            spec_id: xxh3_128(text.as_bytes()),
            spec_bytes: 2 * text.len(),
            cells,
            pending,
        })
    }

    /// The cells.
    #[inline]
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    /// The same map with other cells, of the same size.
    #[must_use]
    pub fn with_cells(&self, cells: Cells) -> Self {
        assert_eq!(cells.size(), self.cells.size());
        Self { spec: self.spec.clone(), cells, pending: None, ..*self }
    }

    /// The map as a read of its object gives it: without the cells, if they are too many for a list.
    #[must_use]
    pub fn abridged(&self) -> Self {
        let is_large = self.cells.count_all() > LISTED_CELLS;
        Self { pending: is_large.then_some(Pending::Absent), ..self.clone() }
    }

    /// Whether the cells have yet to be unpacked.
    pub fn is_packed(&self) -> bool {
        matches!(self.pending, Some(Pending::Packed(_)))
    }

    /// Unpacks packed cells, and tells `reserve` their bytes.
    pub fn unpack(&mut self, reserve: Reserve<'_>) -> Result<(), Error> {
        if let Some(Pending::Packed(packed)) = &self.pending {
            *self = self.with_cells(packed.unpack(self.cells.size(), reserve).map_err(|error| error.at("cells"))?);
        }
        Ok(())
    }

    /// If the map was written without cells, gives it those of `old`, provided that it has as many columns and rows.
    pub fn inherit_cells(&mut self, old: &Self) {
        if self.pending == Some(Pending::Absent) && old.cells.size() == self.cells.size() {
            *self = self.with_cells(old.cells.clone());
        }
    }

    /// Makes a written map ready to be an object's look.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.unpack(&|_| Ok(())).map(|()| self.pending = None)
    }

    /// The names of the sprites, in the order of their frames.
    pub fn sprites(&self) -> impl Iterator<Item = &Name> {
        self.spec.sprite.all().iter().map(|source| source.name())
    }

    /// Whether some frame blocks.
    #[inline]
    pub fn has_solid(&self) -> bool {
        !self.spec.solid.is_empty()
    }

    /// Whether some cell has an animation.
    pub fn is_animated(&self) -> bool {
        let animations = &self.spec.animations;
        !animations.is_empty() && self.cells.distinct().any(|cell| animations.contains_key(&FrameKey(cell.frame())))
    }

    /// The bytes that the map holds.
    pub fn memory(&self) -> usize {
        let packed = if let Some(Pending::Packed(packed)) = &self.pending { packed.base64.0.len() } else { 0 };
        size_of::<Self>() + self.spec_bytes + self.cells.memory() + packed
    }
}

impl PartialEq for Tiles {
    fn eq(&self, other: &Self) -> bool {
        (self.spec_id, self.cells.id(), &self.pending) == (other.spec_id, other.cells.id(), &other.pending)
    }
}

impl Serialize for Tiles {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let ([columns, rows], mut spec) = (self.cells.size(), TilesSpec::clone(&self.spec));
        spec.cells = match &self.pending {
            Some(Pending::Absent) => None,
            Some(Pending::Packed(packed)) => Some(CellList::Packed(packed.clone())),
            None if self.cells.count_all() > LISTED_CELLS => {
                Some(CellList::Packed(PackedCells::pack(&self.cells).map_err(ser::Error::custom)?))
            }
            None => {
                spec.rows = None;
                let cell = |index| self.cells.get([index % columns, index / columns]);
                Some(CellList::Plain((0..columns * rows).map(cell).collect()))
            }
        };
        spec.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Tiles {
    #[inline(never)]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(TilesSpec::deserialize(from)?).map_err(de::Error::custom)
    }
}

#[cfg(feature = "schema")]
impl JsonSchema for Tiles {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        TilesSpec::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        TilesSpec::json_schema(generator)
    }
}
