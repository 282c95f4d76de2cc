//! Writes a list of glyphs or points as an edit of an earlier list: a stretch of that, some new elements, and its end.
//!
//! That covers a number whose last digits change, a word that is replaced, a line that grows, and one that scrolls.

use super::bits::{BitReader, BitWriter};
use super::error::{DecodeError, ensure, ensure_at_most};
use crate::limits::MAX_ELEMENTS;

/// The order of the Exp-Golomb code for the numbers of elements.
const COUNT_ORDER: u32 = 2;
/// How far into the old list the kept stretch is looked for.
const MAX_SKIPPED: usize = 32;

/// Writes all but the new elements, and returns those.
pub(crate) fn write<'a, T: PartialEq>(old: &[T], new: &'a [T], out: &mut BitWriter) -> &'a [T] {
    let kept_from = |skipped: usize| old[skipped..].iter().zip(new).take_while(|(a, b)| a == b).count();
    // A longer stretch has to pay for saying where it starts.
    let gain = |skipped: &usize| (kept_from(*skipped) as isize - isize::from(*skipped > 0), -(*skipped as isize));
    let skipped = (0..old.len().min(MAX_SKIPPED)).max_by_key(gain).unwrap_or(0);
    let kept = kept_from(skipped);
    let ending = old.iter().rev().zip(new[kept..].iter().rev()).take_while(|(a, b)| a == b).count();
    if !old.is_empty() {
        out.unsigned(skipped as u32, 0);
        out.unsigned(kept as u32, COUNT_ORDER);
        out.unsigned(ending as u32, COUNT_ORDER);
    }
    let added = &new[kept..new.len() - ending];
    out.unsigned(added.len() as u32, COUNT_ORDER);
    added
}

/// Reads what [`write`] wrote, and returns the new list. `read_added` appends so many new elements.
pub(crate) fn read<T: Clone>(
    old: &[T],
    bits: &mut BitReader,
    read_added: impl FnOnce(usize, &mut Vec<T>, &mut BitReader) -> Result<(), DecodeError>,
) -> Result<Vec<T>, DecodeError> {
    let [skipped, kept, ending] = match old.is_empty() {
        true => [0; 3],
        false => [bits.unsigned(0)?, bits.unsigned(COUNT_ORDER)?, bits.unsigned(COUNT_ORDER)?].map(u64::from),
    };
    ensure((skipped + kept).max(ending) <= old.len() as u64, "it keeps more of a figure than there is")?;
    let added = bits.unsigned(COUNT_ORDER)?;
    ensure_at_most(kept + ending + u64::from(added), MAX_ELEMENTS, "the size of a figure")?;
    let mut new = old[skipped as usize..][..kept as usize].to_vec();
    read_added(added as usize, &mut new, bits)?;
    new.extend_from_slice(&old[old.len() - ending as usize..]);
    Ok(new)
}
