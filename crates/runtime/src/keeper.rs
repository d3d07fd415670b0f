//! The one slow timer of a process: it renews leases and finds due work.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use baton_bot_core::ports::store::{Renewed, StoreError, Sweep};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::Role;
use crate::driver::Cause;
use crate::shared::{Shared, lock};

const SWEEP_LIMIT: usize = 2_000;
const RETRY: Duration = Duration::from_millis(250);
/// Sweeps are never closer together than this, however much is due.
const PAUSE: Duration = Duration::from_millis(20);

/// Brings the next sweep forward.
#[derive(Default)]
pub(crate) struct Alarm {
    at: Mutex<Option<Instant>>,
    moved: Notify,
}

impl Alarm {
    pub fn ring_within(&self, wait: Duration) {
        let Some(wanted) = Instant::now().checked_add(wait) else { return };
        let mut at = lock(&self.at);
        if at.is_none_or(|at| wanted < at) {
            *at = Some(wanted);
            self.moved.notify_one();
        }
    }

    async fn rung(&self) {
        loop {
            let at = lock(&self.at).unwrap_or_else(Instant::now);
            if tokio::time::timeout_at(at, self.moved.notified()).await.is_err() {
                *lock(&self.at) = None;
                return;
            }
        }
    }
}

pub(crate) async fn keep(shared: Arc<Shared>) {
    futures::join!(sweep_and_renew(&shared), listen(&shared), shared.logs.write());
}

async fn sweep_and_renew(shared: &Arc<Shared>) {
    let mut reclaim = true;
    loop {
        let next = match renew(shared).await {
            Ok(()) => sweep(shared, reclaim).await,
            Err(error) => Err(error),
        };
        match &next {
            Ok(_) => {
                reclaim = false;
                shared.counters.store_is_back();
                shared.leases.mark_swept();
            }
            Err(error) => shared.counters.store_is_away(&error.to_string()),
        }
        shared.alarm.ring_within(next.unwrap_or(RETRY).clamp(PAUSE, (shared.lease / 3).max(PAUSE)));
        shared.alarm.rung().await;
    }
}

async fn renew(shared: &Shared) -> Result<(), StoreError> {
    let claimed = shared.leases.claimed();
    if claimed.is_empty() {
        return Ok(());
    }
    let tokens: Vec<_> = claimed.iter().map(|(actor, token, _)| (actor.clone(), *token)).collect();
    let until = Instant::now() + shared.lease;
    for ((_, token, lease), renewed) in claimed.iter().zip(shared.store.renew(&tokens, shared.lease).await?) {
        match renewed {
            Renewed::Lost => lease.lose(*token),
            Renewed::Quiet | Renewed::HasMail => lease.extend(*token, until),
        }
        if renewed == Renewed::HasMail {
            lease.nudge();
        }
    }
    Ok(())
}

/// Returns how soon to look again.
async fn sweep(shared: &Arc<Shared>, reclaim: bool) -> Result<Duration, StoreError> {
    if shared.role == Role::Gateway {
        return Ok(Duration::MAX);
    }
    // At start everything is taken at once, since leases that we then hold would fill every later page.
    let limit = if reclaim { 1_000_000 } else { SWEEP_LIMIT };
    let reclaim = reclaim.then_some((&shared.replica, shared.lease));
    let due = shared.store.due(&Sweep { lanes: &shared.lanes, reclaim, limit }).await?;
    due.actors.iter().for_each(|actor| shared.wake(actor, Cause::Sweep));
    Ok(if due.actors.len() >= limit { PAUSE } else { due.next.unwrap_or(Duration::MAX) })
}

async fn listen(shared: &Arc<Shared>) {
    loop {
        match shared.store.stirred().await {
            Some(actor) => shared.wake(&actor, Cause::Mail),
            None => shared.alarm.ring_within(PAUSE),
        }
    }
}
