//! Keeps apart the bots that have used one name, such as `telegram`, on one store.
//!
//! Chats, dedup keys, bookmarks and leases all go by an adapter's id. The first bot that a store sees under a name has
//! that name as its id, so what format 1 stored stays its own. Any other bot has the id `NAME~BOT`.

use std::sync::Arc;

use baton_bot_core::ids::{AdapterId, BotId};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::store::StoreError;
use baton_bot_store::ManagedStore;

/// The first bot of each name is noted among the bookmarks of this made-up adapter.
const FIRST_BOTS: &str = "bots";

/// The same adapters, each under the id that its bot has on this store.
pub async fn identify(
    store: &dyn ManagedStore,
    adapters: &[Arc<dyn Adapter>],
) -> Result<Vec<Arc<dyn Adapter>>, StoreError> {
    let mut identified = Vec::new();
    for adapter in adapters {
        identified.push(apart_from_first(store, &**adapter).await?.unwrap_or_else(|| adapter.clone()));
    }
    Ok(identified)
}

/// `None`: the adapter keeps its id.
async fn apart_from_first(
    store: &dyn ManagedStore,
    adapter: &dyn Adapter,
) -> Result<Option<Arc<dyn Adapter>>, StoreError> {
    let Some(account) = adapter.account() else { return Ok(None) };
    let Some(bot) = account.bot() else { return Ok(None) };
    let name = adapter.id();
    let first = first_bot(store, name, &bot).await?;
    if first == bot {
        return Ok(None);
    }
    tracing::info!(
        "{name}: the bot {bot} has chats of its own, as this store began with the bot {first}. \
         A bot's children and schedules go on only while that bot runs"
    );
    Ok(Some(account.with_id(name.instance(&bot))))
}

async fn first_bot(store: &dyn ManagedStore, name: &AdapterId, ours: &BotId) -> Result<BotId, StoreError> {
    let ledger = AdapterId::new(FIRST_BOTS);
    // Read first, so that a store that takes no writes just now does not hold up a restart.
    let first = match store.bookmarks(&ledger).await?.remove(name.as_str()) {
        Some(first) => first,
        None => store.bookmark_once(&ledger, name.as_str(), ours.as_str()).await?,
    };
    Ok(BotId::new(first))
}
