//! A message in a group brings what was said there since the session last looked.

use super::listing::Listing;
use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::step::actor::Step;
use crate::types::incoming::{Attachment, History, Incoming, Span};
use crate::types::job::Job;
use crate::types::material::{Cursor, Lookback};
use crate::types::post::Post;
use crate::types::settings::Voices;

const MAX_MESSAGES: usize = 50;
/// What is read also holds the bot's own messages, and those at both cursors.
const MAX_READ: usize = 100;
/// A long question leaves at least this much for the talk before it.
const MIN_BYTES: usize = 1_000;
const HIDDEN: &str = "[This group's settings hide from you whatever is not said to you.]";

impl Step<'_, Place> {
    /// In a direct chat the session hears everything, except the message that a new thread hangs under.
    pub(crate) fn lookback(&self, event: &Incoming) -> Option<Lookback> {
        let is_here = event.place == self.here;
        let is_new_thread = is_here && self.here.thread.is_some() && self.current.is_none() && !self.ours;
        if !(event.group || is_new_thread) || self.cx.chat_options(&event.place).context == Voices::None {
            return None;
        }
        let forgotten = self.cx.space.forgotten.map(|at| Cursor { at, message: None });
        Some(Lookback {
            place: event.place.clone(),
            fence: Cursor::latest(forgotten.iter().chain(self.fence.iter().filter(|_| is_here))),
            until: Cursor { at: event.written.unwrap_or(self.cx.now), message: event.message().cloned() },
            is_hidden: event.surroundings.to_hear_all.is_some(),
        })
    }

    /// Says once that the bot cannot hear the talk around it.
    pub(crate) fn warn_if_hidden(&mut self, event: &Incoming) {
        let is_wanted = self.cx.chat_options(&event.place).context != Voices::None;
        if let Some(remedy) = event.surroundings.to_hear_all.as_ref().filter(|_| is_wanted && !self.warned_of_hiding) {
            self.emit(PlaceEvent::WarnedOfHiding);
            let notice = format!("🙈 I only hear what is said to me here, so reply to what I should see. {remedy}");
            self.post(&event.place, Post::notice(notice));
        }
    }
}

impl Listing {
    /// People point at a file by asking in its thread, and at a picture also by asking right after it.
    fn pointed_at(&self) -> Vec<Attachment> {
        let of_root = self.messages.first().filter(|first| self.is_root(first));
        let of_last = self.messages.last().filter(|last| !self.is_root(last));
        let pictures = of_last.iter().flat_map(|last| &last.attachments).filter(|file| file.is_picture());
        of_root.iter().flat_map(|root| &root.attachments).chain(pictures).cloned().collect()
    }
}

impl Step<'_, Session> {
    fn start_of(&self, lookback: &Lookback) -> Option<Cursor> {
        Cursor::latest(lookback.fence.iter().chain(self.seen.mark(&lookback.place)))
    }

    pub(super) fn look_back(&mut self, lookback: &Lookback) -> EffectId {
        let span = Span::around(self.start_of(lookback).as_ref(), &lookback.until, MAX_READ);
        self.effect(Job::ReadChat { place: lookback.place.clone(), span })
    }

    pub(super) fn looked_back(&mut self, effect: EffectId, history: Result<History, String>) {
        let Some(waiting) = self.waiting.iter().find(|waiting| waiting.gathering == Some(effect)).cloned() else {
            return;
        };
        let Some((lookback, mut files)) = waiting.looking else { return };
        let asker = waiting.people.last().cloned().unwrap_or_default();
        let is_first_look = self.seen.mark(&lookback.place).is_none();
        let mut parts = Vec::from_iter((lookback.is_hidden && is_first_look).then(|| HIDDEN.to_owned()));
        match history {
            Ok(history) => {
                let room = self.background_room(&self.cx).saturating_sub(waiting.text.len()).max(MIN_BYTES);
                let listing = self.news_in(history, &lookback, room);
                if let Some(gap) = listing.gap() {
                    let read = text::count(listing.messages.len(), "message", "messages");
                    self.remark("✂️", format!("The model was given the last {read} here, without {gap}."));
                }
                files.pointed_at.extend(listing.pointed_at());
                parts.push(self.show_listing(&listing, &asker));
                // A thread that is opened for the answer begins at the same message.
                let places = vec![lookback.place, asker.place];
                self.emit(SessionEvent::Looked { places, until: lookback.until });
            }
            Err(why) => {
                self.remark("⚠️", format!("The earlier messages here could not be read: {why}."));
                parts.push(format!("[The earlier messages here could not be read: {}.]", text::line(&why, 200)));
            }
        }
        let next = self.fetch(files);
        self.emit(SessionEvent::Prefaced { effect, text: parts.join("\n").trim().into(), next });
    }

    fn news_in(&self, mut history: History, lookback: &Lookback, room: usize) -> Listing {
        lookback.until.keep_earlier(&mut history.messages);
        self.start_of(lookback).inspect(|start| start.keep_later(&mut history.messages));
        if self.seen.mark(&lookback.place).is_some() {
            history.messages.retain(|message| !message.ours);
        }
        let mut listing = Listing::new(&self.cx, &lookback.place, history);
        listing.fit(MAX_MESSAGES, room);
        listing
    }
}
