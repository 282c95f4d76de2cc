//! Collects an iterator into an ordered map or set, with less code to compile than `collect` takes.

/// `collect` into a `BTreeMap`, a `BTreeSet` or a JSON object sorts the items first, and the sort is compiled anew for each
/// type of iterator. That takes a third of a second each time, which only pays where many items are collected often.
pub trait CollectByInsertion: Iterator + Sized {
    /// Inserts the items one by one. As with `collect`, a map keeps the last value for each key.
    fn collect_by_insertion<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> CollectByInsertion for I {}
