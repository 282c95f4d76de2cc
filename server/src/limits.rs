//! The limits of the commands. Those of a server are in the crates that apply them.

use std::time::Duration;

/// How long `backup` and `restore` wait for the list of worlds.
pub(crate) const LIST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long they repeat a request whose failure may pass. A cluster replaces a dead node well within this time.
pub(crate) const RETRY_TIME: Duration = Duration::from_secs(20);
/// How long they wait before they repeat a request.
pub(crate) const RETRY_PAUSE: Duration = Duration::from_secs(1);
