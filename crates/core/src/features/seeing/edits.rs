//! An edit starts no turn. Whoever read the message sees its new text next time.

use std::time::Duration;

use super::material::MAX_QUOTE_BYTES;
use crate::base::text;
use crate::base::time::Time;
use crate::state::place::{Listener, Place};
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::types::incoming::{Incoming, Said};
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::SessionInput;
use crate::types::person::Requester;
use crate::types::provenance::Provenance;

/// The place may no longer know whether an older message has been answered.
const MENTION_WITHIN: Duration = Duration::from_secs(24 * 3600);

impl Step<'_, Place> {
    /// The edit names the bot in a message that was not for it before.
    pub(crate) fn adds_mention(&self, event: &Incoming, said: &Said) -> bool {
        let is_recent = event.written.is_none_or(|at| self.cx.now.since(at) < MENTION_WITHIN);
        event.group && said.mentions_us && is_recent && !self.is_fenced_off(event) && self.listener(&said.id).is_none()
    }

    fn is_fenced_off(&self, event: &Incoming) -> bool {
        let fence = self.fence.as_ref().map(|fence| fence.at).max(self.cx.space.forgotten);
        event.written.zip(fence).is_some_and(|(written, fence)| written < fence)
    }

    pub(crate) fn pass_on_edit(&mut self, event: &Incoming, said: &Said) {
        let listener = self.listener(&said.id).cloned();
        let is_overheard = event.group && listener.is_none();
        let session = match listener {
            Some(Listener::Session(session)) => Some(session),
            Some(Listener::Thread(thread)) => {
                return self
                    .tell_place(&thread.clone(), PlaceInput::Relayed(Incoming { place: thread, ..event.clone() }));
            }
            Some(Listener::Place) | None => self.session().cloned().filter(|_| !self.is_fenced_off(event)),
        };
        if let Some(session) = session {
            let written = event.written.unwrap_or(self.cx.now);
            let edit = SessionInput::Edited { from: Requester::of(event), said: said.clone(), written, is_overheard };
            self.tell_session(&session, edit);
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn hear_edit(&mut self, from: &Requester, said: Said, written: Time, is_overheard: bool) {
        // Talk that it has yet to read will come as it then stands.
        if is_overheard && self.seen.mark(&from.place).is_none_or(|mark| mark.at < written) {
            return;
        }
        self.trace(Provenance::of_person(&said.text));
        let frame = self.frame("that message as it now reads", &text::clip(&said.text, MAX_QUOTE_BYTES));
        let text = format!("{} (has edited their message of that time)\n{frame}", self.cx.heading(from, written));
        self.queue(Waiting { text, edit_of: Some(said.id), ..Waiting::default() });
    }
}
