//! Once turns have left the window, a new message brings the older passages that bear on it.
//!
//! They enter the context like any message, so the prefix stands still. When the window fills they are the first to go.

use super::passages::HITS;
use super::tool::FRAME_BYTES;
use super::wording::Page;
use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{EARLIER_CONTEXT, Session};
use crate::step::actor::Step;
use crate::types::job::Job;
use crate::types::search::{Hit, Reader, Search};
use crate::types::transcript::Message;

const MAX_BYTES: usize = 4_000;
const MAX_PASSAGES: usize = 16;
/// Of the best one's score.
const LEAST_SHARE: f32 = 0.4;

impl Session {
    /// Some of its past is not in its context.
    pub(crate) fn has_hidden_past(&self) -> bool {
        self.window.brief_at.is_some() || !self.lineage.is_empty()
    }

    /// A brief quotes line by line, so the lines are looked for apart.
    pub(crate) fn context_holds(&self, passage: &str) -> bool {
        let holds = |words: &str| {
            self.context.iter().any(|message| match message {
                Message::User { text, .. } => text.contains(words),
                Message::Assistant(said) => said.text.contains(words),
                Message::Tool(result) => result.text.contains(words),
            })
        };
        holds(&text::line(passage, usize::MAX)) || passage.lines().all(holds)
    }

    /// The best of them, without any that would bring a withdrawn order back.
    fn worth_bringing(&self, mut hits: Vec<Hit>) -> Vec<Hit> {
        hits.retain(|hit| !self.intent.has_withdrawn(&hit.passage.text));
        let least = hits.first().map_or(0.0, |best| best.score * LEAST_SHARE);
        hits.into_iter().take_while(|hit| hit.score >= least).take(MAX_PASSAGES).collect()
    }
}

impl Step<'_, Session> {
    fn passages_room(&self) -> usize {
        (self.whole_window_bytes(&self.cx, &self.agent.model) / 10).min(MAX_BYTES)
    }

    /// Returns whether the step waits for that.
    pub(crate) fn look_for_passages(&mut self) -> bool {
        // After an overflow, nothing is added that the model can do without.
        let turn = self.turn.as_ref().filter(|turn| turn.wants_passages && turn.overflows == 0);
        let Some(topic) = turn.map(|turn| turn.topic.clone()).filter(|_| self.has_hidden_past()) else { return false };
        // Some hits will prove to be in the context.
        let search = Search { reader: Reader::Window, ..self.search_of_own_past(topic, 3 * self.passages_room()) };
        let effect = self.effect(Job::Recall(search));
        self.emit(SessionEvent::Remembering(Some(effect)));
        true
    }

    /// A turn goes on without them if the search has failed.
    pub(crate) fn passages_found(&mut self, mut hits: Vec<Hit>) {
        hits.retain(|hit| !self.context_holds(&hit.passage.text));
        let zone = self.cx.zone_of(&self.reader());
        let page = Page { reader: self.id(), zone: &zone, numbered: false };
        let room = self.passages_room().saturating_sub(EARLIER_CONTEXT.len() + FRAME_BYTES);
        let (lines, shown) = page.fill(&self.worth_bringing(hits), room);
        let passages = (shown > 0).then(|| format!("{EARLIER_CONTEXT}\n{}", self.frame(HITS, &lines)));
        self.emit(SessionEvent::PassagesBrought(passages));
    }

    pub(crate) fn drop_passages_if_full(&mut self, room: usize) {
        if self.context.iter().any(Session::is_passages) && self.needs_compacting(room) {
            self.emit(SessionEvent::PassagesDropped);
        }
    }

    pub(crate) fn look_for_purpose(&mut self, purpose: &str) -> EffectId {
        self.effect(Job::Recall(Search { reader: Reader::Brief, ..self.search_of_own_past(purpose.into(), MAX_BYTES) }))
    }

    /// Each as its label and its text.
    pub(crate) fn passages_for_brief(&self, hits: Vec<Hit>) -> Vec<(String, String)> {
        let quote = |hit: Hit| {
            let day = hit.day(&self.cx.settings.time_zone).map(|day| format!(", {day}")).unwrap_or_default();
            (format!("{}{day}", hit.speaker()), hit.passage.text)
        };
        self.worth_bringing(hits).into_iter().map(quote).collect()
    }
}
