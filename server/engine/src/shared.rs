//! Groups of fields that cost one word until they are used.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

/// A type whose default value is kept once, for all who never change it.
pub(crate) trait Blank: Clone + Default + 'static {
    fn blank() -> &'static Self;
}

macro_rules! blank {
    ($($type:ty),+) => {$(
        impl $crate::shared::Blank for $type {
            fn blank() -> &'static Self {
                static BLANK: std::sync::LazyLock<$type> = std::sync::LazyLock::new(Default::default);
                &BLANK
            }
        }
    )+};
}
pub(crate) use blank;

/// A value that is allocated on its first change, and copied on a change after a clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shared<T>(Option<Arc<T>>);

impl<T> Shared<T> {
    /// Whether it was never changed.
    pub fn is_blank(&self) -> bool {
        self.0.is_none()
    }

    /// The bytes that it has allocated.
    pub fn memory(&self) -> usize {
        self.0.as_ref().map_or(0, |_| size_of::<T>())
    }
}

impl<T: Blank> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or_else(|| T::blank())
    }
}

impl<T: Blank> DerefMut for Shared<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}
