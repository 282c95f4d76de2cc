//! Undoes what a request's `Content-Encoding` and `charset` say was done to its body.

use std::io::Read;

use axum::http::{HeaderMap, StatusCode, header};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use spritecast_runtime::{RequestMemory, memory::Priority};

use super::problem::Problem;

/// The least room that is made at a time for a body that is being unpacked.
const FIRST_CAPACITY: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Deflate,
}

impl Compression {
    pub fn of(headers: &HeaderMap) -> Result<Option<Self>, Problem> {
        let Some(value) = headers.get(header::CONTENT_ENCODING) else { return Ok(None) };
        match &*String::from_utf8_lossy(value.as_bytes()).trim().to_ascii_lowercase() {
            "gzip" | "x-gzip" => Ok(Some(Self::Gzip)),
            "deflate" => Ok(Some(Self::Deflate)),
            other @ ("br" | "zstd" | "compress") => Err(Problem::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                format!("Content-Encoding: {other} is not supported; send the body as it is, or with gzip"),
            )),
            // Some clients put a charset here.
            _ => Ok(None),
        }
    }

    /// The unpacked body, or `None` if that is longer than `limit`. This blocks.
    pub fn unpack(self, packed: &[u8], limit: usize, memory: &RequestMemory) -> Result<Option<Vec<u8>>, Problem> {
        let mut reader: Box<dyn Read> = match (self, packed) {
            (Self::Gzip, _) => Box::new(MultiGzDecoder::new(packed)),
            (Self::Deflate, &[method, flags, ..])
                if method & 15 == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 =>
            {
                Box::new(ZlibDecoder::new(packed))
            }
            // .NET leaves out the header that the standard asks for.
            (Self::Deflate, _) => Box::new(DeflateDecoder::new(packed)),
        };
        let (held, mut bytes) = (memory.bytes(), Vec::new());
        while bytes.len() <= limit {
            let room = bytes.len().max(FIRST_CAPACITY).min((limit - bytes.len()).saturating_add(1));
            // While the buffer grows, the old and the new one both exist.
            memory.blocking_reserve(Priority::Growth, held + 2 * bytes.len() + room)?;
            bytes.reserve_exact(room);
            let read = reader.by_ref().take(room as u64).read_to_end(&mut bytes).map_err(|error| {
                Problem::malformed(format!(
                    "the body is not compressed as Content-Encoding says, or is cut off ({error}); send it whole (with \
                     curl: --data-binary), or leave the header out"
                ))
            })?;
            if read < room {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }
}

/// The `charset` of a request's `Content-Type`, unless that is a form of Unicode, which the body itself shows.
pub(super) fn charset(headers: &HeaderMap) -> Option<&'static Encoding> {
    let parameters =
        headers.get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').filter_map(|part| part.split_once('='));
    let (_, label) = parameters.into_iter().find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    let encoding = Encoding::for_label_no_replacement(label.trim().trim_matches('"').as_bytes())?;
    (![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding)).then_some(encoding)
}
