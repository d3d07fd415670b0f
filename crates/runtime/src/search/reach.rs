//! The sessions and notebooks that a search covers.

use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::ports::records::{Listing, Row};
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::record;
use baton_bot_core::search::index::Indexer;
use baton_bot_core::search::ranking::{Indexed, Kinship};
use baton_bot_core::search::{Passage, Reader, Search, SessionRecord, passages};
use baton_bot_core::space::Space;

use crate::store::loading::{self, LoadError};

/// How many rows or indexes one call reads. The store serves other chats between two calls.
const PAGE: usize = 2_500;
/// A session that has just moved in does not know its chat's name yet.
const ASKED_FOR_NAME: usize = 20;

/// Where an index comes from.
pub(super) struct Origin {
    /// `None`: a notebook.
    pub session: Option<SessionId>,
    pub chat: String,
    pub notes: Vec<Passage>,
}

#[derive(Default)]
pub(super) struct Reach {
    /// One for each index.
    pub origins: Vec<Origin>,
    pub indexes: Vec<Indexed>,
}

struct Chat {
    name: String,
    group: bool,
    sessions: Vec<SessionId>,
}

impl Reach {
    pub async fn of(store: &dyn Store, search: &Search) -> Result<Reach, StoreError> {
        let mut reach = Reach::default();
        let mut sessions = Vec::new();
        let mut has_own_past = search.chats.is_empty();
        let mut own_name = String::new();
        for (nth, space) in search.chats.iter().enumerate() {
            let chat = Chat::read(store, space).await?;
            if (nth > 0 && !chat.group) || !chat.is_named(space, search.filter.chat.as_deref()) {
                continue;
            }
            let name = if nth > 0 && chat.name.is_empty() { space.to_string() } else { chat.name };
            let others = chat.sessions.into_iter().filter(|session| !search.sessions.contains(session));
            sessions.extend(others.map(|session| (session, name.clone(), Kinship::Other)));
            if !matches!(search.reader, Reader::Around { .. }) {
                reach.add_notebook(store, space, &name).await?;
            }
            if nth == 0 {
                has_own_past = true;
                own_name = name;
            }
        }
        if let Some((asker, ancestors)) = search.sessions.split_last().filter(|_| has_own_past) {
            sessions.push((asker.clone(), own_name, Kinship::Asker));
            for ancestor in ancestors {
                if is_open_to(store, ancestor, asker, &search.homes).await? {
                    sessions.push((ancestor.clone(), String::new(), Kinship::Ancestor));
                }
            }
        }
        if let Reader::Around { session: name, .. } = &search.reader {
            sessions.retain(|(session, ..)| session.short() == name);
        }
        for page in sessions.chunks(PAGE) {
            reach.add_sessions(store, page).await?;
        }
        Ok(reach)
    }

    async fn add_notebook(&mut self, store: &dyn Store, space: &SpaceId, chat: &str) -> Result<(), StoreError> {
        let notes = match loading::read::<Space>(store, &space.actor()).await {
            Ok(space) => passages::of_notebook(&space),
            Err(LoadError::Store(error)) => return Err(error),
            // As for every step, a damaged space is an empty one.
            Err(LoadError::Record(_)) => Vec::new(),
        };
        let mut indexer = Indexer::default();
        indexer.add_passages(&notes);
        self.indexes.push(Indexed { bytes: indexer.finish(), kinship: Kinship::Other });
        self.origins.push(Origin { session: None, chat: chat.into(), notes });
        Ok(())
    }

    async fn add_sessions(
        &mut self,
        store: &dyn Store,
        sessions: &[(SessionId, String, Kinship)],
    ) -> Result<(), StoreError> {
        let actors = Vec::from_iter(sessions.iter().map(|(session, ..)| session.actor()));
        for ((session, chat, kinship), bytes) in sessions.iter().cloned().zip(store.indexes(&actors).await?) {
            self.indexes.push(Indexed { bytes, kinship });
            self.origins.push(Origin { session: Some(session), chat, notes: Vec::new() });
        }
        Ok(())
    }
}

/// A session that has moved must not open the direct chat that it was handed from.
async fn is_open_to(
    store: &dyn Store,
    ancestor: &SessionId,
    asker: &SessionId,
    homes: &[SpaceId],
) -> Result<bool, StoreError> {
    let listed = store.record(&SessionRecord::key(ancestor)).await?;
    let listed = listed.and_then(|listed| record::decode::<SessionRecord>(&listed.row).ok());
    // A child is not listed, and lives where its family does.
    Ok(listed.map_or(ancestor.family() == asker.family(), |listed| listed.group || homes.contains(&listed.space)))
}

impl Chat {
    async fn read(store: &dyn Store, space: &SpaceId) -> Result<Chat, StoreError> {
        let mut listing = Listing { terms: vec![SessionRecord::term(Some(space))], limit: PAGE, ..Listing::default() };
        let mut rows: Vec<Row> = Vec::new();
        loop {
            let page = store.records(&listing).await?;
            listing.after = page.last().filter(|_| page.len() == PAGE).map(|row| row.cursor.clone());
            rows.extend(page);
            if listing.after.is_none() {
                break;
            }
        }
        let latest = rows.iter().take(ASKED_FOR_NAME).filter_map(|row| record::decode::<SessionRecord>(&row.row).ok());
        let latest = Vec::from_iter(latest);
        Ok(Chat {
            name: latest.iter().find_map(|listed| listed.chat_name.clone()).unwrap_or_default(),
            group: latest.first().is_some_and(|listed| listed.group),
            sessions: rows.iter().filter_map(|row| SessionRecord::session_of(&row.cursor.key)).collect(),
        })
    }

    fn is_named(&self, space: &SpaceId, wanted: Option<&str>) -> bool {
        let plain = |name: &str| name.trim_start_matches('#').to_lowercase();
        wanted.is_none_or(|wanted| [&self.name, space.as_str()].into_iter().any(|name| plain(name) == plain(wanted)))
    }
}
