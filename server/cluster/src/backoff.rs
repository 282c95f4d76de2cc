//! Exponential backoff between attempts, as to reach a world's owner.

use std::time::Duration;

use tokio::time::sleep;

const FIRST_DELAY: Duration = Duration::from_millis(4);
const MAX_DELAY: Duration = Duration::from_millis(200);

pub(crate) struct Backoff {
    delay: Duration,
}

impl Backoff {
    pub fn new() -> Self {
        Self { delay: FIRST_DELAY }
    }

    pub async fn wait(&mut self) {
        sleep(self.delay).await;
        self.delay = MAX_DELAY.min(self.delay * 2);
    }
}
