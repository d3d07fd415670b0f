//! Things that wait for a person's yes or no. A request that nobody answers is refused.

use crate::base::ids::{PlaceId, SessionId};
use crate::base::{text, time};
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{CallState, Session};
use crate::step::actor::Step;
use crate::types::approval::{Approval, Matter};
use crate::types::effect::Hint;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::session::SessionInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::transcript::CallId;

const MAX_REQUESTS: usize = 250;

pub(crate) enum Decision {
    /// The approval has been given. The feature that asked for it goes on.
    Granted(Approval),
    Denied,
    /// Several wait, and none was named. This lists them.
    Ambiguous(String),
}

impl Approval {
    fn summary(&self) -> String {
        match &self.matter {
            Matter::Call { what, .. } => text::inline(what, 80),
            Matter::ForgetSession(_) => "erase a session".into(),
            Matter::ForgetSpace => "erase all that this chat has stored".into(),
            Matter::MoveHere(_) => "move a session here".into(),
        }
    }
}

impl Step<'_, Place> {
    pub(crate) fn ask(&mut self, matter: Matter, owner: Requester, question: &str, place: &PlaceId) {
        let number = self.last_request + 1;
        let patience = self.cx.settings.limits.approval_timeout;
        let request = Approval { number, owner, expires: self.cx.now + patience, matter };
        if self.cx.is_one_shot(&self.here) || self.requests.len() >= MAX_REQUESTS {
            return self.refuse_request(request, "it needs an approval, and nobody can give one here.");
        }
        let text = format!("{question}\n\n`/approve {number}` or `/deny {number}`, within {}.", time::spoken(patience));
        let post = Post { mention: self.group.then(|| request.owner.person.clone()), ..Post::notice(text) };
        self.post(
            place,
            post.with_choices([
                ("Approve".into(), format!("approve {number}")),
                ("Deny".into(), format!("deny {number}")),
            ]),
        );
        self.emit(PlaceEvent::Requested(request));
    }

    pub(crate) fn ask_for_call(
        &mut self,
        session: SessionId,
        call: CallId,
        what: String,
        owner: Requester,
        place: &PlaceId,
    ) {
        let who = match self.roster.by_session(&session) {
            Some(child) => format!("Child **{}** ({})", child.number, text::inline(&child.goal, 50)),
            None => "The agent".into(),
        };
        let question = format!("🔐 {who} asks to run:\n\n{}", text::block(&what));
        // After a move, the place that the session named is no longer this chat.
        let place = if place.channel() == self.here.channel() { place.clone() } else { self.here.clone() };
        self.ask(Matter::Call { session, call, what }, owner, &question, &place);
    }

    pub(crate) fn decide(&mut self, approve: bool, number: Option<u32>, by: &Requester) -> Result<Decision, String> {
        let request = match (number, self.requests.as_slice()) {
            (Some(number), waiting) => waiting.iter().find(|request| request.number == number),
            (None, []) => return Err("No request is waiting.".into()),
            (None, [only]) => Some(only),
            (None, several) => {
                let listed: String =
                    several.iter().map(|request| format!("\n- **{}** {}", request.number, request.summary())).collect();
                return Ok(Decision::Ambiguous(format!(
                    "Several are waiting. Say which, as in `/approve N`:\n{listed}"
                )));
            }
        };
        let request = request.cloned().ok_or("That request has been answered, withdrawn or has expired.")?;
        if !self.cx.may_direct(by, request.owner.user()) {
            return Err("Only the person who asked for this work, or an admin, can answer.".into());
        }
        let verdict =
            format!("{} {}: {}", if approve { "Approved" } else { "Denied" }, request.number, request.summary());
        self.post(&by.place, Post::notice(verdict));
        self.emit(PlaceEvent::Settled(request.number));
        if approve {
            return Ok(Decision::Granted(request));
        }
        self.refuse_request(request, "the person denied it.");
        Ok(Decision::Denied)
    }

    fn refuse_request(&mut self, request: Approval, why: &str) {
        if let Matter::Call { session, call, .. } = request.matter {
            self.tell_session(&session, SessionInput::Decided { call, refusal: Some(why.into()) });
        }
    }

    pub(crate) fn withdraw_requests(&mut self, session: &SessionId) {
        while let Some(number) =
            self.requests.iter().find(|request| request.session() == Some(session)).map(|r| r.number)
        {
            self.emit(PlaceEvent::Settled(number));
        }
    }

    pub(crate) fn expire_requests(&mut self) {
        while let Some(request) = self.requests.iter().find(|request| request.expires <= self.cx.now).cloned() {
            self.send(Post::notice(format!(
                "Request {} has expired, which denies it: {}",
                request.number,
                request.summary()
            )));
            self.emit(PlaceEvent::Settled(request.number));
            self.refuse_request(request, "nobody approved it in time.");
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn agent_asks(&mut self, request: CallId, what: String) {
        // The first turn after a takeover is read-only, and refusing is the only hold that we have on an outside agent.
        if self.thinking().is_some() && self.trial().is_none() {
            self.ask_approval(request, what);
        } else {
            self.hint(Hint::Permit { request, granted: false });
        }
    }

    /// Words never approve. Those of someone who could answer withdraw the request, so that the model reads them.
    pub(crate) fn spoken_during_approval(&mut self, speaker: &Requester) {
        let Some(owner) = self.people().first().cloned() else { return };
        if self.call_in(|state| *state == CallState::Approving).is_none() {
            return;
        }
        if !self.cx.may_direct(speaker, owner.user()) {
            let owner = text::inline(&owner.person.name, 60);
            let notice = format!("A request waits for {owner}'s approval. I will read your message after that.");
            return self.post(&speaker.place, Post::notice(notice));
        }
        self.update_home(SessionUpdate::Withdraw);
        while let Some(call) = self.call_in(|state| matches!(state, CallState::Approving | CallState::Queued)) {
            self.end_call(call.id, Err("It was not run: the person wrote to you in place of approving.".into()));
        }
    }

    pub(crate) fn decided(&mut self, call: CallId, refusal: Option<String>) {
        if self.child.is_some() {
            self.emit(SessionEvent::Task(TaskChange::Asked(None)));
        }
        match (self.state_of(call), refusal) {
            (Some(CallState::Approving), None) => {
                self.emit(SessionEvent::CallChanged { call, state: CallState::Approved })
            }
            (Some(CallState::Approving), Some(why)) => self.end_call(call, Err(format!("It was not run: {why}"))),
            (_, refusal) => self.hint(Hint::Permit { request: call, granted: refusal.is_none() }),
        }
    }
}
