//! The task that repairs and tidies what the cluster keeps in NATS: the streams, the assignments that the lease bucket
//! has lost, and its needless entries. It is apart from the reconciler, so that none of this delays a failover.

use std::{sync::Arc, time::Instant};

use spritecast_nats::{CurrentTerm, LeaseBucket, Nats, NatsError};
use tokio::time::timeout;

use crate::{
    limits::{MAINTENANCE_INTERVAL, RENEWAL_INTERVAL},
    store::Catalog,
};

pub(crate) struct Maintenance {
    pub nats: Arc<Nats>,
    pub term: CurrentTerm,
    pub bucket: Arc<LeaseBucket>,
    pub catalog: Catalog,
}

impl Maintenance {
    /// Never returns.
    pub async fn run(self) {
        let mut has_failed = false;
        loop {
            // Any node that has to load the bucket again may be the first to see that it was lost.
            let wait = if has_failed { RENEWAL_INTERVAL } else { MAINTENANCE_INTERVAL };
            let was_reloaded = timeout(wait, self.bucket.reloaded()).await.is_ok();
            let (now, node) = (Instant::now(), self.term.get().node);
            self.bucket.membership().forget_tombstones(now);
            let is_reconciler = self.bucket.membership().is_reconciler(now, node);
            if was_reloaded || has_failed || is_reconciler {
                let outcome = self.run_round(is_reconciler).await;
                has_failed = outcome.inspect_err(|error| tracing::debug!("maintenance has failed: {error}")).is_err();
            }
        }
    }

    async fn run_round(&self, is_reconciler: bool) -> Result<(), NatsError> {
        if let Err(error) = self.nats.provision().await {
            tracing::debug!("the streams could not be checked: {error}");
        }
        self.catalog.adopt_all().await?;
        if is_reconciler {
            self.bucket.purge_needless_entries().await?;
        }
        Ok(())
    }
}
