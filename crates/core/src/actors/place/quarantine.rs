//! What a place does when the runtime cannot go on with one of its sessions.

use crate::base::ids::SessionId;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::post::Post;
use crate::types::task::{Ending, Outcome};

impl Step<'_, Place> {
    pub(super) fn session_set_aside(&mut self, session: &SessionId) {
        let why = "Its stored record cannot be used, so it has been set aside. The log has the cause.";
        if self.roster.by_session(session).is_some() {
            return self.child_ended(session, Outcome::new(Ending::Failed, why));
        }
        self.send(Post::failure(format!(
            "Session `{}` has a problem. {why} Your next message starts a new one.",
            session.short()
        )));
        self.emit(PlaceEvent::Dropped(session.clone()));
    }
}
