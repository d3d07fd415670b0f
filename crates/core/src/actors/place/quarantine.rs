//! What a place does when the runtime sets one of its sessions aside, and when that session can be driven again.

use crate::base::ids::SessionId;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::handoff::Binding;
use crate::types::inputs::session::SessionInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::roster::Child;
use crate::types::task::{Ending, Outcome};

const WHY: &str = "Its stored record cannot be used, so it has been set aside. The log has the cause.";

impl Step<'_, Place> {
    fn in_quarantine(&self, session: &SessionId) -> Option<Binding> {
        self.quarantined.iter().find(|binding| binding.session == *session).cloned()
    }

    fn untitled(&self, session: &SessionId) -> Binding {
        Binding { session: session.clone(), title: String::new(), since: self.cx.now }
    }

    /// Each start tries the session again, and only the first failure is news.
    pub(super) fn session_set_aside(&mut self, session: &SessionId) {
        if self.in_quarantine(session).is_some() {
            return;
        }
        if !session.is_child() {
            let name = session.short();
            self.send(Post::failure(format!(
                "Session `{name}` has a problem. {WHY} Your next message starts a new one."
            )));
        } else if self.roster.by_session(session).is_some_and(Child::is_unfinished) {
            self.child_ended(session, Outcome::new(Ending::Failed, format!("{WHY} It goes on once that is mended.")));
        } else {
            return;
        }
        let binding = self.binding(session).cloned().unwrap_or_else(|| self.untitled(session));
        self.emit(PlaceEvent::Quarantined(binding));
    }

    pub(super) fn session_restored(&mut self, session: &SessionId) {
        if session.is_child() {
            return self.child_restored(session);
        }
        if self.binding(session).is_some() {
            return;
        }
        let binding = self.in_quarantine(session).unwrap_or_else(|| self.untitled(session));
        self.emit(PlaceEvent::Restored(binding.clone()));
        let name = session.short();
        if self.current.is_none() {
            self.take_up(binding, None);
            self.send(Post::notice(format!("Session `{name}` is back, and goes on here.")));
        } else {
            self.tell_session(session, SessionInput::Shelve);
            self.send(Post::notice(format!("Session `{name}` is back. `/resume {name}` takes it up.")));
        }
    }

    /// A child's own news may outrun the runtime's, so either one puts it back on the roster.
    pub(super) fn child_restored(&mut self, session: &SessionId) {
        let Some(binding) = self.in_quarantine(session).filter(|_| session.is_child()) else { return };
        self.emit(PlaceEvent::Restored(binding));
        if let Some(child) = self.roster.by_session(session).filter(|child| !child.is_unfinished()).cloned() {
            self.send(Post::notice(format!("Child **{}** is back, and goes on.", child.number)));
            let batch = self.new_batch_id(&child.parent);
            self.enrol_again(&child, batch, Requester { place: self.here.clone(), ..child.requester.clone() });
        }
    }
}
