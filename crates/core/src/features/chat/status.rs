//! `/status`.

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::{CallState, Session};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;

pub(crate) struct Status;

impl Command for Status {
    const NAME: &str = "status";
    const SUMMARY: &str = "Show the session's model, state and cost";

    fn parse(_: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Status)
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        Ok(place.direct_author(invocation, Directive::Status))
    }
}

impl Step<'_, Session> {
    pub(crate) fn status(&self, by: &Requester, room: usize) -> String {
        let cx = &self.cx;
        let state = match (&self.turn, self.calls().iter().find(|call| !matches!(call.state, CallState::Ended(_)))) {
            (None, _) => "idle".into(),
            (_, Some(call)) if call.state == CallState::Approving => "waiting for an approval".into(),
            (_, Some(call)) => format!("running {}", text::inline(&call.call.name, 64)),
            _ => "thinking".into(),
        };

        let mut lines = vec![
            format!("**Session** `{}`: {state}", self.id().short()),
            format!("**Agent** {}", self.agent_name()),
            format!("**Window** {} % full", (self.size_from(0, room) * 100 / room).min(100)),
            format!("**Spent** {}", self.spent.summary()),
            format!("**Children** {} running, on `{}`", self.running.len(), self.backend.name()),
            format!("**Today, in this chat** {}", cx.space.spent_on(cx.now.day()).summary()),
        ];
        // Dead envelopes are from every chat, so they are shown in an admin's direct chat alone.
        let dead = &cx.access.dead_letters;
        if !dead.is_empty() && cx.is_admin(by) && !self.group {
            lines.push(format!(
                "**Undeliverable** {}, the latest first:",
                text::count(dead.len(), "message", "messages")
            ));
            lines.extend(
                dead.iter()
                    .rev()
                    .take(5)
                    .map(|dead| format!("- {}", text::inline(&format!("{}: {}", dead.place, dead.why), 200))),
            );
        }
        lines.join("\n")
    }
}
