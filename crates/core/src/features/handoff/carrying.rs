//! What a session takes along when it moves to another space: its own files, and the orders that it was under.

use crate::base::ids::{EffectId, SpaceId};
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Phase, Session, Waiting};
use crate::step::actor::Step;
use crate::types::brief::Draft;
use crate::types::handoff::Rehoming;
use crate::types::intent::Intent;
use crate::types::job::{Carried, Job};
use crate::types::post::Post;
use crate::types::spending::Spent;
use crate::types::task::Outcome;
use crate::types::transcript::Message;
use crate::types::workspace::{OwnFile, Workspace};

/// Of those that a child's result names.
const MAX_NAMED_FILES: usize = 50;
const MAX_LISTED: usize = 10;

impl Session {
    /// What a command writes is not on record, so a child that ran any also takes the files that its result names.
    fn files_named_in(&self, result: &str) -> Vec<OwnFile> {
        let has_run_commands = self.context.iter().any(|message| match message {
            Message::Assistant(said) => said.calls.iter().any(|call| call.required_text("command").is_ok()),
            _ => false,
        });
        let words = result.split(|c: char| c.is_whitespace() || "`'\"()[]<>*,;:".contains(c));
        let paths = words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('.'));
        let is_new = |path: &&str| {
            !self.deeds.read.iter().any(|read| read == path) && !self.own_files.iter().any(|own| own.path == *path)
        };
        let named =
            paths.filter(|path| has_run_commands && !path.starts_with('/')).filter(is_new).take(MAX_NAMED_FILES);
        named.map(|path| OwnFile { path: path.into(), versions: Vec::new() }).collect()
    }

    fn last_words(&self) -> &str {
        match self.context.last() {
            Some(Message::Assistant(said)) => &said.text,
            _ => "",
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn rehome(&mut self, rehoming: Rehoming) {
        let from = self.workspace();
        let platform = rehoming.home.adapter.platform();
        let orders = self.orders(self.cx.space);
        self.emit(SessionEvent::Rehomed(rehoming));
        self.list_in_space(None);
        if from.space == self.space {
            return;
        }
        if self.child.is_some() {
            // One that is at work goes on where it is, and follows when it ends.
            if matches!(self.phase(), Some(Phase::Ended)) {
                self.carry(from, self.files_named_in(self.last_words()));
            }
            return;
        }
        let listed: String = orders.iter().map(|order| format!("\n- {}", order.text)).collect();
        let holding = if orders.is_empty() { listed } else { format!(" These standing orders still hold:{listed}") };
        // A linked space has them already, and a copy could not be withdrawn everywhere.
        if !self.cx.access.linked_spaces(&self.space).contains(&from.space) {
            let draft = Draft { orders: Intent::adoption(orders), ..Draft::default() };
            self.emit(SessionEvent::Drafted { draft, spent: Spent::default() });
        }
        let text = format!(
            "[This conversation has moved to a chat on {platform}. The files that you wrote or were sent came along. The \
             old chat's other files, its notebook and its schedules did not.{holding}]"
        );
        let gathering = self.carry(from, Vec::new());
        self.queue(Waiting { text, gathering, ..Waiting::default() });
    }

    /// `None` if there is nothing to carry. A worktree's files are in its branch.
    fn carry(&mut self, from: Workspace, more: Vec<OwnFile>) -> Option<EffectId> {
        if from.worktree.is_some() {
            return None;
        }
        let files = Vec::from_iter(self.own_files.iter().cloned().chain(more));
        let to = self.space.clone();
        if files.is_empty() {
            self.settle_in(to);
            return None;
        }
        Some(self.effect(Job::Carry { session: self.id().clone(), from, to, files }))
    }

    fn settle_in(&mut self, space: SpaceId) {
        if self.child.is_some() {
            self.emit(SessionEvent::Carried(space));
        }
    }

    /// A child's result must be readable where it lands. Returns whether files are on their way there.
    pub(crate) fn follow_parent(&mut self, result: &str) -> bool {
        let from = self.workspace();
        from.space != self.space && self.carry(from, self.files_named_in(result)).is_some()
    }

    /// Returns the outcome of a child that waited for its files in order to end.
    pub(crate) fn carried(&mut self, effect: EffectId, Carried { to, files, left }: Carried) -> Option<Outcome> {
        self.emit(SessionEvent::Owns(files));
        let remark = (!left.is_empty()).then(|| {
            let more = |count| format!("{count} more");
            format!("These files stayed behind: {}.", text::fitting(left, MAX_LISTED, |_| 1, more).join("; "))
        });
        match self.phase().cloned() {
            Some(Phase::Closing(mut outcome)) => {
                self.settle_in(to);
                outcome.remarks.extend(remark);
                return Some(outcome);
            }
            Some(Phase::Ended) => self.settle_in(to),
            _ => {}
        }
        if let Some(waiting) = self.waiting.iter().find(|waiting| waiting.gathering == Some(effect)) {
            let text = remark.iter().fold(waiting.text.clone(), |text, remark| format!("{text}\n[{remark}]"));
            self.emit(SessionEvent::Gathered { effect, text, images: Vec::new() });
        }
        remark.into_iter().for_each(|remark| self.say(Post::failure(text::inline(&remark, 1_500))));
        None
    }
}
