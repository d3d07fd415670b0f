//! Removes from this replica's disk the files of whatever has expired, or was erased through another replica.
//!
//! It goes by what is on the disk, and asks the store about each owner, so it needs no list of erasures.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{ActorId, SessionId};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::ports::workspaces::{DiskError, Workspaces};
use baton_bot_core::time::Time;
use baton_bot_core::{record, session, space};
use serde::de::DeserializeOwned;

use super::live_logs::LiveLogs;
use crate::store::client::StoreClient;
use crate::util::services::ServicesHandle;

const BETWEEN_ROUNDS: Duration = Duration::from_secs(3600);
/// A session that is closed writes no file that should stay.
pub(crate) const FOR_GOOD: Time = Time(u64::MAX);

pub(crate) struct Leftovers {
    pub store: StoreClient,
    pub services: ServicesHandle,
    pub logs: Arc<LiveLogs>,
}

#[derive(Debug, thiserror::Error)]
enum RoundError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Disk(#[from] DiskError),
}

impl Leftovers {
    pub async fn run(self) {
        loop {
            if let Err(error) = self.round().await {
                tracing::warn!("erased files may be left on this disk until the next round: {error}");
            }
            tokio::time::sleep(BETWEEN_ROUNDS).await;
        }
    }

    async fn round(&self) -> Result<(), RoundError> {
        let disk = self.services.current().workspaces.clone();
        let homes = disk.homes().await?;
        let mut owners = self.logs.families().await;
        let mut failure = Ok(());
        for home in homes {
            if let Some(space::Event::Kept(space)) = self.first_event(&home.space.actor()).await?
                && let Some(at) = space.forgotten()
            {
                failure = disk.erase_home_until(&home.space, at).await.and(failure);
            }
            owners.extend(home.sessions);
        }
        let erased = self.erased_among(&owners).await?;
        Ok(remove(&*disk, &self.logs, &erased).await.and(failure)?)
    }

    /// Each with the time of its last file that is to go.
    async fn erased_among(&self, owners: &BTreeSet<String>) -> Result<Vec<(SessionId, Time)>, StoreError> {
        let mut erased = Vec::new();
        if owners.is_empty() {
            return Ok(erased);
        }
        let all = self.store.retry(|| self.store.actors("session/")).await?;
        for session in all.iter().filter_map(ActorId::session).filter(|session| owners.contains(session.short())) {
            if let Some(session::Event::Erased(tombstone)) = self.first_event(&session.actor()).await? {
                erased.push((session, if tombstone.stays_open { tombstone.at } else { FOR_GOOD }));
            }
        }
        Ok(erased)
    }

    /// An erased journal begins with what is left.
    async fn first_event<E: DeserializeOwned>(&self, actor: &ActorId) -> Result<Option<E>, StoreError> {
        let events = self.store.retry(|| self.store.journal(actor, 0, 1)).await?;
        Ok(events.first().and_then(|event| record::decode(event).ok()))
    }
}

/// Removes what these sessions wrote until those times. One that fails holds up no other.
pub(crate) async fn remove(
    disk: &dyn Workspaces,
    logs: &LiveLogs,
    erased: &[(SessionId, Time)],
) -> Result<(), DiskError> {
    if erased.is_empty() {
        return Ok(());
    }
    erased.iter().filter(|(session, _)| !session.is_child()).for_each(|(chat, until)| logs.erase(chat.clone(), *until));
    let mut failure = Ok(());
    for home in disk.homes().await? {
        for (session, until) in erased.iter().filter(|(session, _)| home.sessions.contains(session.short())) {
            failure = disk.erase_files(&home.space, session, *until).await.and(failure);
        }
    }
    logs.flushed().await;
    failure
}
