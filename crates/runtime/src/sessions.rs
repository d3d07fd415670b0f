//! Reads sessions, with their whole history and their briefs, with somebody's rights.

use baton_bot_core::brief::Brief;
use baton_bot_core::history::{self, Entry};
use baton_bot_core::ids::{BriefId, SessionId, SpaceId};
use baton_bot_core::ports::records::{Cursor, Listing};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::search::SessionRecord;
use baton_bot_core::session::Session;
use baton_bot_core::space::{BriefEntry, Space};
use baton_bot_core::tasks::TaskFilter;

use crate::store::loading::{self, LoadError};
use crate::tasks::{MAX_PAGE, Page, ReadError, TaskReader, decode};

/// Of one page of a history. A page ends with a whole event, so it may hold more bytes.
const MAX_EVENTS: usize = 500;
const MAX_BYTES: usize = 500_000;
const EVENTS_AT_ONCE: usize = 50;

#[derive(Debug)]
pub struct History {
    pub entries: Vec<Entry>,
    /// Where to go on, now or when more has happened.
    pub next: u64,
    pub has_more: bool,
}

impl TaskReader<'_> {
    pub fn may_read(&self, space: &SpaceId, group: bool) -> bool {
        self.judge(|cx| cx.may_read(self.caller, space, group))
    }

    /// Those of one chat or of all, latest first.
    pub async fn sessions(
        &self,
        chat: Option<&SpaceId>,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<SessionRecord>, StoreError> {
        let is_limited = self.judge(|cx| cx.widest_filter(self.caller)).people.is_some();
        let own = self.caller.person().filter(|_| is_limited).map(|who| who.place.space());
        let terms = vec![SessionRecord::term(chat.or(own.as_ref()))];
        let keep = |listed: SessionRecord| self.may_read(&listed.space, listed.group).then_some(listed);
        self.page(Listing { terms, after, limit, ..Listing::default() }, keep).await
    }

    /// `None` if it is gone, or not for this caller.
    pub async fn session(&self, id: &SessionId) -> Result<Option<SessionRecord>, LoadError> {
        let found = match self.store.record(&SessionRecord::key(id)).await? {
            Some(stored) => decode(&stored.row),
            // One that has neither been spoken to nor delegated is not listed.
            None => loading::read::<Session>(self.store, &id.actor()).await?.session_record(None),
        };
        Ok(found.filter(|listed| self.may_read(&listed.space, listed.group)))
    }

    /// The latest sessions of its chat that began from its briefs.
    pub async fn successors(&self, of: &SessionRecord) -> Result<Vec<SessionRecord>, StoreError> {
        let mut sessions = self.sessions(Some(&of.space), None, MAX_PAGE).await?.items;
        sessions.retain(|listed| listed.handed_from.as_ref() == Some(&of.session));
        Ok(sessions)
    }

    /// Whether it is a task's session or a chat's.
    async fn may_open(&self, id: &SessionId) -> Result<bool, LoadError> {
        if !id.is_child() {
            return Ok(self.session(id).await?.is_some());
        }
        match self.find(&id.task()).await {
            Ok((task, _)) => Ok(task.session == *id),
            Err(ReadError::Task(_)) => Ok(false),
            Err(ReadError::Store(error)) => Err(error.into()),
        }
    }

    /// From that position of its journal on.
    pub async fn history(&self, id: &SessionId, from: u64) -> Result<Option<History>, LoadError> {
        if !self.may_open(id).await? {
            return Ok(None);
        }
        let mut page = History { entries: Vec::new(), next: from, has_more: true };
        let mut bytes = 0;
        for _ in 0..MAX_EVENTS / EVENTS_AT_ONCE {
            let events = self.store.journal(&id.actor(), page.next, EVENTS_AT_ONCE).await?;
            for event in &events {
                if bytes > MAX_BYTES {
                    return Ok(Some(page));
                }
                bytes += event.len();
                page.next += 1;
                page.entries.extend(decode(event).map(history::entries).unwrap_or_default());
            }
            if events.len() < EVENTS_AT_ONCE {
                page.has_more = false;
                break;
            }
        }
        Ok(Some(page))
    }

    /// Those that were written in a chat, latest first.
    pub async fn briefs(&self, space: &SpaceId, group: bool) -> Result<Vec<BriefEntry>, LoadError> {
        if !self.may_read(space, group) {
            return Ok(Vec::new());
        }
        Ok(loading::read::<Space>(self.store, &space.actor()).await?.briefs.into_iter().rev().collect())
    }

    pub async fn brief(&self, session: &SessionId, id: &BriefId) -> Result<Option<Brief>, LoadError> {
        Ok(if self.may_open(session).await? { loading::brief(self.store, session, id).await? } else { None })
    }

    /// The chats that a search from this one covers, its own first. Empty if the caller may not read it.
    pub async fn searched_from(&self, space: &SpaceId) -> Result<Vec<SpaceId>, StoreError> {
        let found = match self.sessions(Some(space), None, 1).await?.items.pop() {
            Some(listed) => Some((listed.home, listed.group)),
            None => {
                let filter = TaskFilter { chats: Some(vec![space.clone()]), ..TaskFilter::default() };
                self.list(&filter, None, 1).await?.items.pop().map(|task| (task.place, task.group))
            }
        };
        let Some((place, group)) = found.filter(|(_, group)| self.may_read(space, *group)) else {
            return Ok(Vec::new());
        };
        let mut chats = self.judge(|cx| cx.searched_from(&place, group));
        chats.retain(|chat| chat == space || self.may_read(chat, true));
        Ok(chats)
    }
}
