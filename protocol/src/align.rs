//! Finds which items of a list carry on from the list before.

use foldhash::HashMap;

use crate::Item;

/// For each new item, the index of the old one that it continues. The indices rise, so an item that changed its place
/// in the order has none, and counts as removed and inserted. As few as possible do.
pub(crate) fn align(old: &[Item], new: &[Item]) -> Vec<Option<u32>> {
    let same = |(old, new): &(&Item, &Item)| old.key == new.key;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let indices: HashMap<u64, u32> = (head..old_end).map(|index| (old[index].key, index as u32)).collect();
    let mut origins: Vec<_> = (0..head as u32).map(Some).collect();
    origins.extend(new[head..new_end].iter().map(|item| indices.get(&item.key).copied()));
    if !origins[head..].iter().flatten().is_sorted_by(|a, b| a < b) {
        keep_longest_rise(&mut origins[head..]);
    }
    origins.extend((old_end as u32..old.len() as u32).map(Some));
    origins
}

/// Clears all but a longest strictly rising subsequence, by patience sorting.
fn keep_longest_rise(values: &mut [Option<u32>]) {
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

    fn aligned(old: &[u64], new: &[u64]) -> Vec<Option<u32>> {
        let items = |keys: &[u64]| keys.iter().map(|&key| Item { key, ..Item::fixed(0, [0, 0]) }).collect::<Vec<_>>();
        align(&items(old), &items(new))
    }

    #[test]
    fn only_the_item_that_changed_its_place_is_new() {
        assert_eq!(aligned(&[1, 2, 3, 4], &[2, 3, 4, 1]), [Some(1), Some(2), Some(3), None]);
        assert_eq!(aligned(&[1, 2, 3, 4], &[4, 1, 2, 3]), [None, Some(0), Some(1), Some(2)]);
        assert_eq!(aligned(&[1, 2, 3], &[1, 9, 3, 8]), [Some(0), None, Some(2), None]);
    }

    #[test]
    fn a_repeated_key_continues_once() {
        assert_eq!(aligned(&[1, 2, 3], &[2, 2]).iter().flatten().count(), 1);
    }
}
