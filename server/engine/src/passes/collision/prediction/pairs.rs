//! Keeps the pairs that touch in any tick of a prediction in order, and lists those of one tick.

use std::{
    ops::{ControlFlow, Range},
    sync::{Mutex, PoisonError},
};

use fearless_simd::{Level, Simd, dispatch, prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::{
    search::{Counts, Search, parts, search_part},
    trajectory::{MAX_TICKS, is_predicted},
};
use crate::{
    parallel,
    store::{Contact, Slot, radix},
};

/// Two slots and the bits of the ticks share a word.
pub(super) const MAX_SLOTS: usize = 1 << ((64 - MAX_TICKS) / 2);
/// A partition has the pairs of 2 to the power of this many lower slots, so that it is sorted within the cache.
const PARTITION_BITS: u32 = 14;
/// The pairs of one tick are selected from so many at a time, which stay in the fastest cache.
const SELECTED: usize = 512;

/// The pairs that touch in any tick of a prediction.
#[derive(Default)]
pub(super) struct Pairs {
    /// The words of [`Found`](super::search::Found), in sorted partitions by the lower slot.
    partitions: Vec<Vec<u64>>,
    slot_bits: u32,
    /// No tick has more overlapping boxes than this.
    pub max_overlaps: usize,
}

impl Pairs {
    pub fn memory(&self) -> usize {
        8 * self.partitions.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Replaces the pairs. Breaks if the search gave up.
    pub fn find(&mut self, search: Search<'_>, simd: Level, threads: usize) -> ControlFlow<()> {
        let slot_bits = search.slot_bits();
        self.partitions.resize(search.motions.len().div_ceil(1 << PARTITION_BITS), Vec::new());
        self.partitions.iter_mut().for_each(Vec::clear);
        let shared = Mutex::new((&mut self.partitions, Counts::default()));
        let total = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        parallel::for_each(threads, parts(search.swept).into_iter(), |part| {
            let Some(max_tests) = search.max_tests.checked_sub(total().1.tests()) else { return };
            let own = dispatch!(simd, simd => search_part(simd, Search { max_tests, ..search }, part));
            let (partitions, counts) = &mut *total();
            for word in own.words {
                let words = &mut partitions[(word >> (MAX_TICKS as u32 + slot_bits + PARTITION_BITS)) as usize];
                if words.len() == words.capacity() {
                    words.reserve_exact(words.len() / 4 + 1_024);
                }
                words.push(word);
            }
            counts.add(own.counts);
        });
        let counts = total().1;
        if counts.tests() > search.max_tests {
            return ControlFlow::Break(());
        }
        let key = MAX_TICKS as u32..MAX_TICKS as u32 + slot_bits + slot_bits.min(PARTITION_BITS);
        parallel::for_each(threads, self.partitions.iter_mut(), |words| {
            // A copy is sorted, so that the partition keeps its allocation.
            let mut sorted = words.clone();
            radix::sort(&mut sorted, &mut Vec::new(), key.clone());
            words.copy_from_slice(&sorted);
        });
        (self.slot_bits, self.max_overlaps) = (slot_bits, counts.overlaps.into_iter().max().unwrap_or(0) as usize);
        ControlFlow::Continue(())
    }

    /// Adds the pairs within `keys` that touch in a tick to `contacts`, in order. Only slots whose bit is set in `predicted` count.
    pub fn select(&self, simd: Level, tick: i32, predicted: &[u64], keys: Range<Contact>, contacts: &mut Vec<Contact>) {
        let pair = |word: u64| {
            let slots = word >> MAX_TICKS;
            Contact::ordered([slots >> self.slot_bits, slots & ((1 << self.slot_bits) - 1)].map(|slot| slot as Slot))
        };
        let parts = self.partitions.iter().map(|words| {
            let [first, last] = [keys.start, keys.end].map(|bound| words.partition_point(|&word| pair(word) < bound));
            &words[first..last]
        });
        let (mut touching, mut kept) = ([0; SELECTED + 8], [Contact::default(); SELECTED]);
        for batch in parts.flat_map(|words| words.chunks(SELECTED)) {
            let count =
                dispatch!(simd, simd => select_touching(simd, batch, tick as u32, self.slot_bits, &mut touching));
            let mut kept_count = 0;
            for &word in &touching[..count] {
                let [a, b] = [(word >> 32) as Slot, word as Slot];
                kept[kept_count % SELECTED] = Contact::ordered([a, b]);
                kept_count += usize::from(is_predicted(predicted, a) & is_predicted(predicted, b));
            }
            contacts.extend_from_slice(&kept[..kept_count]);
        }
    }
}

/// Writes the pairs that touch in a tick to the start of `touching`, with 32 bits for each slot, and returns their number.
#[simd]
fn select_touching<S: Simd>(simd: S, words: &[u64], tick: u32, slot_bits: u32, touching: &mut [u64]) -> usize {
    let (whole, rest) = words.as_chunks::<8>();
    let (mut last, mut count) = ([0; 8], 0);
    last[..rest.len()].copy_from_slice(rest);
    for words in whole.iter().chain([&last]) {
        let words = u64x8::from_slice(simd, words);
        let (touches, slots) = ((words & (1 << tick)).simd_eq(1 << tick), words >> MAX_TICKS as u32);
        let pairs = (slots >> slot_bits) << 32 | slots & ((1 << slot_bits) - 1);
        pairs.compress(touches).store_slice(&mut touching[count..count + 8]);
        count += touches.to_bitmask().count_ones() as usize;
    }
    count
}
