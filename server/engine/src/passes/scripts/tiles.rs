//! What a running script can read and change of a tile map.

use spritecast_graphics::{Cell, TileSolids};
use spritecast_protocol::WorldRect;
use spritecast_values::Error;

use super::{ObjectRef, ScriptHost, WriteCost};
use crate::model::{CellBlock, Field};

/// Fails if a script writes packed cells, whose cost it could not be stopped from running up.
pub(super) fn check_unpacked(field: &Field) -> Result<(), Error> {
    let refusal = || Error::invalid("a script cannot unpack cells; give a list, or use set_tile").at("tiles.cells");
    if field.is_packed() { Err(refusal()) } else { Ok(()) }
}

impl ScriptHost<'_> {
    /// The cell in a column and a row of a map, or `None` outside it.
    pub fn tile(&self, object: ObjectRef, place: [f64; 2]) -> Result<Option<Cell>, Error> {
        let cells = self.record(object)?.required_tiles()?.cells();
        let is_inside = (0..2).all(|axis| (0.0..f64::from(cells.size()[axis])).contains(&place[axis]));
        Ok(is_inside.then(|| cells.get(place.map(|index| index as u32))))
    }

    /// Changes cells of a map. Returns the cost of drawing new tiles, and the length of the lists that were copied.
    pub fn set_tiles(&mut self, object: ObjectRef, block: CellBlock) -> Result<(WriteCost, usize), Error> {
        let summary = |host: &Self| {
            let cells = host.record(object)?.required_tiles()?.cells();
            Ok::<_, Error>((
                cells.distinct_id(),
                cells.distinct().len() + (cells.size()[0] + cells.size()[1]) as usize / 8,
            ))
        };
        let (before, copied) = summary(self)?;
        let cost = self.write(object, self.record(object)?.edited_tiles(&[block])?)?;
        Ok((if summary(self)?.0 == before { WriteCost::default() } else { cost }, copied))
    }

    /// The column and the row of the cell that holds a point of a map's screen.
    pub fn cell_at(&self, object: ObjectRef, [x, y]: [f64; 2]) -> Result<Option<[u32; 2]>, Error> {
        let placed = self.placed_map(object)?;
        Ok(placed.and_then(|(map, rect)| map.cell_at([x - f64::from(rect.x()), y - f64::from(rect.y())])))
    }

    /// The point of a map's screen that is the middle of a cell.
    pub fn cell_center(&self, object: ObjectRef, place: [f64; 2]) -> Result<Option<[f64; 2]>, Error> {
        let placed = self.tile(object, place)?.and(self.placed_map(object)?);
        Ok(placed.map(|(map, rect)| {
            let [x, y] = map.cell_centre(place.map(|index| index as u32));
            [x + f64::from(rect.x()), y + f64::from(rect.y())]
        }))
    }

    /// A map as its pose and its groups place it, and its `rect`.
    pub(super) fn placed_map(&self, object: ObjectRef) -> Result<Option<(TileSolids<'_>, WorldRect)>, Error> {
        self.record(object)?.required_tiles()?;
        let (bitmap, rect) = match object {
            ObjectRef::Stored(slot) => {
                let entry = self.store.objects().bitmaps().get(self.store.columns().bitmap[slot as usize]);
                (entry.map(|entry| &entry.bitmap), self.store.columns().rect(slot))
            }
            ObjectRef::Pending(index) => {
                let draft = self.state.pending.get(index)?;
                (draft.record.bitmap.as_ref(), draft.rect_without_parent())
            }
        };
        Ok(bitmap.and_then(|bitmap| bitmap.tile_solids()).map(|map| (map, rect)))
    }
}
