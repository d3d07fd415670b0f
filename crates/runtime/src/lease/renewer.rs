//! Extends all of this process's leases in one call.

use std::sync::Arc;

use baton_bot_core::ports::store::{Renewed, StoreError};

use super::holder::Holder;
use super::table::Leases;
use crate::store::client::StoreClient;

pub(crate) struct LeaseRenewer {
    pub store: StoreClient,
    pub leases: Arc<Leases>,
    pub holder: Arc<Holder>,
}

impl LeaseRenewer {
    pub async fn renew(&self) -> Result<(), StoreError> {
        let claimed = self.leases.claimed();
        if claimed.is_empty() {
            return Ok(());
        }
        let tokens: Vec<_> = claimed.iter().map(|(actor, token, _)| (actor.clone(), *token)).collect();
        let until = self.holder.lease_end();
        let answers = self.store.renew(&tokens, self.holder.lease_length).await?;
        for ((_, token, lease), renewed) in claimed.iter().zip(answers) {
            match renewed {
                Renewed::Lost => lease.lose(*token),
                Renewed::Quiet => lease.extend(*token, until),
                Renewed::HasInput => {
                    lease.extend(*token, until);
                    lease.notify();
                }
            }
        }
        Ok(())
    }
}
