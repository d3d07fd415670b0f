//! Things that wait for a person's yes or no. A request that nobody answers is refused.

use crate::base::ids::{PlaceId, SessionId};
use crate::base::{text, time};
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{CallState, Phase, Session};
use crate::step::actor::Step;
use crate::step::sending::Response;
use crate::types::approval::{Approval, Choice, Matter};
use crate::types::effect::Hint;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::SessionInput;
use crate::types::person::{Person, Requester};
use crate::types::post::{Enclosure, Kind, Post, Preview};
use crate::types::task_record::Wait;
use crate::types::transcript::CallId;

const MAX_REQUESTS: usize = 250;
/// Of an outside agent's request. So much is one message on every platform.
const SHOWN_REQUEST_BYTES: usize = 1_200;
const GONE: &str = "That request has been answered, withdrawn or has expired.";

impl Approval {
    fn summary(&self) -> String {
        match &self.matter {
            Matter::Call { what, .. } => text::inline(what, 80),
            Matter::ForgetSession(_) => "erase a session".into(),
            Matter::ForgetSpace => "erase all that this chat has stored".into(),
            Matter::MoveHere(_) => "move a session here".into(),
            Matter::Offer { .. } => "take over work".into(),
        }
    }
}

impl Step<'_, Place> {
    pub(crate) fn ask(&mut self, matter: Matter, owner: Requester, question: &str, place: &PlaceId) {
        self.ask_with(matter, owner, Post::notice(question), place);
    }

    fn ask_with(&mut self, matter: Matter, owner: Requester, question: Post, place: &PlaceId) {
        let number = self.last_request + 1;
        let limits = &self.cx.settings.limits;
        let is_for_task = matches!(&matter, Matter::Call { session, .. } if session.is_child());
        let patience = if is_for_task { limits.child_approval_timeout } else { limits.approval_timeout };
        let reminder = is_for_task.then(|| self.cx.now + patience / 2);
        let request = Approval { number, owner, expires: self.cx.now + patience, matter, reminder, message: None };
        if self.cx.is_one_shot(&self.here) || !self.has_room_for_request() {
            return self.refuse_request(&request, "it needs an approval, and nobody can give one here.");
        }
        let mut choices = vec![("Approve".into(), format!("approve {number}"))];
        choices.extend(is_for_task.then(|| ("Allow for this task".into(), format!("approve {number} task"))));
        choices.push(("Deny".into(), format!("deny {number}")));
        let text = format!("{}\n\n{}", question.text, self.how_to_answer(&request));
        let post = Post { mention: self.group.then(|| request.owner.person.clone()), text, ..question };
        self.open_request(request, post.with_choices(choices), place);
    }

    pub(crate) fn has_room_for_request(&self) -> bool {
        self.requests.len() < MAX_REQUESTS
    }

    fn how_to_answer(&self, request: &Approval) -> String {
        let number = request.number;
        let is_for_task = request.session().is_some_and(SessionId::is_child);
        let for_task = if is_for_task { format!(", `/approve {number} task`") } else { String::new() };
        let left = time::spoken(request.expires.since(self.cx.now));
        format!("`/approve {number}`{for_task} or `/deny {number}`, within {left}.")
    }

    pub(crate) fn open_request(&mut self, request: Approval, post: Post, place: &PlaceId) {
        // After a move, the place that a session named is no longer this chat.
        let place = if place.channel() == self.here.channel() { place.clone() } else { self.here.clone() };
        self.post(&place, Post { kind: Kind::Request(self.here.clone(), request.number), ..post });
        self.emit(PlaceEvent::Requested(request));
    }

    pub(crate) fn request_posted(&mut self, asked_in: &PlaceId, number: u32, message: Preview) {
        if *asked_in != self.here {
            self.tell_place(asked_in, PlaceInput::RequestPosted(number, message));
        } else if let Some(request) = self.requests.iter().find(|request| request.number == number).cloned() {
            self.emit(PlaceEvent::Requested(Approval { message: Some(message), ..request }));
        }
    }

    pub(crate) fn place_of(&self, request: &Approval) -> PlaceId {
        request.message.as_ref().map_or(&self.here, |message| &message.place).clone()
    }

    /// What came of a request takes the place of its message.
    pub(crate) fn close_request(&mut self, request: &Approval, outcome: String) {
        let place = self.place_of(request);
        self.post(&place, Post { replaces: request.message.clone(), quiet: true, ..Post::notice(outcome) });
        self.emit(PlaceEvent::Settled(request.number));
    }

    fn asker_of(&self, session: &SessionId) -> String {
        match self.roster.by_session(session) {
            Some(child) => format!("Child **{}** ({})", child.number, text::inline(&child.goal, 50)),
            None => "The agent".into(),
        }
    }

    /// What it asked, to follow a few words on what has become of it.
    fn recap(&self, request: &Approval) -> String {
        let Matter::Call { session, what, .. } = &request.matter else { return format!(": {}.", request.summary()) };
        let call = text::block(&text::clip(what, Wait::MAX_CALL_BYTES));
        format!(". {} asked to run:\n\n{call}", self.asker_of(session))
    }

    pub(crate) fn ask_for_call(
        &mut self,
        session: SessionId,
        call: CallId,
        what: String,
        owner: Requester,
        place: &PlaceId,
        may_attach: bool,
    ) {
        let asks = |shown: &str| format!("🔐 {} asks to run:\n\n{}", self.asker_of(&session), text::block(shown));
        let question = if may_attach && what.len() > SHOWN_REQUEST_BYTES {
            let name = if what.contains("\n+++ ") { "request.diff" } else { "request.txt" };
            let text = asks(&text::clip(&what, SHOWN_REQUEST_BYTES / 2)) + "\nThat is a part. The file has all of it.";
            Post { file: Some(Enclosure::Text { name: name.into(), text: what.clone() }), ..Post::notice(text) }
        } else {
            Post::notice(asks(&what))
        };
        // Its task may have been taken while this was on its way.
        let owner = self.roster.by_session(&session).map_or(owner, |child| child.requester.clone());
        self.ask_with(Matter::Call { session, call, what }, owner, question, place);
    }

    /// The request with this number, or else the only one. An offer is answered only by its number.
    pub(crate) fn waiting_request(&self, number: Option<u32>) -> Result<Approval, String> {
        if let Some(number) = number {
            let found = self.requests.iter().find(|request| request.number == number);
            return found.cloned().ok_or_else(|| GONE.into());
        }
        match Vec::from_iter(self.requests.iter().filter(|request| request.offer().is_none())).as_slice() {
            [] => Err("No request is waiting here. `/agents mine` shows those in other chats.".into()),
            [only] => Ok((*only).clone()),
            several => {
                let line = |request: &&Approval| format!("\n- **{}** {}", request.number, request.summary());
                let listed: String = several.iter().map(line).collect();
                Err(format!("Several are waiting. Say which, as in `/approve N`:\n{listed}"))
            }
        }
    }

    /// A call is then told. Any other yes goes on in the feature that asked for it.
    pub(crate) fn decide(&mut self, request: &Approval, choice: Choice, by: &Requester) -> Result<(), String> {
        let task = request.session().filter(|session| session.is_child());
        let may = match task {
            Some(_) => self.cx.may_control(by, request.owner.user(), &self.here),
            None => self.cx.may_direct(by, request.owner.user()),
        };
        if !may {
            return Err("Only the person who asked for this work, or an admin, can answer.".into());
        }
        match (choice, task) {
            (Choice::ApproveTask, None) => {
                return Err(format!("That request is no task's. `/approve {}` allows it.", request.number));
            }
            (Choice::ApproveTask, Some(task)) => {
                self.tell_session(task, SessionInput::AllowTask(by.person.clone()));
                self.requests_of(task).iter().for_each(|each| self.settle(each, choice, by));
            }
            _ => self.settle(request, choice, by),
        }
        Ok(())
    }

    /// The same for a task that is named from any chat. A button names the call that it was shown with.
    pub(crate) fn decide_for_task(
        &mut self,
        task: &SessionId,
        call: Option<CallId>,
        choice: Choice,
        by: &Requester,
    ) -> Result<Response, String> {
        let is_meant = |request: &Approval| matches!(request.matter, Matter::Call { call: asked, .. } if call.is_none_or(|call| call == asked));
        let request = self.requests_of(task).into_iter().find(is_meant).ok_or(GONE)?;
        self.decide(&request, choice, by)?;
        Ok(if by.place.channel() == self.here.channel() {
            Response::Deferred
        } else {
            Response::Text(format!("{}: {}", choice.words(), request.summary()))
        })
    }

    fn settle(&mut self, request: &Approval, choice: Choice, by: &Requester) {
        let name = text::inline(&by.person.name, 60);
        self.close_request(request, format!("{} by {name}{}", choice.words(), self.recap(request)));
        if choice == Choice::Deny {
            self.refuse_request(request, "the person denied it.");
        } else if let Matter::Call { session, call, .. } = &request.matter {
            self.tell_session(session, SessionInput::Decided { call: *call, refusal: None });
        }
    }

    fn refuse_request(&mut self, request: &Approval, why: &str) {
        if let Matter::Call { session, call, .. } = &request.matter {
            self.tell_session(session, SessionInput::Decided { call: *call, refusal: Some(why.into()) });
        }
    }

    pub(crate) fn requests_of(&self, session: &SessionId) -> Vec<Approval> {
        self.requests.iter().filter(|request| request.session() == Some(session)).cloned().collect()
    }

    pub(crate) fn withdraw_requests(&mut self, session: &SessionId) {
        for request in self.requests_of(session) {
            self.close_request(&request, format!("Request {} is withdrawn{}", request.number, self.recap(&request)));
        }
    }

    /// Tells the tasks too.
    pub(crate) fn close_offer(&mut self, request: &Approval, outcome: String) {
        self.close_request(request, outcome);
        for task in request.offer().into_iter().flat_map(|(_, tasks)| tasks) {
            self.tell_session(task, SessionInput::Offered(None));
        }
    }

    /// Pings its owner.
    pub(crate) fn remind_of(&mut self, request: &Approval) {
        let text = format!(
            "⏰ Request {} still waits{}\n\n{}",
            request.number,
            self.recap(request),
            self.how_to_answer(request)
        );
        let place = self.place_of(request);
        self.post(&place, Post { mention: self.group.then(|| request.owner.person.clone()), ..Post::notice(text) });
    }

    /// Offers lapse in a way of their own.
    pub(crate) fn expire_requests(&mut self) {
        let now = self.cx.now;
        let is_due =
            |request: &&Approval| request.offer().is_none() && request.reminder.unwrap_or(request.expires) <= now;
        for request in Vec::from_iter(self.requests.iter().filter(is_due).cloned()) {
            if request.expires <= now {
                let outcome =
                    format!("Request {} has expired, which denies it{}", request.number, self.recap(&request));
                self.close_request(&request, outcome);
                self.refuse_request(&request, "nobody approved it in time.");
            } else {
                self.remind_of(&request);
                self.emit(PlaceEvent::Requested(Approval { reminder: None, ..request }));
            }
        }
    }
}

impl Choice {
    fn words(self) -> &'static str {
        match self {
            Choice::Approve => "Approved",
            Choice::ApproveTask => "Approved for the rest of its task",
            Choice::Deny => "Denied",
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn agent_asks(&mut self, request: CallId, what: String) {
        let profile = self.cx.settings.profiles.get(&self.agent.profile);
        // The first turn after a takeover is read-only, and refusing is the only hold that we have on an outside agent.
        if self.thinking().is_none() || self.trial().is_some() {
            self.permit(request, false);
        } else if profile.is_some_and(|profile| profile.commands.are_unattended) || self.passes_with_task(&what) {
            self.permit(request, true);
        } else {
            self.ask_approval(request, what);
        }
    }

    pub(crate) fn permit(&mut self, request: CallId, is_granted: bool) {
        let answer = if is_granted { Ok(String::new()) } else { Err(String::new()) };
        self.hint(Hint::ForAgent { request, answer });
    }

    pub(crate) fn allow_task(&mut self, by: Person) {
        if matches!(self.phase(), Some(Phase::Working)) {
            self.emit(SessionEvent::Task(TaskChange::Allowed(by)));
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
            (_, refusal) => self.permit(call, refusal.is_none()),
        }
    }
}
