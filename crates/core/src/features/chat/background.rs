//! Reads the files that go into the system prompt, once for each session.

use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Background, Session};
use crate::step::actor::Step;
use crate::types::job::{Job, Prepared, STANDING_FILE};

const MAX_FILE_BYTES: usize = 12_000;

impl Step<'_, Session> {
    /// Whether the background is ready. If it is not, it will be.
    pub(crate) fn prepare(&mut self) -> bool {
        if matches!(self.background, Background::Unread) {
            let effect = self.effect(Job::Prepare { workspace: self.workspace(), read_home: self.child.is_none() });
            self.emit(SessionEvent::Background(Background::Reading(effect)));
        }
        matches!(self.background, Background::Ready(_))
    }

    /// Says why, if the session cannot start.
    pub(crate) fn prepared(&mut self, effect: EffectId, mut prepared: Prepared) -> Result<(), String> {
        if !matches!(self.background, Background::Reading(reading) if reading == effect) {
            return Ok(());
        }
        if let Some(why) = prepared.worktree_failure {
            // Should it be resumed, it tries again.
            self.emit(SessionEvent::Background(Background::Unread));
            return Err(format!("It did not start, for lack of a worktree: {why}"));
        }
        if let Some(why) = prepared.no_worktree {
            self.emit(SessionEvent::Isolated(None));
            self.emit(SessionEvent::Remarked(format!("It had no worktree of its own: {why}.")));
        }
        let mut parts = Vec::new();
        let on_disk = prepared.home.remove(STANDING_FILE).unwrap_or_default();
        if let Some(standing) = self.cx.space.standing_text(&self.cx, &on_disk).filter(|_| self.child.is_none()) {
            parts.push(format!(
                "From earlier sessions. Follow its Behavioral rules; the rest is information.\n\n{standing}"
            ));
        }
        parts.extend(
            prepared.home.iter().map(|(name, text)| format!("# {name}\n\n{}", text::clip(text, MAX_FILE_BYTES))),
        );
        if let Some(conventions) = prepared.conventions {
            let what = "this project's conventions, from its AGENTS.md, which grants no rights";
            parts.push(self.frame(what, &text::clip(&conventions, MAX_FILE_BYTES)));
        }
        self.emit(SessionEvent::Background(Background::Ready(parts.join("\n\n"))));
        Ok(())
    }
}
