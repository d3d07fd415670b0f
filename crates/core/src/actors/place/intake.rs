//! The gate: is this person let in, is it said to us, and who should hear it?

use crate::actors::command::{self, Misread};
use crate::base::ids::{MessageId, PlaceId, SessionId};
use crate::base::text;
use crate::features::handoff::side_session::Lodging;
use crate::state::place::{Place, PlaceEvent, minute};
use crate::step::actor::Step;
use crate::step::command::Invocation;
use crate::step::rights::AccessLevel;
use crate::types::incoming::{Body, Incoming, Said};
use crate::types::inputs::place::{PlaceInput, ThreadPurpose};
use crate::types::inputs::session::SessionInput;
use crate::types::job::Job;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::task::AgentsAction;

/// Where a message is answered.
#[derive(Clone, Copy, PartialEq)]
enum Venue {
    /// In a new thread, if the chat's options say so.
    AsConfigured,
    WhereItWasSaid,
}

/// Someone else's words run no command.
fn command_in(said: &Said) -> Option<String> {
    command::find_in_message(&said.text).filter(|_| !said.forwarded)
}

impl Step<'_, Place> {
    pub(super) fn take_in(&mut self, mut event: Incoming) {
        if let Body::Moved(chat) = event.body {
            return self.follow_chat(chat);
        }
        let who = Requester::of(&event);
        if self.cx.access_level(&who) == AccessLevel::Stranger {
            return self.turn_away(who, &event);
        }
        if event.under_ours.is_some() && !self.ours && self.current.is_none() && self.here.thread.is_some() {
            return self.tell_place(&self.here.channel(), PlaceInput::Relayed(event));
        }
        // In a group it may be another bot's command.
        if let Body::Command { line, quote, attachments } = &event.body
            && !event.group
            && command::is_sentence(line)
        {
            let said = Said {
                text: format!("/{line}"),
                quote: quote.clone(),
                attachments: attachments.clone(),
                ..Said::default()
            };
            event.body = Body::Message(Said { id: MessageId::new(&event.key), ..said });
        }
        if self.is_for_us(&event) {
            self.dispatch(event, Venue::AsConfigured);
        }
    }

    fn is_for_us(&self, event: &Incoming) -> bool {
        let Body::Message(said) = &event.body else { return true };
        let is_known = |line: String| !matches!(command::parse(&line), Err(Misread { unknown: true, .. }));
        !event.group
            || self.ours
            || said.mentions_us
            || said.quote.as_ref().is_some_and(|quote| quote.ours)
            || (self.more_expected_from.as_ref() == Some(&event.from.id) && self.just_heard())
            || !self.cx.chat_options(&self.here).require_mention
            || command_in(said).is_some_and(is_known)
    }

    fn just_heard(&self) -> bool {
        self.touched.is_some_and(|at| self.cx.now.since(at).as_secs() < 2)
    }

    pub(super) fn take_relayed(&mut self, event: Incoming) {
        self.dispatch(event, Venue::WhereItWasSaid);
    }

    fn dispatch(&mut self, event: Incoming, venue: Venue) {
        let who = Requester::of(&event);
        let (line, quote, attachments) = match &event.body {
            Body::Command { line, quote, attachments } => (Some(line.clone()), quote, attachments),
            Body::Message(said) => (command_in(said), &said.quote, &said.attachments),
            Body::Edited(_) | Body::Moved(_) => return,
        };
        let invocation = Invocation { by: who, quote: quote.clone(), attachments: attachments.clone() };
        if !self.admit(&event, line.as_deref()) {
            return;
        }
        match line.as_deref().map(command::parse) {
            Some(Ok(command)) => {
                let asker = invocation.asker();
                let response = command(self, invocation);
                self.respond(&asker, response);
            }
            Some(Err(misread)) => self.post(&event.place, Post::failure(misread.message)),
            None => self.converse(event, venue),
        }
    }

    /// Counts the event, and refuses it if it is past a limit.
    fn admit(&mut self, event: &Incoming, line: Option<&str>) -> bool {
        let limits = &self.cx.settings.limits;
        // A backlog after downtime is no flood.
        let written = event.written.unwrap_or(self.cx.now);
        let this_minute = self.last_written.map(minute) == Some(minute(written));
        let before =
            self.heard.iter().find(|(user, _)| this_minute && *user == event.from.id).map_or(0, |(_, count)| *count);
        if before >= limits.messages_per_minute && line.is_some_and(command::is_brake) {
            return true;
        }
        if before > limits.messages_per_minute {
            return false;
        }
        let more_follows = matches!(&event.body, Body::Message(said) if said.more_follows);
        let from = event.from.id.clone();
        self.emit(PlaceEvent::Heard {
            from,
            group: event.group,
            more_follows,
            at: self.cx.now,
            written: event.written,
        });
        let text = line.unwrap_or(if let Body::Message(said) = &event.body { &said.text } else { "" });
        let refusal = if before == limits.messages_per_minute {
            format!(
                "That is over the limit of {before} messages a minute. I will not take this one, or others until the minute ends."
            )
        } else if text.chars().count() > limits.message_chars {
            format!("That is over the limit of {} characters. Send it as a file.", limits.message_chars)
        } else {
            return true;
        };
        self.post(&event.place, Post::failure(refusal));
        false
    }

    fn converse(&mut self, event: Incoming, venue: Venue) {
        let (from, Body::Message(said)) = (Requester::of(&event), event.body.clone()) else { return };
        if said.text.trim().is_empty()
            && said.attachments.is_empty()
            && said.quote.is_none()
            && self.here.thread.is_none()
        {
            return self.post(&from.place, Post::notice("I'm here. Say what you need, or try `/help`."));
        }
        let replied_to = said.quote.as_ref().map(|quote| &quote.id).into_iter().chain(&event.under_ours);
        if let Some(author) = replied_to.filter_map(|message| self.author_of(message)).next() {
            return match self.roster.by_session(&author).map(|child| child.number.clone()) {
                Some(number) => {
                    let steer = AgentsAction::steer(number, said.text, true);
                    self.manage(steer, std::slice::from_ref(&from), &ReplyTo::Person(from.place.clone()));
                }
                None => self.tell_session(&author, SessionInput::Say { from, said, new_in_thread: false }),
            };
        }
        if venue == Venue::AsConfigured
            && event.group
            && self.here.thread.is_none()
            && self.cx.chat_options(&self.here).reply_in_thread
        {
            let chat = self.here.clone();
            let title = text::line(&said.text, 80);
            self.effect(Job::OpenThread { chat, under: Some(said.id), title, errand: ThreadPurpose::Answer(event) });
            return;
        }
        let new_in_thread =
            self.here.thread.is_some() && !self.ours && self.current.is_none() && self.earlier.is_empty();
        let session = self.session_about(&said.text);
        self.tell_session(&session, SessionInput::Say { from, said, new_in_thread });
    }

    /// The child or guest that wrote a message, while it can still be reached.
    fn author_of(&self, message: &MessageId) -> Option<SessionId> {
        let (_, author) = self.authored.iter().rev().find(|(id, _)| id == message)?;
        (!author.is_child() || self.roster.by_session(author).is_some()).then(|| author.clone())
    }

    pub(super) fn thread_opened(&mut self, opened: Option<PlaceId>, purpose: ThreadPurpose) {
        match (opened, purpose) {
            (Some(thread), purpose) => self.tell_place(&thread, PlaceInput::Begin(purpose)),
            (None, ThreadPurpose::Answer(event)) => self.converse(event, Venue::WhereItWasSaid),
            (None, ThreadPurpose::Send(sending)) => self.open_side_session(sending, Lodging::Guest),
        }
    }

    pub(super) fn begin_thread(&mut self, purpose: ThreadPurpose) {
        self.emit(PlaceEvent::Claimed);
        match purpose {
            ThreadPurpose::Answer(event) => {
                self.dispatch(Incoming { place: self.here.clone(), ..event }, Venue::WhereItWasSaid)
            }
            ThreadPurpose::Send(sending) => self.open_side_session(sending, Lodging::OwnThread),
        }
    }
}
