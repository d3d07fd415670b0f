//! `recall`: a model searches its own past, its chat and its team's chats.

use serde::Deserialize;
use serde_json::json;

use super::passages::HITS;
use super::wording::Page;
use crate::base::ids::{EffectId, SessionId};
use crate::features::seeing::read_chat::read_time;
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::turn::window;
use crate::types::job::Job;
use crate::types::provenance::Provenance;
use crate::types::search::{Found, Reader, Search, SearchFilter};
use crate::types::tool::ToolSpec;
use crate::types::transcript::ToolCall;

const MAX_RECALL_BYTES: usize = 6_000;
const MORE: &str = "\n[More matched.]";
/// For the frame around hits.
pub(super) const FRAME_BYTES: usize = 90;

pub(crate) struct RecallTool;

#[derive(Deserialize)]
struct Arguments {
    query: Option<String>,
    person: Option<String>,
    chat: Option<String>,
    since: Option<String>,
    before: Option<String>,
    around: Option<serde_json::Value>,
}

impl Tool for RecallTool {
    fn spec(&self) -> ToolSpec {
        let description = "Search by keywords all that was said here, in earlier sessions and in the team's chats. \
            Dates: 2027-01-31. `around`: read around a hit, as NUMBER or SESSION:NUMBER.";
        let names = ["query", "person", "chat", "since", "before", "around"];
        let properties = names.into_iter().map(|name| (name, json!({"type": "string"}))).collect();
        ToolSpec { read_only: true, ..ToolSpec::new("recall", description, properties, &[]) }
    }

    fn is_offered(&self, _: &Session, _: &Context<'_>) -> bool {
        true
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let search = session.search_for(tool_use.call, tool_use.room)?;
        Ok(CallState::Running(session.effect(Job::Recall(search))))
    }
}

fn recall_room(room: usize) -> usize {
    window::result_cap(room).min(MAX_RECALL_BYTES)
}

fn hit_named(name: &str, own: &SessionId) -> Result<Reader, String> {
    let (session, number) = name.rsplit_once(':').unwrap_or((own.short(), name));
    let number = number.trim().parse().map_err(|_| "`around` is a hit's NUMBER, or SESSION:NUMBER.")?;
    Ok(Reader::Around { session: session.trim().into(), number })
}

impl Step<'_, Session> {
    /// What a call of `recall` asks for.
    pub(crate) fn search_for(&self, call: &ToolCall, room: usize) -> Result<Search, String> {
        let Arguments { query, person, chat, since, before, around } = call.arguments()?;
        // Some models fill in every argument.
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let zone = self.cx.zone_of(&self.reader());
        let time = |typed| given(typed).map(|typed| read_time(&typed, &zone)).transpose();
        let filter =
            SearchFilter { person: given(person), chat: given(chat), since: time(since)?, before: time(before)? };
        let around = around.map(|around| around.as_str().map_or_else(|| around.to_string(), str::to_owned));
        let reader = match given(around).filter(|around| around != "0") {
            Some(around) => hit_named(&around, self.id())?,
            None if given(query.clone()).is_none() && filter == SearchFilter::default() => {
                return Err("recall needs `query`, a string.".into());
            }
            None => Reader::Model,
        };
        Ok(Search {
            chats: self.cx.searched_from(&self.home, self.group),
            filter,
            reader,
            ..self.search_of_own_past(query.unwrap_or_default(), recall_room(room))
        })
    }

    pub(crate) fn search_of_own_past(&self, query: String, max_bytes: usize) -> Search {
        let sessions = self.lineage.iter().rev().chain([self.id()]).cloned().collect();
        let mut homes = self.cx.access.linked_spaces(&self.space);
        homes.push(self.space.clone());
        Search { sessions, homes, query, max_bytes, ..Search::default() }
    }

    pub(crate) fn recalled(&mut self, effect: EffectId, found: Result<Found, String>, room: usize) {
        if let Some(call) = self.call_running(effect) {
            let answer = found.map(|found| self.show_hits(&found, room));
            self.end_call(call.id, answer);
        }
    }

    pub(crate) fn show_hits(&mut self, found: &Found, room: usize) -> String {
        if found.hits.is_empty() {
            return "Nothing matches. Try other words.".into();
        }
        let is_own = |session: &SessionId| session == self.id() || self.lineage.contains(session);
        if !found.hits.iter().all(|hit| hit.session.as_ref().is_some_and(is_own)) {
            self.trace(Provenance::unknown());
        }
        let zone = self.cx.zone_of(&self.reader());
        let page = Page { reader: self.id(), zone: &zone, numbered: true };
        let (lines, shown) = page.fill(&found.hits, recall_room(room).saturating_sub(FRAME_BYTES + MORE.len()));
        let more = if found.has_more || shown < found.hits.len() { MORE } else { "" };
        self.frame(HITS, &lines) + more
    }
}
