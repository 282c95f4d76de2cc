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

/// Items that follow each other in both lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The index of the first in the old list, and in the new one.
    pub old: usize,
    pub new: usize,
    pub length: usize,
}

/// The items that have the same key in both lists, as runs that are in the order of both.
///
/// An item that has moved in the drawing order is therefore in no run, and counts as removed and inserted. As few items
/// as possible are treated that way.
pub(crate) fn matching_runs<A: Keyed, B: Keyed>(old: &[A], new: &[B]) -> Vec<Run> {
    let head = common_prefix(old.iter(), new.iter());
    let tail = common_prefix(old[head..].iter().rev(), new[head..].iter().rev());
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let mut runs = Vec::with_capacity(16);
    runs.push(Run { old: 0, new: 0, length: head });
    if !merge(old, new, head, &mut runs) {
        runs.truncate(1);
        look_up(old, new, head, &mut runs);
    }
    runs.push(Run { old: old.len(), new: new.len(), length: tail });
    runs.retain(|run| run.length > 0);
    runs
}

/// For each new item, the index of the old item that [`matching_runs`] matches it with.
pub(crate) fn match_items<A: Keyed, B: Keyed>(old: &[A], new: &[B]) -> Vec<Option<u32>> {
    let mut old_indices = Vec::with_capacity(new.len());
    for run in matching_runs(old, new) {
        old_indices.resize(run.new, None);
        old_indices.extend((run.old as u32..(run.old + run.length) as u32).map(Some));
    }
    old_indices.resize(new.len(), None);
    old_indices
}

/// The index of the old item that the new item at `index` is matched with.
pub(crate) fn old_index(runs: &[Run], index: usize) -> Option<usize> {
    let run = runs.get(runs.partition_point(|run| run.new + run.length <= index))?;
    Some(run.old + index.checked_sub(run.new)?)
}

#[inline(always)]
fn common_prefix<'a, A: Keyed + 'a, B: Keyed + 'a>(
    old: impl Iterator<Item = &'a A>,
    new: impl Iterator<Item = &'a B>,
) -> usize {
    old.zip(new).take_while(|(old, new)| old.key() == new.key()).count()
}

/// Adds the runs from `first` on without hashing, since items with the same `z` are in the order of their keys. Returns
/// `false` if the keys that it passes over do not increase, because one of them may then be in both lists.
fn merge<A: Keyed, B: Keyed>(old: &[A], new: &[B], first: usize, runs: &mut Vec<Run>) -> bool {
    let (mut at_old, mut at_new, mut passed) = (first, first, None);
    loop {
        let length = common_prefix(old[at_old..].iter(), new[at_new..].iter());
        if length > 0 {
            runs.push(Run { old: at_old, new: at_new, length });
            (at_old, at_new) = (at_old + length, at_new + length);
        }
        let (key, index) = match (old.get(at_old).map(A::key), new.get(at_new).map(B::key)) {
            (Some(old), Some(new)) if new < old => (new, &mut at_new),
            (Some(old), _) => (old, &mut at_old),
            (None, Some(new)) => (new, &mut at_new),
            (None, None) => return true,
        };
        *index += 1;
        if passed.replace(key) >= Some(key) {
            return false;
        }
    }
}

/// Adds the runs from `first` on, whatever order the keys have.
fn look_up<A: Keyed, B: Keyed>(old: &[A], new: &[B], first: usize, runs: &mut Vec<Run>) {
    let indices: HashMap<u64, u32> = (first..old.len()).map(|index| (old[index].key(), index as u32)).collect();
    let mut old_indices: Vec<_> = new[first..].iter().map(|item| indices.get(&item.key()).copied()).collect();
    if !old_indices.iter().flatten().is_sorted_by(|a, b| a < b) {
        keep_longest_increasing(&mut old_indices);
    }
    for (new, old) in (first..).zip(old_indices).filter_map(|(new, old)| Some((new, old? as usize))) {
        match runs.last_mut() {
            Some(run) if (run.old + run.length, run.new + run.length) == (old, new) => run.length += 1,
            _ => runs.push(Run { old, new, length: 1 }),
        }
    }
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
    fn as_many_items_are_matched_as_the_longest_common_subsequence_has() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let [old, new] = [(); 2].map(|()| {
                let mut keys: Vec<u64> = (0..12).filter(|_| random.u8(..4) > 0).collect();
                for _ in 0..random.usize(..3).min(keys.len()) {
                    let key = keys.remove(random.usize(..keys.len()));
                    keys.insert(random.usize(..=keys.len()), key);
                }
                keys
            });
            let mut longest = vec![vec![0; new.len() + 1]; old.len() + 1];
            for (a, b) in (0..old.len()).flat_map(|a| (0..new.len()).map(move |b| (a, b))) {
                let diagonal = longest[a][b] + usize::from(old[a] == new[b]);
                longest[a + 1][b + 1] = diagonal.max(longest[a][b + 1]).max(longest[a + 1][b]);
            }
            let (runs, matched) = (matching_runs(&old, &new), match_items(&old, &new));
            assert_eq!(matched.iter().flatten().count(), longest[old.len()][new.len()], "{old:?} {new:?}");
            assert!(matched.iter().flatten().is_sorted_by(|a, b| a < b));
            for (index, found) in matched.iter().map(|found| found.map(|found| found as usize)).enumerate() {
                assert!(found == old_index(&runs, index) && found.is_none_or(|found| old[found] == new[index]));
            }
        }
    }

    #[test]
    fn a_repeated_key_is_matched_once() {
        assert_eq!(match_items(&[1_u64, 2, 3], &[2_u64, 2]).iter().flatten().count(), 1);
    }
}
