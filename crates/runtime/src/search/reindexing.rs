//! Indexes, in the background, the journals that have no whole index: those of format 1, and those that were imported.

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{History, Store, StoreError};
use baton_bot_core::search::index::{self, Indexer};
use baton_bot_core::{record, session};
use futures::TryStreamExt;

use crate::store::client::StoreClient;
use crate::store::loading;

/// Its index says that nothing is left to do. Unlike a bookmark, that is not exported.
const MARKER: &str = "indexed/any";
const PAGE: usize = 100;

pub(crate) async fn run(store: StoreClient) {
    if let Err(error) = store.retry(|| reindex_all(&*store)).await {
        tracing::error!("older sessions cannot be searched, as indexing them failed: {error}");
    }
}

async fn reindex_all(store: &dyn Store) -> Result<(), StoreError> {
    let marker = ActorId::new(MARKER);
    if store.indexes(std::slice::from_ref(&marker)).await? == [[index::VERSION]] {
        return Ok(());
    }
    let sessions = store.actors("session/").await?;
    for page in sessions.chunks(PAGE) {
        for (session, index) in page.iter().zip(store.indexes(page).await?) {
            if !index::is_whole(&index) {
                reindex(store, session).await?;
            }
        }
    }
    // An empty store may yet be given an import.
    if !sessions.is_empty() {
        store.reindex(&marker, None, &[index::VERSION]).await?;
    }
    Ok(())
}

/// It takes no lease, so it begins again if the session commits meanwhile.
async fn reindex(store: &dyn Store, session: &ActorId) -> Result<(), StoreError> {
    loop {
        let History::Changed { last_commit, .. } = store.read(session, None).await? else { return Ok(()) };
        let mut indexer = Indexer::default();
        let mut events = loading::journal(store, session);
        while let Some(event) = events.try_next().await? {
            // A damaged event gives no passage, and keeps its position.
            indexer.add(&record::decode(&event).unwrap_or(session::Event::TurnEnded));
        }
        if store.reindex(session, last_commit, &indexer.finish()).await? {
            return Ok(());
        }
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}
