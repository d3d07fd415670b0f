//! Looks through what the store holds for what this Baton cannot drive.

use baton_bot_core::ports::adapter::Finding;
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::{self, RecordError};
use baton_bot_core::text;
use baton_bot_runtime::quarantine;
use baton_bot_store::{ActorRecord, ManagedStore};
use futures::{StreamExt, TryStreamExt};

use super::advice;

const READS_AT_ONCE: usize = 16;

pub async fn findings(store: &dyn ManagedStore) -> Result<Vec<Finding>, StoreError> {
    let mut findings = Vec::from_iter(newer_record(store).await?);
    let quarantined = quarantine::list(store).await?.len();
    if quarantined > 0 {
        findings.push(Finding::Warning(advice(
            format!("{} in quarantine", text::count(quarantined, "chat or session is", "chats or sessions are")),
            "`baton quarantine` says why.",
        )));
    }
    Ok(findings)
}

async fn newer_record(store: &dyn ManagedStore) -> Result<Option<Finding>, StoreError> {
    let actors = store.actors("").await?;
    let mut stored = futures::stream::iter(&actors).map(|actor| store.dump(actor)).buffered(READS_AT_ONCE);
    while let Some(ActorRecord { id, inbox, journal, snapshot, effects, .. }) = stored.try_next().await? {
        let effects = effects.iter().map(|(_, effect)| effect);
        let records =
            journal.iter().chain(&inbox).chain(effects).chain(snapshot.iter().map(|snapshot| &snapshot.state));
        let mut errors = records.filter_map(|record| record::decode::<Box<serde_json::value::RawValue>>(record).err());
        if let Some(error) = errors.find(|error| matches!(error, RecordError::Newer(_))) {
            return Ok(Some(Finding::Failure(advice(
                format!("{id}: {error}"),
                "Upgrade Baton. This one stops there.",
            ))));
        }
    }
    Ok(None)
}
