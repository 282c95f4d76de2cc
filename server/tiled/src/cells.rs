//! Decodes the data of a tile layer, in any of Tiled's encodings.

use std::io::{self, BufReader, Read};

use base64::{
    alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    read::DecoderReader,
};
use spritecast_graphics::{Cell, Cells, Compression, PackedReader, limits::MAP_SIDE_CELLS};
use spritecast_protocol::WorldRect;
use spritecast_values::Error;

use crate::{
    context::{Context, unsupported, within},
    document::{Chunk, Data, Layer},
    tileset::Numbering,
};

/// Tiled measures an infinite map in squares of so many cells.
const CHUNK_SIDE: i32 = 16;
/// How many cells of an infinite layer are collected before they are stored.
const BATCH_CELLS: usize = 1 << 16;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Reads a text without its spaces and line ends, so that a large layer is decoded without a copy.
struct WithoutWhitespace<'a>(&'a [u8]);

impl Read for WithoutWhitespace<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0 = self.0.trim_ascii_start();
        let length = self.0.iter().take(buffer.len()).take_while(|byte| !byte.is_ascii_whitespace()).count();
        self.0.read(&mut buffer[..length])
    }
}

/// Gives the gids of the next row.
type Rows<'a> = &'a mut dyn FnMut(&mut [u32]) -> Result<(), Error>;

/// Lets `read` take all rows of some data of a layer.
fn with_rows<T>(layer: &Layer, data: &Data, read: impl FnOnce(Rows<'_>) -> Result<T, Error>) -> Result<T, Error> {
    let mismatch =
        |how: &str| Error::invalid(format!("its data has {how} cells than its size says; save it again in Tiled"));
    let mut numbers: Box<dyn Iterator<Item = Result<u32, Error>>> = match (data, layer.encoding.as_deref()) {
        (Data::Numbers(numbers), _) => Box::new(numbers.iter().copied().map(Ok)),
        (Data::Text(text), None | Some("csv")) => {
            let number = |text: &str| {
                text.parse()
                    .map_err(|_| Error::invalid(format!("\"{text:.20}\" is no tile's number; save it again in Tiled")))
            };
            Box::new(text.split([',', '\n']).map(str::trim_ascii).filter(|text| !text.is_empty()).map(number))
        }
        (Data::Text(text), Some("base64")) => {
            let compression = match layer.compression.as_deref() {
                None | Some("") => None,
                Some("zlib") => Some(Compression::Zlib),
                Some("gzip") => Some(Compression::Gzip),
                Some("zstd") => Some(Compression::Zstd),
                Some(other) => {
                    return Err(unsupported(format_args!("the compression \"{other:.20}\""), "use zlib, gzip or zstd"));
                }
            };
            let bytes = DecoderReader::new(WithoutWhitespace(text.as_bytes()), &BASE64);
            let mut reader = PackedReader::new(BufReader::new(bytes), compression)?;
            let outcome = read(&mut |row| {
                reader.read(row.len())?.zip(row).for_each(|(gid, place)| *place = gid);
                Ok(())
            })?;
            return reader.finish().map(|()| outcome);
        }
        (Data::Text(_), Some(other)) => {
            return Err(unsupported(format_args!("the encoding \"{other:.20}\""), "use csv or base64"));
        }
    };
    let outcome = read(&mut |row| {
        row.iter_mut().try_for_each(|place| numbers.next().ok_or_else(|| mismatch("fewer"))?.map(|gid| *place = gid))
    })?;
    if numbers.next().is_none() { Ok(outcome) } else { Err(mismatch("more")) }
}

/// Visits the column, the row and the gid of each cell of a chunk that is not empty.
fn visit_chunk(
    layer: &Layer,
    chunk: &Chunk,
    visit: &mut dyn FnMut([i32; 2], u32) -> Result<(), Error>,
) -> Result<(), Error> {
    if chunk.x.unsigned_abs().max(chunk.y.unsigned_abs()) > 256 * MAP_SIDE_CELLS {
        return Err(Error::limit("a chunk is past the limit of its distance from 0,0; move the map's cells nearer"));
    }
    with_rows(layer, &chunk.data, |next_row| {
        let mut gids = vec![0; chunk.width.into()];
        for y in (chunk.y..).take(if gids.is_empty() { 0 } else { chunk.height.into() }) {
            next_row(&mut gids)?;
            (chunk.x..).zip(&gids).filter(|(_, gid)| **gid != 0).try_for_each(|(x, &gid)| visit([x, y], gid))?;
        }
        Ok(())
    })
}

/// The columns and rows that an infinite layer has tiles in, rounded outward as Tiled does.
pub(crate) fn used_chunks(context: &Context<'_>, layer: &Layer) -> Result<WorldRect, Error> {
    let mut used = WorldRect::EMPTY;
    for chunk in &layer.chunks {
        context.count_cells(u64::from(chunk.width) * u64::from(chunk.height))?;
        visit_chunk(layer, chunk, &mut |[x, y], _| {
            used = used.union(WorldRect::new(x & -CHUNK_SIDE, y & -CHUNK_SIDE, CHUNK_SIDE as u32, CHUNK_SIDE as u32));
            Ok(())
        })?;
    }
    Ok(used)
}

/// The cells of an infinite layer in `area`, which includes its [`used_chunks`].
pub(crate) fn read_chunks(
    context: &Context<'_>,
    layer: &Layer,
    area: WorldRect,
    numbering: &Numbering,
) -> Result<Cells, Error> {
    let (mut cells, mut batch) = (Cells::blank(area.size())?, Vec::new());
    for chunk in &layer.chunks {
        visit_chunk(layer, chunk, &mut |[x, y], gid| {
            let cell = numbering.cell(gid).map_err(|error| at_cell(error, x, y))?;
            batch.push(([x.abs_diff(area.x()), y.abs_diff(area.y())], cell));
            if batch.len() == BATCH_CELLS {
                cells = cells.edited(batch.drain(..))?;
                context.reserve(cells.memory())?;
            }
            Ok(())
        })?;
    }
    cells.edited(batch)
}

/// The cells of a layer that is not infinite.
pub(crate) fn read_whole(
    context: &Context<'_>,
    layer: &Layer,
    size: [u32; 2],
    numbering: &Numbering,
) -> Result<Cells, Error> {
    let blank = Cells::blank(size)?;
    let Some(data) = &layer.data else { return Ok(blank) };
    context.count_cells(blank.count_all())?;
    with_rows(layer, data, |next_row| {
        let (mut gids, mut y) = (vec![0; size[0] as usize], 0);
        let mut read_row = |row: &mut [Cell]| {
            next_row(&mut gids)?;
            for (x, (cell, &gid)) in row.iter_mut().zip(&gids).enumerate() {
                *cell = numbering.cell(gid).map_err(|error| at_cell(error, x as i32, y))?;
            }
            y += 1;
            Ok(())
        };
        Cells::from_rows(size, &mut read_row, &|bytes| context.reserve(bytes))
    })
}

#[cold]
fn at_cell(error: Error, column: i32, row: i32) -> Error {
    within(format!("column {column}, row {row}"))(error)
}
