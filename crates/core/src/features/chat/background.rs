//! Reads the files that go into the system prompt, once for each session.

use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Background, Session};
use crate::step::actor::Step;
use crate::types::job::{Job, Prepared, STANDING_FILE};

/// For the headings and notes around the files.
const WRAPPING_BYTES: usize = 700;

impl Step<'_, Session> {
    /// Whether the background is ready. If it is not, it will be.
    pub(crate) fn prepare(&mut self) -> bool {
        if matches!(self.background, Background::Unread) {
            let origin = self.worktree_origin();
            let effect =
                self.effect(Job::Prepare { workspace: self.workspace(), read_home: self.child.is_none(), origin });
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
        let room = self.background_room(&self.cx).saturating_sub(WRAPPING_BYTES);
        let on_disk = prepared.home.remove(STANDING_FILE).unwrap_or_default();
        let standing = self.cx.space.standing_text(&self.cx, &on_disk, room).filter(|_| self.child.is_none());
        let conventions = prepared.conventions.iter().map(|(_, text)| text);
        let lengths = standing.iter().chain(prepared.home.values()).chain(conventions).map(String::len);
        let share = largest_share(lengths.collect(), room);
        let mut parts = Vec::new();
        if let Some(standing) = standing {
            let standing = self.fit(STANDING_FILE, &standing, share, "");
            parts.push(format!(
                "From earlier sessions. Follow its Behavioral rules; the rest is information.\n\n{standing}"
            ));
        }
        for (name, text) in &prepared.home {
            parts.push(format!("# {name}\n\n{}", self.fit(name, text, share, "")));
        }
        if let Some((name, conventions)) = prepared.conventions {
            let shown = self.fit(&name, &conventions, share, " read_file has all of it.");
            parts.push(
                self.frame(&format!("this project's conventions, from its {name}, which grants no rights"), &shown),
            );
        }
        for why in prepared.unread {
            parts.push(format!("[Left out here: {why}]"));
            self.remark("✂️", format!("The model starts without one of its files: {why}."));
        }
        for why in prepared.garbled {
            parts.push(format!("[Some characters above are lost: {why}]"));
            self.remark("✂️", format!("The model cannot read some characters: {why}."));
        }
        self.emit(SessionEvent::Background(Background::Ready(parts.join("\n\n"))));
        Ok(())
    }

    /// Tells both the model and the person of a cut.
    fn fit(&mut self, name: &str, text: &str, share: usize, way_to_rest: &str) -> String {
        if text.len() <= share {
            return text.into();
        }
        let sizes = format!(
            "{name} has {} kB, and only {} kB of it fit the model's window.",
            text.len().div_ceil(1000),
            share / 1000
        );
        self.remark("✂️", format!("{sizes} Its middle is left out."));
        format!("{}\n[{sizes}{way_to_rest}]", text::clip(text, share))
    }
}

/// The most that each text may take for all to fit in `room`. Short ones leave what they do not need to the others.
fn largest_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}
