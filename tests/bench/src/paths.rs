//! Paths in the checkout.

use std::path::{Path, PathBuf};

/// A path from the top of the checkout that this program was built in.
pub fn checkout_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is tests/bench").join(path)
}
