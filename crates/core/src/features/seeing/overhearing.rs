//! Where a platform cannot read messages back, a group's place keeps the latest.

use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::types::incoming::{Body, History, Incoming, Quote, Said, Span};
use crate::types::person::Requester;

const MAX_MESSAGE_BYTES: usize = 16_000;

impl Place {
    pub fn history(&self, span: &Span) -> History {
        self.overheard.history(span)
    }
}

impl Step<'_, Place> {
    pub(crate) fn overhear(&mut self, event: &Incoming) {
        let (Body::Message(said) | Body::Edited(said)) = &event.body else { return };
        if !event.surroundings.lacks_history || !self.is_in_use(event) {
            return;
        }
        let message = Quote {
            id: said.id.clone(),
            author: event.from.name.clone(),
            author_id: (!event.from.anonymous).then(|| event.from.id.clone()),
            ours: false,
            written: Some(event.written.unwrap_or(self.cx.now)),
            text: text::clip(&all_words(said), MAX_MESSAGE_BYTES).into(),
            attachments: said.shared.iter().flat_map(|it| &it.attachments).chain(&said.attachments).cloned().collect(),
            link: said.link.clone(),
        };
        let is_stale_edit = matches!(event.body, Body::Edited(_)) && !self.overheard.has(&message);
        if is_stale_edit || !self.cx.brings(&event.place, &message) {
            return;
        }
        self.emit(PlaceEvent::Overheard { message, at: self.cx.now });
        if self.overheard.is_full() {
            let mut kept = Place::clone(self);
            kept.overheard.trim();
            self.erase();
            self.emit(PlaceEvent::Kept(kept));
        }
    }

    /// Anyone can add a bot to a group. Nothing is kept until someone who is let in has spoken there.
    fn is_in_use(&self, event: &Incoming) -> bool {
        let has_worked_here = self.touched.is_some() || !self.cx.space.spending.is_empty();
        has_worked_here || self.cx.access_level(&Requester::of(event)) != AccessLevel::Stranger
    }
}

fn all_words(said: &Said) -> String {
    let shared = said.shared.iter().map(|shared| format!("\n(forwarded from {}) {}", shared.author, shared.text));
    format!("{}{}", said.text, shared.collect::<String>()).trim_start().into()
}
