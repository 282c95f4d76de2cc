//! Changes to the cells of a tile map, reads of them, and the unpacking of the cells that a write brings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spritecast_graphics::{Cell, Reserve, Tiles, limits::MAP_SIDE_CELLS};
use spritecast_values::{Error, ErrorKind, Whole};

use super::{
    Command, Field, ObjectView, Patch, Record, Scene,
    limits::{EDITED_CELLS, PACKED_CELLS},
};

type Index = Whole<0, { MAP_SIDE_CELLS - 1 }>;
type Count = Whole<1, MAP_SIDE_CELLS>;

/// A rectangle of a tile map's cells. It has either `cell` or `cells`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"some cells, such as {"column": 3, "row": 1, "cell": 7}"#)]
#[cfg_attr(feature = "schema", schemars(extend("examples" = [{"column": 0, "row": 0, "cell": -1}])))]
pub struct CellBlock {
    /// The first column, counted from 0.
    pub column: Index,
    /// The first row, counted from 0.
    pub row: Index,
    /// Default 1, or with `cells` and no `rows` their number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Count>,
    /// Default 1, or as many as `cells` fill.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Count>,
    /// What all of the rectangle has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// What each cell has, row by row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<Vec<Cell>>,
}

/// Fails unless a rectangle of this size lies in a map, and `total` cells may be handled at once.
fn check_block(tiles: &Tiles, [column, row]: [u32; 2], [columns, rows]: [u32; 2], total: u64) -> Result<(), Error> {
    let [width, height] = tiles.cells().size();
    if column.saturating_add(columns) > width || row.saturating_add(rows) > height {
        let fault = format!("{columns}x{rows} cells from column {column}, row {row} do not lie in the map");
        return Err(Error::invalid(format!("{fault}; use columns 0 to {} and rows 0 to {}", width - 1, height - 1)));
    }
    if total > EDITED_CELLS {
        return Err(Error::limit(format!(
            "{total} cells are past the limit of {EDITED_CELLS} at once; take them in parts"
        )));
    }
    Ok(())
}

/// The places of a rectangle's cells, row by row.
fn places([column, row]: [u32; 2], [columns, rows]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (row..row + rows).flat_map(move |row| (column..column + columns).map(move |column| [column, row]))
}

impl CellBlock {
    fn corner(&self) -> [u32; 2] {
        [self.column.get(), self.row.get()]
    }

    /// The numbers of columns and rows, and the cells that fill them, again and again if need be.
    fn contents(&self) -> Result<([u32; 2], &[Cell]), Error> {
        let [columns, rows] = [self.columns, self.rows].map(|count| count.map(Whole::get));
        match (&self.cell, &self.cells) {
            (Some(cell), None) => Ok(([columns.unwrap_or(1), rows.unwrap_or(1)], std::slice::from_ref(cell))),
            (None, Some(cells)) => {
                let count = cells.len() as u32;
                let columns = columns.unwrap_or(count / rows.unwrap_or(1)).max(1);
                let rows = rows.unwrap_or(count.div_ceil(columns));
                if u64::from(columns) * u64::from(rows) != u64::from(count) {
                    let message = format!("{count} cells do not fill {rows} rows of {columns}; give every cell");
                    return Err(Error::invalid(message).at("cells"));
                }
                Ok(([columns, rows], cells))
            }
            _ => Err(Error::invalid("it is not clear what the cells become; give either cell or cells")),
        }
    }
}

impl Record {
    /// The object's tile map, or an error if its look is none.
    pub fn required_tiles(&self) -> Result<&Tiles, Error> {
        let message = || format!("the object {:?} is no tile map; give it the field tiles first", self.id);
        self.tiles().ok_or_else(|| Error::new(ErrorKind::Conflict, message()))
    }

    /// The field that gives the object's map these cells.
    pub fn edited_tiles(&self, blocks: &[CellBlock]) -> Result<Field, Error> {
        let (tiles, mut total, mut checked) = (self.required_tiles()?, 0, Vec::with_capacity(blocks.len()));
        for (index, block) in blocks.iter().enumerate() {
            let place = |error: Error| if blocks.len() > 1 { error.at(format_args!("[{index}]")) } else { error };
            let (size, cells) = block.contents().map_err(place)?;
            total += u64::from(size[0]) * u64::from(size[1]);
            check_block(tiles, block.corner(), size, total).map_err(place)?;
            checked.push(places(block.corner(), size).zip(cells.iter().copied().cycle()));
        }
        let cells = tiles.cells().edited(checked.into_iter().flatten())?;
        Ok(Field::Tiles(Some(Arc::new(tiles.with_cells(cells)))))
    }
}

impl ObjectView {
    /// The cells of the object's tile map from a column and a row, in so many columns and rows. `None` stands for all.
    pub fn cells(&self, block: Option<[u32; 4]>) -> Result<CellBlock, Error> {
        let tiles = self.object.record.required_tiles()?;
        let (corner, size) =
            block.map_or(([0; 2], tiles.cells().size()), |[x, y, width, height]| ([x, y], [width, height]));
        check_block(tiles, corner, size, u64::from(size[0]) * u64::from(size[1]))?;
        let cells = Some(places(corner, size).map(|place| tiles.cells().get(place)).collect());
        let [columns, rows] = size.map(|count| Some(Whole(count)));
        Ok(CellBlock { column: Whole(corner[0]), row: Whole(corner[1]), columns, rows, cell: None, cells })
    }
}

impl Field {
    /// Whether the field is a tile map whose cells have yet to be unpacked.
    pub(crate) fn is_packed(&self) -> bool {
        matches!(self, Self::Tiles(Some(tiles)) if tiles.is_packed())
    }

    /// Gives a tile map that was written without cells those of the object as it was.
    pub(crate) fn inherit_cells(&mut self, old: &Record) {
        if let (Self::Tiles(Some(tiles)), Some(old)) = (self, old.tiles()) {
            Arc::make_mut(tiles).inherit_cells(old);
        }
    }
}

/// Unpacks the maps of some objects. An error comes with the index of its object.
fn unpack<'a>(patches: impl Iterator<Item = &'a mut Patch>, reserve: Reserve<'_>) -> Result<usize, (usize, Error)> {
    let (mut cells, mut bytes) = (0, 0);
    for (index, patch) in patches.enumerate() {
        let Some(Field::Tiles(Some(tiles))) = patch.fields.iter_mut().find(|field| field.is_packed()) else { continue };
        cells += tiles.cells().count_all();
        let unpacked = match cells <= PACKED_CELLS {
            true => Arc::make_mut(tiles).unpack(&|more| reserve(bytes + more)),
            false => Err(Error::limit(format!(
                "the maps are past the limit of {PACKED_CELLS} packed cells at once; use fewer"
            ))),
        };
        unpacked.map_err(|error| (index, error.at("tiles")))?;
        bytes += tiles.memory();
    }
    Ok(bytes)
}

impl Command {
    /// Whether the command has tile maps with packed cells.
    pub fn has_packed_cells(&self) -> bool {
        let ops = match self {
            Self::Object(op) => std::slice::from_ref(op),
            Self::Objects(ops) => ops,
            _ => return false,
        };
        ops.iter().any(|op| op.patch.fields.iter().any(Field::is_packed))
    }

    /// Unpacks those cells, which would otherwise be done on the world's thread, and tells `reserve` their bytes.
    pub fn unpack_cells(&mut self, reserve: Reserve<'_>) -> Result<(), Error> {
        match self {
            Self::Object(op) => unpack(std::iter::once(&mut op.patch), reserve).map(drop).map_err(|(_, error)| error),
            Self::Objects(ops) => unpack(ops.iter_mut().map(|op| &mut op.patch), reserve)
                .map(drop)
                .map_err(|(index, error)| error.at(format_args!("[{index}]"))),
            _ => Ok(()),
        }
    }
}

impl<S, F> Scene<S, F> {
    /// Does as [`Command::unpack_cells`], and returns the bytes.
    pub fn unpack_cells(&mut self, reserve: Reserve<'_>) -> Result<usize, Error> {
        unpack(self.objects.iter_mut(), reserve).map_err(|(index, error)| error.at(format_args!("objects[{index}]")))
    }
}

impl Patch {
    /// The tile map that the patch sets.
    pub(crate) fn tiles(&self) -> Option<&Tiles> {
        self.fields.iter().find_map(|field| if let Field::Tiles(tiles) = field { tiles.as_deref() } else { None })
    }
}
