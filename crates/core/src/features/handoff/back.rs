//! `/handoff back`: a takeover ends, or a child that was sent a brief returns what it has learned.

use super::takeover::FILES_STAY;
use crate::base::ids::SessionId;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::briefing::Destination;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::step::command::Invocation;
use crate::step::sending::Response;
use crate::types::effect::Hint;
use crate::types::inputs::session::{Directive, SessionInput};
use crate::types::person::Requester;
use crate::types::reply_to::{Answer, ReplyTo};
use crate::types::task::Number;

impl Step<'_, Place> {
    pub(super) fn ask_back(&mut self, number: Option<Number>, invocation: Invocation) -> Result<Response, String> {
        let Invocation { by, about, .. } = invocation;
        let numbered = |number: Number| {
            let child = self.roster.by_number(&number).map(|child| child.session.clone());
            child.ok_or_else(|| format!("There is no child {number} here. `/agents` lists them."))
        };
        let Some(session) = number.map(numbered).transpose()?.or(about).or(self.guest.clone()) else {
            return Ok(self.direct(by, Directive::Back { sent: self.sent_children() }));
        };
        if self.guest.as_ref() == Some(&session) {
            self.emit(PlaceEvent::Guest(None));
        }
        self.tell_session(&session, SessionInput::Directive { by, directive: Directive::HandBack });
        Ok(Response::Deferred)
    }

    /// Those of the current session that are at work, or else its latest.
    fn sent_children(&self) -> Vec<(Number, SessionId)> {
        let sent = self.roster.children.iter().filter(|child| child.was_sent && Some(&child.parent) == self.session());
        let (mut children, finished): (Vec<_>, Vec<_>) = sent.partition(|child| child.is_unfinished());
        if children.is_empty() {
            children.extend(finished.last());
        }
        children.into_iter().map(|child| (child.number.clone(), child.session.clone())).collect()
    }
}

impl Step<'_, Session> {
    /// Nothing says which handoff is meant, so a takeover comes first.
    pub(crate) fn go_back(&mut self, by: Requester, sent: &[(Number, SessionId)]) {
        let asker = ReplyTo::Person(by.place.clone());
        let answer = match sent {
            _ if !self.earlier_agents.is_empty() => self.end_takeover(&by),
            [] => self.hand_back(by),
            [(_, child)] => {
                return self.tell_session(child, SessionInput::Directive { by, directive: Directive::HandBack });
            }
            several => {
                let lines = several.iter().map(|(number, _)| format!("/handoff back {number}"));
                Err(format!("Several have been sent a brief. Say which: {}.", text::choices(lines)))
            }
        };
        self.answer(&asker, answer);
    }

    pub(crate) fn hand_back(&mut self, by: Requester) -> Answer {
        self.side
            .as_ref()
            .ok_or("It has taken nothing over and was sent no brief, so there is nobody to hand back to.")?;
        let asker = ReplyTo::Person(by.place.clone());
        self.brief_for("return what was learned".into(), Destination::Sender, vec![by], &asker)
    }

    fn end_takeover(&mut self, by: &Requester) -> Answer {
        let earlier = self.earlier_agents.last().cloned().unwrap_or_default();
        self.may_direct_turn(by, "hand back during this turn")?;
        self.cx.may_use(&earlier, std::slice::from_ref(by))?;
        if !self.calls().is_empty() {
            return Err("A tool call is running. Hand back when it has ended, or after `/stop`.".into());
        }
        self.cancel_request();
        self.abandon_briefings();
        if self.agent.is_outside(self.cx.settings) {
            self.hint(Hint::Release(self.id().clone()));
        }
        let trial = self.trial().cloned();
        if self.awaits_receiver() {
            self.emit(SessionEvent::TakeoverUndone);
        } else {
            let files = if self.changes_workspace(&earlier) { FILES_STAY } else { "" };
            let from = self.agent.describe(self.cx.settings);
            let text = format!("[The latest turns were by {from}. The conversation is yours again.{files}]");
            trial.iter().for_each(|_| self.emit(SessionEvent::TrialEnded));
            self.emit(SessionEvent::HandedBack);
            self.queue(Waiting { text, ..Waiting::default() });
            self.agent_changed();
        }
        if trial.is_some_and(|trial| !trial.interrupted) {
            self.emit(SessionEvent::TurnEnded);
        }
        Ok(format!("↩️ Back with {}, which has all that was said meanwhile.", self.agent_name()))
    }
}
