//! Turns what people send into messages for the model.

use std::time::Duration;

use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::types::incoming::{Quote, Said};
use crate::types::job::{Fetched, Gathered, Job};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::spending::Spent;

/// How long to wait for the rest of an album, or of a message that the client split.
const WAIT_FOR_MORE: Duration = Duration::from_millis(700);
/// Any one message of any platform fits.
const MAX_QUOTE_BYTES: usize = 40_000;
const MAX_EARLIER_BYTES: usize = 4_000;

impl Step<'_, Session> {
    pub(crate) fn hear(&mut self, from: Requester, said: Said, new_in_thread: bool) {
        let most = self.cx.settings.limits.queued_messages;
        if self.waiting.iter().filter(|waiting| waiting.wakes == Wakes::Yes).count() >= most {
            let refusal =
                format!("{most} messages are already waiting, so I did not take this one. `/stop` ends the turn.");
            return self.post(&from.place, Post::failure(refusal));
        }
        if let Err(why) =
            self.cx.may_use(&self.agent.profile, std::slice::from_ref(&from)).and(self.within_day_budget())
        {
            return self.post(&from.place, Post::failure(format!("I did not take that. {why}")));
        }
        self.trace(if said.forwarded {
            Provenance::of_stranger(&said.text)
        } else {
            Provenance::of_person(&said.text)
        });
        self.spoken_during_approval(&from);
        let mut parts = Vec::new();
        if let Some(quote) = &said.quote {
            self.trace(self.provenance_of(quote));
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
            let place = from.place.clone();
            let workspace = self.workspace();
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

    pub(crate) fn provenance_of(&self, quote: &Quote) -> Provenance {
        if quote.ours { self.provenance.of_writing(&quote.text) } else { Provenance::of_stranger(&quote.text) }
    }

    pub(crate) fn gathered(&mut self, effect: EffectId, gathered: Gathered) {
        let Some(waiting) = self.waiting.iter().find(|waiting| waiting.gathering == Some(effect)).cloned() else {
            return;
        };
        let mut parts = Vec::new();
        let mut images = Vec::new();
        gathered.history.iter().for_each(|quote| self.trace(self.provenance_of(quote)));
        if !gathered.history.is_empty() {
            let earlier =
                gathered.history.iter().map(|q| format!("{}: {}", q.author, text::clip(&q.text, MAX_EARLIER_BYTES)));
            let what = if gathered.has_earlier {
                "the latest messages in this thread. For older ones, ask the person"
            } else {
                "earlier messages in this thread"
            };
            parts.push(self.frame(what, &earlier.collect::<Vec<_>>().join("\n")));
        }
        parts.push(waiting.text);
        for file in gathered.files {
            parts.push(match file {
                Fetched::Document { path } => format!("[Attached file, saved as {path}]"),
                Fetched::Speech { text } => {
                    self.charge(Spent { steps: 1, ..Spent::default() });
                    format!("[Voice note] {text}")
                }
                Fetched::Image(image) => {
                    let note = format!("[Attached image, saved as {}]", image.path);
                    images.push(image);
                    self.trace(Provenance::of_file());
                    note
                }
                Fetched::Failed { name, why } => {
                    let refusal = format!("I could not take {}: {}", text::inline(&name, 80), text::inline(&why, 200));
                    waiting.people.iter().for_each(|who| self.post(&who.place, Post::failure(&refusal)));
                    format!("[{} could not be fetched: {why}]", text::line(&name, 200))
                }
            });
        }
        self.emit(SessionEvent::Gathered { effect, text: parts.join("\n").trim().to_owned(), images });
    }
}
