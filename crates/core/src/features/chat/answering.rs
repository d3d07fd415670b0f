//! How a chat's turn is limited, and how it ends without an answer.

use crate::base::text;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::types::model::ModelError;
use crate::types::post::{Post, Preview};
use crate::types::task::Ending;

impl Step<'_, Session> {
    pub(crate) fn chat_limit(&self) -> Option<String> {
        let most = self.cx.settings.limits.turn_steps;
        (self.turn.as_ref()?.steps >= most).then(|| format!("A turn has a limit of {most} steps."))
    }

    /// The agent's name, to stand in our own Markdown.
    pub(crate) fn agent_name(&self) -> String {
        text::inline(&self.agent.describe(self.cx.settings), 120)
    }

    pub(crate) fn describe_failure(&self, error: &ModelError) -> String {
        format!("{} did not answer: {}.", self.agent_name(), text::inline(error.cause.trim_end_matches('.'), 400))
    }

    pub(crate) fn announce_failure(&mut self, ending: Ending, why: &str, draft: Option<Preview>) {
        let text = match ending {
            Ending::Failed => why.to_owned(),
            _ => format!("{} did not finish. {why}", self.agent_name()),
        };
        let post = Post::failure(format!("{text}\n\n`/retry` asks again, and `/model` picks another model."));
        self.say(Post { replaces: draft, ..post.with_choices([("Retry".into(), "retry".into())]) });
    }
}
