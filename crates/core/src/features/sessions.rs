//! Which session a place is bound to.

use crate::base::ids::SessionId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::agent::Agent;
use crate::types::handoff::{Binding, Rehoming};
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::{Directive, Opening, Role, SessionInput};
use crate::types::inputs::space::SpaceInput;
use crate::types::person::Requester;
use crate::types::task::Number;
use crate::types::task_request::TaskAction;

pub(crate) const SESSION_NAME_LENGTH: usize = 10;

pub(crate) struct New;

impl Command for New {
    const NAME: &str = "new";
    const SUMMARY: &str = "Start a new session";

    fn parse(_: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(New)
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        place.bind(None, Some(invocation.by));
        if place.here.thread.is_none() && place.cx.space.thread_model.is_some() {
            place.tell_space(&place.space_id(), SpaceInput::SetThreadModel(None));
        }
        Ok(Response::Text(match place.roster.unfinished().count() {
            0 => "🆕 New session. `/resume` brings back an earlier one.".into(),
            running => format!("🆕 New session. {} will still report here.", text::count(running, "child", "children")),
        }))
    }
}

impl Step<'_, Place> {
    /// The current session, opened if there is none. The first topic that it is asked for becomes its title.
    pub(crate) fn session_about(&mut self, topic: &str) -> SessionId {
        let title = text::line(topic, 60);
        match &self.current {
            Some(Binding { session, title: old, .. }) => {
                let session = session.clone();
                if old.is_empty() && !title.is_empty() {
                    self.emit(PlaceEvent::Titled(title));
                }
                session
            }
            None => self.open_and_bind(self.opening(), title, None),
        }
    }

    pub(crate) fn opening(&self) -> Opening {
        let own = self.cx.setup_of(&self.here).and_then(|setup| Agent::of(setup.profile.as_ref()?, self.cx.settings));
        let usual = own.unwrap_or_else(|| Agent::initial_in(&self.here, self.cx.settings));
        let chosen = self.cx.space.thread_model.clone().filter(|_| self.ours);
        Opening {
            home: self.here.clone(),
            group: self.group,
            space: self.space_id(),
            agent: chosen.map(|model| usual.on(model)).unwrap_or(usual),
            backend: self.cx.space.backend.unwrap_or(self.cx.settings.delegation.backend),
            role: Role::Chat,
            brief: None,
        }
    }

    pub(crate) fn open_session(&mut self, opening: Opening) -> SessionId {
        let name = self.random(SESSION_NAME_LENGTH);
        let session = SessionId::begun_in(&self.here, &name);
        self.tell_session(&session, SessionInput::Open(opening));
        session
    }

    pub(crate) fn open_and_bind(&mut self, opening: Opening, title: String, by: Option<Requester>) -> SessionId {
        let session = self.open_session(opening);
        self.bind(Some(Binding { session: session.clone(), title, since: self.cx.now }), by);
        session
    }

    pub(crate) fn bind(&mut self, binding: Option<Binding>, by: Option<Requester>) {
        if let Some(old) = self.session().cloned() {
            self.tell_session(&old, by.map_or(SessionInput::Shelve, SessionInput::ShelveFor));
        }
        self.emit(PlaceEvent::Bound(binding));
    }

    /// Binds an earlier session again.
    pub(crate) fn take_up(&mut self, binding: Binding, by: Option<Requester>) {
        let session = binding.session.clone();
        self.bind(Some(binding), by);
        let rehoming = Rehoming {
            home: self.here.clone(),
            group: self.group,
            space: self.space_id(),
            person: None,
            renumbered: Vec::new(),
        };
        self.tell_session(&session, SessionInput::Rehome(rehoming));
    }

    /// Leaves a command for whoever wrote the message that it replies to, or else for the current session.
    pub(crate) fn direct_author(&mut self, Invocation { by, about, .. }: Invocation, directive: Directive) -> Response {
        let Some(author) = about else { return self.direct(by, directive) };
        self.tell_session(&author, SessionInput::Directive { by, directive });
        Response::Deferred
    }

    /// The same, for a command that no child takes.
    pub(crate) fn direct_chat(&mut self, invocation: Invocation, directive: Directive) -> Result<Response, String> {
        match self.number_about(&invocation) {
            Some(number) => Err(format!(
                "That message is child {number}'s, which keeps its agent. `/agents retry {number} ROUTE` runs it on another. \
                 For this chat, send the command by itself."
            )),
            None => Ok(self.direct_author(invocation, directive)),
        }
    }

    /// Has this done to the child whose message a command replies to, and says whether there is one.
    pub(crate) fn act_on_author(&mut self, invocation: &Invocation, action: TaskAction) -> bool {
        let Some(child) = invocation.about.clone().filter(|author| self.roster.by_session(author).is_some()) else {
            return false;
        };
        let note = SessionUpdate::Act { action, by: invocation.by.clone(), is_unseen: false };
        self.tell_place(&self.here.clone(), PlaceInput::From { session: child, note });
        true
    }

    /// Of the child whose message a command replies to.
    pub(crate) fn number_about(&self, invocation: &Invocation) -> Option<Number> {
        Some(self.roster.by_session(invocation.about.as_ref()?)?.number.clone())
    }

    /// Leaves a command for the current session to answer.
    pub(crate) fn direct(&mut self, by: Requester, directive: Directive) -> Response {
        let session = self.session_about("");
        self.tell_session(&session, SessionInput::Directive { by, directive });
        Response::Deferred
    }
}
