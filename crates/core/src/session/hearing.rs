//! Turns what people send into messages for the model.

use std::time::Duration;

use super::Event;
use super::inputs::{Input, Opening, Role};
use super::state::{Session, Waiting, Wakes};
use crate::actor::Step;
use crate::brief::UserMessage;
use crate::delegation::{Ending, Outcome};
use crate::ids::EffectId;
use crate::job::{Fetched, Gathered, Job};
use crate::place::{self, SessionUpdate};
use crate::ports::adapter::Said;
use crate::post::Post;
use crate::rights::Requester;
use crate::text;

/// How long to wait for the rest of an album, or of a message that the client split.
const WAIT_FOR_MORE: Duration = Duration::from_millis(700);
const MAX_QUOTE_BYTES: usize = 4_000;

impl Step<'_, Session> {
    pub(super) fn open(&mut self, opening: Opening) {
        let (role, brief) = (opening.role.clone(), opening.brief.clone());
        self.emit(Event::Opened(opening));
        if let Role::Child(assignment) = role {
            self.take_assignment(assignment);
        }
        if let Some((brief, people)) = brief {
            let framed = self.frame("the brief that this session starts from", &brief.text);
            let text = format!("[HANDOFF]\n{framed}\nRestate the task in a few lines, and say what you will do next.");
            self.queue(Waiting { text, people, wakes: Wakes::Yes, ..Waiting::default() });
        }
    }

    /// The session was erased or has expired, and whoever counts on it must still hear something.
    pub(super) fn refuse(&mut self, input: Input) {
        const GONE: &str = "That session is no longer stored.";
        match input {
            Input::Report(report) => report.owed.into_iter().for_each(|(_, place, post)| self.post(&place, post)),
            Input::Reopen { by, .. } => {
                let note = SessionUpdate::Ended(Outcome::new(Ending::Failed, GONE));
                self.tell_place(&by.place, place::Input::From { session: self.id().clone(), note });
            }
            Input::Say { from: by, .. } | Input::Directive { by, .. } => {
                self.post(&by.place, Post::failure(format!("{GONE} `/new` starts another.")));
            }
            _ => {}
        }
    }

    pub(super) fn queue(&mut self, waiting: Waiting) {
        self.emit(Event::Queued(Waiting { at: self.cx.now, ..waiting }));
    }

    pub(super) fn frame(&mut self, what: &str, text: &str) -> String {
        text::frame(&self.random(6), what, text)
    }

    pub(super) fn typed_by(&self, who: &Requester, message: &str) -> Option<UserMessage> {
        UserMessage::typed(message, &who.person, !self.group || self.cx.is_admin(who))
    }

    pub(super) fn hear(&mut self, from: Requester, said: Said, new_in_thread: bool) {
        let most = self.cx.settings.limits.queued_messages;
        if self.waiting.iter().filter(|waiting| waiting.wakes == Wakes::Yes).count() >= most {
            let refusal =
                format!("{most} messages are already waiting, so I did not take this one. `/stop` ends the turn.");
            return self.post(&from.place, Post::failure(refusal));
        }
        let mut parts = Vec::new();
        if let Some(quote) = &said.quote {
            let author = if quote.ours { "you".into() } else { text::line(&quote.author, 40) };
            parts.push(
                self.frame(&format!("the message replied to, by {author}"), &text::clip(&quote.text, MAX_QUOTE_BYTES)),
            );
        }
        let body = if said.forwarded { self.frame("a forwarded message", &said.text) } else { said.text.clone() };
        let name = text::line(&from.person.name.replace(['[', ']'], ""), 40);
        parts.push(if self.group { format!("[{name}] {body}") } else { body });

        let history_before = new_in_thread.then_some(said.id);
        let gathering = (history_before.is_some() || !said.attachments.is_empty()).then(|| {
            let (place, workspace) = (from.place.clone(), self.workspace());
            self.effect(Job::Gather { place, workspace, attachments: said.attachments, history_before })
        });
        self.queue(Waiting {
            text: parts.join("\n"),
            typed: self.typed_by(&from, &said.text).filter(|_| !said.forwarded),
            people: vec![from],
            wakes: Wakes::Yes,
            gathering,
            not_before: if said.more_follows { self.cx.now + WAIT_FOR_MORE } else { Default::default() },
            ..Waiting::default()
        });
    }

    pub(super) fn gathered(&mut self, effect: EffectId, gathered: Gathered) {
        let Some(waiting) = self.waiting.iter().find(|waiting| waiting.gathering == Some(effect)).cloned() else {
            return;
        };
        let (mut parts, mut images) = (Vec::new(), Vec::new());
        if !gathered.history.is_empty() {
            let earlier =
                gathered.history.iter().map(|q| format!("{}: {}", q.author, text::clip(&q.text, MAX_QUOTE_BYTES)));
            parts.push(self.frame("earlier messages in this thread", &earlier.collect::<Vec<_>>().join("\n")));
        }
        parts.push(waiting.text);
        for file in gathered.files {
            parts.push(match file {
                Fetched::Document { path } => format!("[Attached file, saved as {path}]"),
                Fetched::Speech { text } => format!("[Voice note] {text}"),
                Fetched::Image(image) => {
                    let note = format!("[Attached image, saved as {}]", image.path);
                    images.push(image);
                    note
                }
                Fetched::Failed { name, why } => {
                    let refusal = format!("I could not take {}: {}", text::inline(&name, 80), text::inline(&why, 200));
                    waiting.people.iter().for_each(|who| self.post(&who.place, Post::failure(&refusal)));
                    format!("[An attachment could not be fetched: {why}]")
                }
            });
        }
        self.emit(Event::Gathered { effect, text: parts.join("\n").trim().to_owned(), images });
    }

    /// How many waiting messages can be read now. They keep their order, so one that is not ready holds up the rest.
    pub(super) fn readable(&self) -> usize {
        match self.waiting.last() {
            Some(last) if last.not_before > self.cx.now => 0,
            _ => self.waiting.iter().take_while(|waiting| waiting.gathering.is_none()).count(),
        }
    }

    pub(super) fn read_waiting(&mut self) {
        let count = self.readable();
        if count > 0 {
            self.emit(Event::Read(count));
        }
    }
}
