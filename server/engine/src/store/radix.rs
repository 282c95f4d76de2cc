//! A radix sort of 64-bit words by some of their bits.

use std::ops::Range;

/// Fewer words than this are sorted faster by comparison.
const MIN_WORDS: usize = 384;
/// The widest digit whose counts still fit the fastest cache.
const DIGIT_BITS: u32 = 12;

/// Sorts words that differ in `bits`, and agree in all bits above those. `scratch` is the second buffer.
pub(crate) fn sort(words: &mut Vec<u64>, scratch: &mut Vec<u64>, bits: Range<u32>) {
    match (bits.end - bits.start).div_ceil(DIGIT_BITS) {
        _ if words.len() < MIN_WORDS => words.sort_unstable(),
        ..=2 => sort_in_passes::<2>(words, scratch, bits),
        3 => sort_in_passes::<3>(words, scratch, bits),
        4 => sort_in_passes::<4>(words, scratch, bits),
        _ => words.sort_unstable(),
    }
}

#[inline(never)]
fn sort_in_passes<const PASSES: usize>(words: &mut Vec<u64>, scratch: &mut Vec<u64>, bits: Range<u32>) {
    let digit_bits = (bits.end - bits.start).div_ceil(PASSES as u32);
    let digit_mask = ((1 << digit_bits) - 1) & ((1 << DIGIT_BITS) - 1);
    let digit = |word: u64, pass: usize| (word >> (bits.start + pass as u32 * digit_bits)) as usize & digit_mask;
    let mut offsets = [[0u32; 1 << DIGIT_BITS]; PASSES];
    for &word in words.iter() {
        offsets.iter_mut().enumerate().for_each(|(pass, counts)| counts[digit(word, pass)] += 1);
    }
    scratch.resize(words.len(), 0);
    for (pass, offsets) in offsets.iter_mut().enumerate() {
        counts_to_starts(&mut offsets[..=digit_mask]);
        let sorted = &mut scratch[..];
        for &word in words.iter() {
            let offset = &mut offsets[digit(word, pass)];
            sorted[*offset as usize] = word;
            *offset += 1;
        }
        std::mem::swap(words, scratch);
    }
}

/// Replaces each count by the sum of `first`, itself and those before it.
pub(super) fn counts_to_ends(counts: &mut [u32], first: u32) {
    let mut end = first;
    for count in counts {
        end += *count;
        *count = end;
    }
}

/// Replaces each count by the sum of those before it.
pub(super) fn counts_to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
}
