//! Tasks that come after others.

use super::display::report;
use crate::base::ids::{BatchId, SessionId};
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::types::inputs::session::SessionInput;
use crate::types::roster::{Child, ChildState};
use crate::types::task::{Ending, Outcome};

impl Step<'_, Place> {
    /// Hands a result to the tasks that come after it, or ends them if there is none.
    pub(super) fn release_followers(&mut self, ended: &Child, outcome: &Outcome) {
        let may_follow =
            |child: &&Child| child.after.contains(&ended.session) || matches!(child.state, ChildState::Waiting(_));
        for follower in Vec::from_iter(self.roster.children.iter().filter(may_follow).cloned()) {
            let ChildState::Waiting(mut on) = follower.state.clone() else {
                // It may yet be revived.
                if follower.ending() == Some(Ending::Skipped) && outcome.ending == Ending::Done {
                    self.tell_session(&follower.session, SessionInput::Report(report(ended, outcome)));
                }
                continue;
            };
            if !on.contains(&ended.session) {
                continue;
            }
            if outcome.ending != Ending::Done {
                let why = format!("It comes after {}, which did not succeed.", ended.number);
                self.tell_session(&follower.session, SessionInput::Halt { ending: Ending::Skipped, why });
                continue;
            }
            self.tell_session(&follower.session, SessionInput::Report(report(ended, outcome)));
            on.retain(|forerunner| *forerunner != ended.session);
            if on.is_empty() {
                self.tell_session(&follower.session, SessionInput::Go);
            }
            self.set_state(
                &follower.session,
                if on.is_empty() { ChildState::Running } else { ChildState::Waiting(on) },
            );
        }
    }

    /// Has the tasks that were skipped over `old` wait for `new`, which may be the same child. Returns them, to be enrolled
    /// in a batch of `parent`, whose children they must be.
    pub(super) fn revive_followers(
        &mut self,
        old: &SessionId,
        new: &SessionId,
        parent: &SessionId,
        batch: &BatchId,
    ) -> Vec<Child> {
        let mut revived: Vec<Child> = Vec::new();
        loop {
            let runs_again =
                |session: &SessionId| session == old || revived.iter().any(|child| child.session == *session);
            let ending_of = |session: &SessionId| self.roster.by_session(session).and_then(Child::ending);
            let can_succeed =
                |session: &SessionId| runs_again(session) || matches!(ending_of(session), None | Some(Ending::Done));
            let is_next = |child: &&Child| {
                let was_skipped = child.ending() == Some(Ending::Skipped) && !runs_again(&child.session);
                was_skipped
                    && child.parent == *parent
                    && child.after.iter().any(runs_again)
                    && child.after.iter().all(can_succeed)
            };
            let Some(child) = self.roster.children.iter().find(is_next).cloned() else { return revived };
            let is_awaited = |session: &&SessionId| {
                runs_again(session) || self.roster.by_session(session).is_some_and(Child::is_unfinished)
            };
            let current = |session: &SessionId| if session == old { new.clone() } else { session.clone() };
            let state = ChildState::Waiting(child.after.iter().filter(is_awaited).map(current).collect());
            let after = child.after.iter().map(current).collect();
            self.tell_session(&child.session, SessionInput::Revive(batch.clone()));
            revived.push(Child { batch: batch.clone(), state, after, since: self.cx.now, ..child });
        }
    }
}
