//! A fresh session that starts from a brief which another sent it.

use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::{Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::step::sending::Response;
use crate::types::brief::Brief;
use crate::types::handoff::Sending;
use crate::types::inputs::place::ThreadPurpose;
use crate::types::inputs::session::{Directive, Opening, Role, SessionInput};
use crate::types::job::Job;
use crate::types::person::Requester;

/// Where a session lives that was sent a brief.
#[derive(PartialEq)]
pub(crate) enum Lodging {
    OwnThread,
    /// Beside its sender, as no thread could be opened.
    Guest,
}

impl Step<'_, Place> {
    pub(crate) fn send_brief(&mut self, sending: Sending) {
        let title = text::line(&format!("{}: {}", sending.agent.profile, sending.brief.purpose), 80);
        self.effect(Job::OpenThread {
            chat: self.here.channel(),
            under: None,
            title,
            errand: ThreadPurpose::Send(sending),
        });
    }

    pub(crate) fn open_side_session(&mut self, sending: Sending, lodging: Lodging) {
        let guest = lodging == Lodging::Guest;
        let Sending { sender, agent, backend, brief, mut people, asker, receipt, group } = sending;
        let profile = text::inline(agent.profile.as_str(), 60);
        let title = text::line(&brief.purpose, 60);
        if let Some(asker) = asker {
            let there = if guest {
                "It answers here; reply to its messages to talk to it."
            } else {
                "It answers in a thread of its own."
            };
            self.answer(
                &asker,
                Ok(format!("📨 Sent a brief to {profile}, {receipt} {there} `/handoff back` returns what it learns.")),
            );
        }
        people.iter_mut().for_each(|who| who.place = self.here.clone());
        let opening = Opening {
            agent,
            backend,
            group,
            role: Role::Side { sender, guest },
            brief: Some((brief, people)),
            ..self.opening()
        };
        if guest {
            let session = self.open_session(opening);
            self.emit(PlaceEvent::Guest(Some(session)));
        } else {
            self.open_and_bind(opening, title, None);
        }
    }

    /// Asks the side session to return what it has learned.
    pub(super) fn recall_side_session(&mut self, by: Requester) -> Response {
        let side = self.guest.clone().unwrap_or_else(|| self.session_about(""));
        self.emit(PlaceEvent::Guest(None));
        self.tell_session(&side, SessionInput::Directive { by, directive: Directive::HandBack });
        Response::Deferred
    }
}

impl Step<'_, Session> {
    pub(crate) fn start_from_brief(&mut self, brief: &Brief, people: Vec<Requester>) {
        self.trace(brief.provenance.clone());
        let framed = self.frame("the brief that this session starts from", &brief.text);
        let text = format!("[HANDOFF]\n{framed}\nRestate the task in a few lines, and say what you will do next.");
        self.queue(Waiting { text, people, wakes: Wakes::Yes, ..Waiting::default() });
    }
}
