//! Matches the items of a list with those of the previous list, by their keys.

use foldhash::HashMap;

/// An item of a list, which can be recognised in the next list.
pub(crate) trait Keyed {
    fn key(&self) -> u64;
}

impl Keyed for u64 {
    #[inline]
    fn key(&self) -> u64 {
        *self
    }
}

/// For each new item, returns the index of the old item with the same key.
///
/// The returned indices are strictly increasing. An item that has moved in the drawing order therefore gets `None`, and
/// counts as removed and inserted. As few items as possible are treated that way.
pub(crate) fn match_items<A: Keyed, B: Keyed>(old: &[A], new: &[B]) -> Vec<Option<u32>> {
    let same = |(old, new): &(&A, &B)| old.key() == new.key();
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut old_indices = Vec::with_capacity(new.len());
    old_indices.extend((0..head as u32).map(Some));
    if has_increasing_keys(&old[head..old_end]) && has_increasing_keys(&new[head..new_end]) {
        // Items with the same `z` are in the order of their keys, so a merge can match them without hashing.
        let mut index = head;
        old_indices.extend(new[head..new_end].iter().map(|item| {
            index += old[index..old_end].iter().take_while(|old| old.key() < item.key()).count();
            (index < old_end && old[index].key() == item.key()).then_some(index as u32)
        }));
    } else {
        let indices: HashMap<u64, u32> = (head..old_end).map(|index| (old[index].key(), index as u32)).collect();
        old_indices.extend(new[head..new_end].iter().map(|item| indices.get(&item.key()).copied()));
        if !old_indices[head..].iter().flatten().is_sorted_by(|a, b| a < b) {
            keep_longest_increasing(&mut old_indices[head..]);
        }
    }
    old_indices.extend((old_end as u32..old.len() as u32).map(Some));
    old_indices
}

fn has_increasing_keys(items: &[impl Keyed]) -> bool {
    items.is_sorted_by(|a, b| a.key() < b.key())
}

/// Sets all values to `None` except a longest strictly increasing subsequence, found by patience sorting.
fn keep_longest_increasing(values: &mut [Option<u32>]) {
    let mut ends = Vec::new();
    let mut lengths = vec![0; values.len()];
    for (value, length) in values.iter().zip(&mut lengths) {
        let Some(value) = *value else { continue };
        let pile = ends.partition_point(|&end| end < value);
        match ends.get_mut(pile) {
            Some(end) => *end = value,
            None => ends.push(value),
        }
        *length = pile + 1;
    }
    let mut wanted = ends.len();
    for (value, length) in values.iter_mut().zip(lengths).rev() {
        if length == wanted && wanted > 0 {
            wanted -= 1;
        } else {
            *value = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reordered_item_is_unmatched() {
        assert_eq!(match_items(&[1_u64, 2, 3, 4], &[2_u64, 3, 4, 1]), [Some(1), Some(2), Some(3), None]);
        assert_eq!(match_items(&[1_u64, 2, 3, 4], &[4_u64, 1, 2, 3]), [None, Some(0), Some(1), Some(2)]);
        assert_eq!(match_items(&[1_u64, 2, 3], &[1_u64, 9, 3, 8]), [Some(0), None, Some(2), None]);
    }

    #[test]
    fn insertions_and_removals_among_increasing_keys_are_found() {
        assert_eq!(match_items(&[1_u64, 3, 4, 7, 8], &[2_u64, 3, 5, 7, 9]), [None, Some(1), None, Some(3), None]);
    }

    #[test]
    fn a_repeated_key_is_matched_once() {
        assert_eq!(match_items(&[1_u64, 2, 3], &[2_u64, 2]).iter().flatten().count(), 1);
    }
}
