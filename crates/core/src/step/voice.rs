//! How a session speaks: to its place, to its chat and to its log.

use crate::base::text;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::step::actor::Step;
use crate::types::effect::Hint;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::post::Post;

impl Step<'_, Session> {
    pub(crate) fn update_home(&mut self, update: SessionUpdate) {
        let input = PlaceInput::From { session: self.id().clone(), note: update };
        self.tell_place(&self.home.clone(), input);
    }

    /// Posts in this session's own name.
    pub(crate) fn say(&mut self, mut post: Post) {
        let signature = match (&self.child, &self.side) {
            (Some(child), _) => Some(format!("Child {}", child.assignment.number)),
            (_, Some(side)) if side.guest => Some(text::inline(self.agent.profile.as_str(), 60)),
            _ => None,
        };
        if let Some(signature) = signature {
            post.text = format!("**{signature}:**\n\n{}", post.text);
            post.author = Some(self.id().clone());
        }
        match self.turn.as_ref().and_then(|turn| turn.thread.clone()) {
            Some(thread) => self.post(&thread, post),
            None => self.update_home(SessionUpdate::Post(post)),
        }
    }

    /// Tells the chat now, or a child's requester with its result.
    pub(crate) fn remark(&mut self, mark: &str, remark: String) {
        if self.child.is_some() {
            self.emit(SessionEvent::Remarked(remark));
        } else {
            self.say(Post::notice(format!("{mark} {}", text::inline(&remark, 400))));
        }
    }

    pub(crate) fn log(&mut self, line: String) {
        if let Some(child) = &self.child {
            self.hint(Hint::Log { batch: child.assignment.batch.clone(), session: self.id().clone(), line });
        }
    }

    pub(crate) fn frame(&mut self, what: &str, text: &str) -> String {
        text::frame(&self.random(6), what, text)
    }
}
