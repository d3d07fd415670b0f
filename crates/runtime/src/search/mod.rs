//! Carries out a search: reads the indexes in its reach, has them ranked, and reads the best passages from the journals.

mod reach;
pub(crate) mod reindexing;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::search::ranking::{self, Candidate, Indexed};
use baton_bot_core::search::{Found, Hit, Passage, Reader, Search, passages};
use baton_bot_core::{record, session};

use self::reach::{Origin, Reach};

/// Ranking more would hold up other chats, so it gets a thread of its own.
const MAX_INLINE_BYTES: usize = 100_000;

pub async fn search(store: &dyn Store, search: &Search) -> Result<Found, StoreError> {
    let Reach { origins, indexes } = Reach::of(store, search).await?;
    let candidates = rank(search, indexes).await;
    let mut journals = Journals { store, events: BTreeMap::new() };
    let mut found = Found::default();
    let mut bytes = 0;
    for candidate in candidates {
        if bytes >= search.max_bytes {
            found.has_more = true;
            break;
        }
        let hit = journals.hit(&origins[candidate.index], &candidate, &search.reader).await?;
        bytes += hit.as_ref().map_or(0, |hit| hit.passage.text.len());
        found.hits.extend(hit);
    }
    Ok(found)
}

async fn rank(search: &Search, indexes: Vec<Indexed>) -> Vec<Candidate> {
    if indexes.iter().map(|indexed| indexed.bytes.len()).sum::<usize>() <= MAX_INLINE_BYTES {
        return ranking::rank(search, &indexes);
    }
    let search = search.clone();
    tokio::task::spawn_blocking(move || ranking::rank(&search, &indexes)).await.unwrap_or_default()
}

/// Reads each event once, though a long one holds many passages.
struct Journals<'a> {
    store: &'a dyn Store,
    events: BTreeMap<(SessionId, u64), Said>,
}

#[derive(Default)]
struct Said {
    passages: Vec<Passage>,
    link: Option<String>,
}

impl Journals<'_> {
    /// `None` if it has just been erased.
    async fn hit(&mut self, origin: &Origin, found: &Candidate, reader: &Reader) -> Result<Option<Hit>, StoreError> {
        let mut link = None;
        let passage = match &origin.session {
            Some(session) => {
                if let (Reader::Person(_), Some(position)) = (reader, found.asked_at) {
                    link = self.said(session, position).await?.link.clone();
                }
                self.said(session, found.position).await?.passages.get(found.part)
            }
            None => origin.notes.get(found.part),
        };
        Ok(passage.cloned().map(|passage| Hit {
            session: origin.session.clone(),
            number: found.number,
            chat: origin.chat.clone(),
            link,
            score: found.score,
            passage: Passage { at: Some(found.at), ..passage },
        }))
    }

    async fn said(&mut self, session: &SessionId, position: u64) -> Result<&Said, StoreError> {
        Ok(match self.events.entry((session.clone(), position)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unread) => {
                let stored = self.store.journal(&session.actor(), position, 1).await?;
                let event = stored.first().and_then(|event| record::decode::<session::Event>(event).ok());
                let said = |event| Said { passages: passages::of_event(&event), link: passages::link_of(&event) };
                unread.insert(event.map(said).unwrap_or_default())
            }
        })
    }
}
