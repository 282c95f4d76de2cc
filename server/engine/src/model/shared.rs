//! A copy-on-write pointer for a group of fields that most objects leave at their defaults.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::memory::shared_allocation;

/// A type with one static instance of its default value.
pub(crate) trait StaticDefault: Clone + Default + 'static {
    fn static_default() -> &'static Self;
}

macro_rules! impl_static_default {
    ($($type:ty),+) => {$(
        impl $crate::model::shared::StaticDefault for $type {
            #[inline]
            fn static_default() -> &'static Self {
                static DEFAULT: std::sync::LazyLock<$type> = std::sync::LazyLock::new(Default::default);
                &DEFAULT
            }
        }
    )+};
}
pub(super) use impl_static_default;

/// A value that takes one word until it is first changed. Clones share it until one of them changes it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shared<T>(Option<Arc<T>>);

impl<T> Shared<T> {
    /// Whether the value has ever been changed. If not, it is the default.
    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.0.is_some()
    }

    /// The bytes that have been allocated for the value itself.
    pub fn memory(&self) -> usize {
        if self.is_allocated() { shared_allocation(size_of::<T>()) } else { 0 }
    }
}

impl<T: StaticDefault> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or_else(|| T::static_default())
    }
}

impl<T: StaticDefault> DerefMut for Shared<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}
