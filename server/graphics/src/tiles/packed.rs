//! The packed form of a map's cells: 32-bit numbers, lowest byte first, which may be compressed.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::{Deserialize, Serialize};
use spritecast_values::{Base64, Error};

use super::{cell::Cell, cells::Cells};
use crate::formats::pixels::Reserve;

/// Cells as 32-bit numbers, row by row, each with its lowest byte first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PackedCells {
    /// The bytes, after any compression.
    pub base64: Base64,
    /// How the bytes are compressed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<Compression>,
}

/// A format of compressed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Compression {
    /// RFC 1950.
    Zlib,
    /// RFC 1952.
    Gzip,
    /// Zstandard.
    Zstd,
}

/// Reads the numbers of [`PackedCells`] a row at a time.
pub struct PackedReader<'a> {
    source: Box<dyn Read + 'a>,
    row: Vec<u8>,
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            Error::invalid("the data ends before the last cell; give four bytes for each column of each row")
        }
        _ => Error::invalid(format!("the data cannot be unpacked ({error}); name the compression that it has")),
    }
}

impl<'a> PackedReader<'a> {
    /// Starts to unpack these bytes.
    pub fn new(bytes: impl BufRead + 'a, compression: Option<Compression>) -> Result<Self, Error> {
        let source: Box<dyn Read> = match compression {
            None => Box::new(bytes),
            Some(Compression::Zlib) => Box::new(BufReader::new(flate2::bufread::ZlibDecoder::new(bytes))),
            Some(Compression::Gzip) => Box::new(BufReader::new(flate2::bufread::GzDecoder::new(bytes))),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::with_buffer(bytes).map_err(unreadable)?),
        };
        Ok(Self { source, row: Vec::new() })
    }

    /// The next so many numbers.
    pub fn read(&mut self, count: usize) -> Result<impl Iterator<Item = u32>, Error> {
        self.row.resize(4 * count, 0);
        self.source.read_exact(&mut self.row).map_err(unreadable)?;
        Ok(self.row.as_chunks().0.iter().copied().map(u32::from_le_bytes))
    }

    /// Fails if there is more.
    pub fn finish(mut self) -> Result<(), Error> {
        match self.source.read(&mut [0]).map_err(unreadable)? {
            0 => Ok(()),
            _ => {
                Err(Error::invalid("the data goes on after the last cell; give four bytes for each column of each row"))
            }
        }
    }
}

impl PackedCells {
    fn reader(&self) -> Result<PackedReader<'_>, Error> {
        PackedReader::new(&self.base64.0[..], self.compression)
    }

    pub(super) fn unpack(&self, size: [u32; 2], reserve: Reserve<'_>) -> Result<Cells, Error> {
        let mut reader = self.reader()?;
        let mut read_row = |row: &mut [Cell]| {
            reader.read(row.len())?.zip(row).for_each(|(bits, cell)| *cell = Cell::from_bits(bits));
            Ok(())
        };
        let cells = Cells::from_rows(size, &mut read_row, reserve)?;
        reader.finish().map(|()| cells)
    }

    pub(super) fn pack(cells: &Cells) -> io::Result<Self> {
        let ([columns, rows], mut packer) = (cells.size(), zstd::Encoder::new(Vec::new(), 1)?);
        let mut bytes = Vec::new();
        for row in 0..rows {
            bytes.extend((0..columns).flat_map(|column| (cells.get([column, row]).number() as u32).to_le_bytes()));
            packer.write_all(&bytes)?;
            bytes.clear();
        }
        Ok(Self { base64: Base64(packer.finish()?.into()), compression: Some(Compression::Zstd) })
    }
}
