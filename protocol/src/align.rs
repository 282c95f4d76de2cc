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

    let mut origins = Vec::with_capacity(new.len());
    origins.extend((0..head as u32).map(Some));
    let keys_rise = |items: &[Item]| items.is_sorted_by(|a, b| a.key < b.key);
    if keys_rise(&old[head..old_end]) && keys_rise(&new[head..new_end]) {
        // Items of one height stand in the order of their keys, and then a merge does without hashing.
        let mut index = head;
        origins.extend(new[head..new_end].iter().map(|item| {
            index += old[index..old_end].iter().take_while(|old| old.key < item.key).count();
            (index < old_end && old[index].key == item.key).then_some(index as u32)
        }));
    } else {
        let indices: HashMap<u64, u32> = (head..old_end).map(|index| (old[index].key, index as u32)).collect();
        origins.extend(new[head..new_end].iter().map(|item| indices.get(&item.key).copied()));
        if !origins[head..].iter().flatten().is_sorted_by(|a, b| a < b) {
            keep_longest_rise(&mut origins[head..]);
        }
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
    fn items_come_and_go_among_rising_keys() {
        assert_eq!(aligned(&[1, 3, 4, 7, 8], &[2, 3, 5, 7, 9]), [None, Some(1), None, Some(3), None]);
    }

    #[test]
    fn a_repeated_key_continues_once() {
        assert_eq!(aligned(&[1, 2, 3], &[2, 2]).iter().flatten().count(), 1);
    }
}
