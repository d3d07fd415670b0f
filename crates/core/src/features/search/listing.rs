//! A space lists its chats' sessions by a record that each one keeps, so a search scans no actors.

use crate::base::ids::{RecordKey, SessionId, SpaceId, Term};
use crate::base::{record, text};
use crate::ports::records::Record;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::types::person::Requester;
use crate::types::search::SessionRecord;

const KEY_PREFIX: &str = "session.";
const TITLE_CHARS: usize = 80;
const HOUR_MILLIS: u64 = 3_600_000;

impl SessionRecord {
    pub fn key(session: &SessionId) -> RecordKey {
        RecordKey::new(format!("{KEY_PREFIX}{session}"))
    }

    pub fn session_of(key: &RecordKey) -> Option<SessionId> {
        key.as_str().strip_prefix(KEY_PREFIX).map(SessionId::new)
    }

    fn to_record(&self) -> Record {
        let terms = vec![SessionRecord::term(Some(&self.space)), SessionRecord::term(None)];
        Record {
            key: SessionRecord::key(&self.session),
            at: self.touched,
            terms,
            row: record::encode(self),
            detail: None,
        }
    }

    /// Lists the sessions of one space, or of all.
    pub fn term(space: Option<&SpaceId>) -> Term {
        Term::new(space.map_or("sessions".into(), |space| format!("sessions {space}")))
    }
}

impl Session {
    /// `None` unless it is a chat's.
    pub fn session_record(&self, chat_name: Option<String>) -> Option<SessionRecord> {
        let first = self.intent.words.first();
        (self.opened && self.child.is_none()).then(|| SessionRecord {
            session: self.id().clone(),
            home: self.home.clone(),
            space: self.space.clone(),
            group: self.group,
            chat_name,
            title: first.map(|words| text::line(&words.text, TITLE_CHARS)).unwrap_or_default(),
            author: first.map(|words| words.author.name.clone()).unwrap_or_default(),
            handed_from: self.lineage.first().cloned(),
            touched: self.touched,
        })
    }

    pub fn listing(&self, chat_name: Option<String>) -> Option<Record> {
        self.session_record(chat_name).map(|listed| listed.to_record())
    }
}

impl Step<'_, Session> {
    /// Most turns write no record.
    pub(crate) fn is_listing_stale(&self) -> bool {
        self.intent.words.is_empty() || self.touched.0 / HOUR_MILLIS != self.cx.now.0 / HOUR_MILLIS
    }

    /// Its children's results are searched, even if nobody ever talks to it.
    pub(crate) fn list_as_parent(&mut self, by: &Requester) {
        if self.running.is_empty() && self.is_listing_stale() {
            self.list_in_space(by.chat_name.clone());
        }
    }

    pub(crate) fn list_in_space(&mut self, chat_name: Option<String>) {
        let listed = self.session_record(chat_name).map(|listed| SessionRecord { touched: self.cx.now, ..listed });
        listed.into_iter().for_each(|listed| self.put_record(listed.to_record()));
    }

    pub(crate) fn unlist(&mut self) {
        if !self.id().is_child() {
            self.delete_record(SessionRecord::key(self.id()));
        }
    }
}
