//! Exponential backoff between attempts, as to reach a world's owner.

use std::time::Duration;

use tokio::time::sleep;

const FIRST_DELAY: Duration = Duration::from_millis(4);
const MAX_DELAY: Duration = Duration::from_millis(200);

pub struct Backoff {
    delay: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { delay: FIRST_DELAY }
    }
}

impl Backoff {
    pub async fn wait(&mut self) {
        sleep(self.delay).await;
        self.delay = MAX_DELAY.min(self.delay * 2);
    }
}
