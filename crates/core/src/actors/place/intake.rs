//! The gate: is this person let in, is it said to us, and who should hear it?

use std::time::Duration;

use crate::actors::command::{self, Misread};
use crate::base::ids::{MessageId, PlaceId, SessionId};
use crate::base::text;
use crate::state::place::{Listener, Place, PlaceEvent, minute};
use crate::step::actor::Step;
use crate::step::command::Invocation;
use crate::step::rights::AccessLevel;
use crate::types::effect::Hint;
use crate::types::incoming::{Body, Incoming, Said};
use crate::types::inputs::place::{PlaceInput, ThreadPurpose};
use crate::types::inputs::session::SessionInput;
use crate::types::job::Job;
use crate::types::material::{Addressed, Material, Occasion};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::roster::Child;
use crate::types::task_request::TaskAction;

/// The rest of an album, or the forward after a comment, comes within this long and has no mention of its own.
const CONTINUES_WITHIN: Duration = Duration::from_secs(2);

/// Where a message is answered.
#[derive(Clone, Copy, PartialEq)]
enum Venue {
    /// In a new thread, if the chat's options say so.
    AsConfigured,
    WhereItWasSaid,
}

#[derive(PartialEq)]
enum Addressee {
    Us,
    /// It names nobody, and is said where the bot listens to everything.
    Perhaps,
    Others,
}

fn command_in(said: &Said) -> Option<String> {
    command::find_in_message(said.typed())
}

impl Step<'_, Place> {
    pub(super) fn take_in(&mut self, mut event: Incoming) {
        if let Body::Moved(chat) = event.body {
            return self.follow_chat(chat);
        }
        if !self.passes_for_a_person(&event) {
            return;
        }
        self.overhear(&event);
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
        self.consider(event, Venue::AsConfigured);
    }

    pub(super) fn take_relayed(&mut self, event: Incoming) {
        self.consider(event, Venue::WhereItWasSaid);
    }

    fn consider(&mut self, mut event: Incoming, venue: Venue) {
        let mut occasion = Occasion { written: event.written, lookback: self.lookback(&event), unnamed: false };
        if let Body::Edited(said) = &event.body {
            if !self.adds_mention(&event, said) {
                return self.pass_on_edit(&event, said);
            }
            event.body = Body::Message(said.clone());
            // It counts against the limit of this minute.
            event.written = None;
        }
        let addressee = self.addressee(&event);
        if addressee != Addressee::Others {
            occasion.unnamed = addressee == Addressee::Perhaps;
            self.dispatch(Addressed { event, occasion }, venue);
        }
    }

    fn addressee(&self, event: &Incoming) -> Addressee {
        let Body::Message(said) = &event.body else { return Addressee::Us };
        let is_known = |line: String| !matches!(command::parse(&line), Err(Misread { unknown: true, .. }));
        let is_under_ours = event.under_ours.is_some() && event.place != self.here;
        if !event.group || said.mentions_us || self.continues(event, said) || command_in(said).is_some_and(is_known) {
            Addressee::Us
        } else if said.to_another {
            Addressee::Others
        } else if said.quote.as_ref().is_some_and(|quote| quote.ours) || self.awaited_steer(event).is_some() {
            Addressee::Us
        } else if self.ours || is_under_ours || !self.cx.chat_options(&self.here).require_mention {
            Addressee::Perhaps
        } else {
            Addressee::Others
        }
    }

    fn continues(&self, event: &Incoming, said: &Said) -> bool {
        let has_just_spoken =
            |(speaker, at): &(_, _)| *speaker == event.from.id && self.cx.now.since(*at) < CONTINUES_WITHIN;
        (self.more_expected_from.is_some() || said.is_bare_forward())
            && self.last_speaker.as_ref().is_some_and(has_just_spoken)
    }

    fn dispatch(&mut self, addressed: Addressed, venue: Venue) {
        let Addressed { event, occasion } = &addressed;
        let lookback = occasion.lookback.clone();
        let (line, material) = match event.body.clone() {
            Body::Command { line, quote, attachments } => {
                (Some(line), Material { place: event.place.clone(), quote, shared: Vec::new(), attachments, lookback })
            }
            Body::Message(said) => (command_in(&said), Material::of(&said, &event.place, lookback)),
            Body::Edited(_) | Body::Moved(_) => return,
        };
        let replied_to = material.quote.iter().map(|quote| &quote.id).chain(&event.under_ours);
        let about = replied_to.filter_map(|message| self.author_of(message)).next();
        let steered = self.awaited_steer(event);
        if !self.admit(event, line.as_deref()) {
            return;
        }
        self.note_visit(&Requester::of(event));
        // A thread that was opened for a message dispatches it a second time.
        if line.is_none() && (venue == Venue::AsConfigured || event.place != self.here) {
            self.mark_seen(event);
        }
        self.get_to_know(event);
        match line.as_deref().map(command::parse) {
            Some(Ok(command)) => {
                let invocation = Invocation {
                    by: Requester::of(event),
                    material,
                    about,
                    mentions: event.surroundings.mentions.clone(),
                };
                let asker = invocation.asker();
                let response = command(self, invocation);
                self.respond(&asker, response);
            }
            Some(Err(misread)) => self.post(&event.place, Post::failure(misread.message)),
            None => self.converse(addressed, about.or(steered), venue),
        }
    }

    fn mark_seen(&mut self, event: &Incoming) {
        if let Body::Message(said) = &event.body
            && event.group
            && said.mentions_us
        {
            self.hint(Hint::Seen { place: event.place.clone(), message: said.id.clone() });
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
            message: event.message().filter(|_| event.group).cloned(),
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

    fn converse(&mut self, addressed: Addressed, listener: Option<SessionId>, venue: Venue) {
        let Addressed { event, occasion } = addressed.clone();
        let Body::Message(said) = event.body.clone() else { return };
        let from = Requester::of(&event);
        let material = Material::of(&said, &from.place, occasion.lookback.clone());
        if said.text.trim().is_empty() && material.is_empty() && self.here.thread.is_none() {
            return self.post(&from.place, Post::notice("I'm here. Say what you need, or try `/help`."));
        }
        if let Some(author) = listener {
            if self.answers_question(&author, &from, said.typed()) {
                return;
            }
            return match self.roster.by_session(&author).cloned() {
                Some(child) => self.steer_by_reply(&child, &addressed, said, material),
                None => {
                    self.pass_on(&event, Listener::Session(author.clone()));
                    self.tell_session(&author, SessionInput::Say { from, said, occasion });
                }
            };
        }
        if venue == Venue::AsConfigured
            && event.group
            && self.here.thread.is_none()
            && self.cx.chat_options(&self.here).reply_in_thread
        {
            let chat = self.here.clone();
            let title = text::line(&said.text, 80);
            self.effect(Job::OpenThread {
                chat,
                under: Some(said.id),
                title,
                errand: ThreadPurpose::Answer(addressed),
            });
            return;
        }
        self.warn_if_hidden(&event);
        let session = self.session_about(&said.text);
        self.tell_session(&session, SessionInput::Say { from, said, occasion });
    }

    fn steer_by_reply(
        &mut self,
        child: &Child,
        Addressed { event, occasion }: &Addressed,
        said: Said,
        mut material: Material,
    ) {
        let from = Requester::of(event);
        // A bystander's remark under a result is only talk.
        if occasion.unnamed && !self.cx.may_direct(&from, child.requester.user()) {
            return;
        }
        // The child knows its own words, and only the talk under them is about its work.
        material.quote.take_if(|quote| quote.ours);
        material.lookback.take_if(|_| event.under_ours.is_none());
        self.pass_on(event, Listener::Session(child.session.clone()));
        let steer = TaskAction::steer(said.typed().into(), true).with(material);
        let asker = ReplyTo::Person(from.place.clone());
        let response = self.act_on_number(&child.number, steer, &[from], &asker);
        self.respond(&asker, response);
    }

    /// Notes who has a group's message, for when it is edited.
    fn pass_on(&mut self, event: &Incoming, to: Listener) {
        if let Some(message) = event.message().filter(|_| event.group).cloned() {
            self.emit(PlaceEvent::PassedOn { message, to });
        }
    }

    /// The child that its author has asked to steer, while that is at work, or to send back.
    fn awaited_steer(&self, event: &Incoming) -> Option<SessionId> {
        let steer =
            self.awaited_steers.iter().rfind(|steer| steer.from == event.from.id && self.cx.now < steer.until)?;
        let child = self
            .roster
            .by_session(&steer.to)
            .filter(|child| (child.is_unfinished() || steer.reopens) && event.place == self.here);
        child.map(|child| child.session.clone())
    }

    /// The child or guest that wrote a message, while it can still be reached.
    fn author_of(&self, message: &MessageId) -> Option<SessionId> {
        let (_, author) = self.authored.iter().rev().find(|(id, _)| id == message)?;
        (!author.is_child() || self.roster.by_session(author).is_some()).then(|| author.clone())
    }

    pub(super) fn thread_opened(&mut self, opened: Option<PlaceId>, purpose: ThreadPurpose) {
        match (opened, purpose) {
            (Some(thread), purpose) => {
                if let ThreadPurpose::Answer(addressed) = &purpose {
                    self.pass_on(&addressed.event, Listener::Thread(thread.clone()));
                }
                self.tell_place(&thread, PlaceInput::Begin(purpose));
            }
            (None, ThreadPurpose::Answer(addressed)) => self.converse(addressed, None, Venue::WhereItWasSaid),
            (None, ThreadPurpose::Send(sending)) => self.send_brief(sending),
        }
    }

    pub(super) fn begin_thread(&mut self, purpose: ThreadPurpose) {
        self.emit(PlaceEvent::Claimed);
        match purpose {
            ThreadPurpose::Answer(mut addressed) => {
                addressed.event.place = self.here.clone();
                self.dispatch(addressed, Venue::WhereItWasSaid)
            }
            ThreadPurpose::Send(sending) => self.send_brief(sending),
        }
    }
}
