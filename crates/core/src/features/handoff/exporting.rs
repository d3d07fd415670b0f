//! `/handoff to=claude-code` and `to=codex`: the session as a file, for someone with no access to the server.

use super::files::{CodingAgent, Destination};
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::types::person::Requester;
use crate::types::post::{Enclosure, Post};
use crate::types::reply_to::Answer;

impl Step<'_, Session> {
    pub(super) fn attach_export(&mut self, to: CodingAgent, people: &[Requester]) -> Answer {
        self.cx.may_use(&self.agent, people)?;
        if self.context.is_empty() {
            return Err("Nothing has been said in this session.".into());
        }
        let seed = self.random(24);
        let file = self.export(&self.cx, &Destination { agent: to, seed: &seed, folder: ".", hold: None });
        let name = file.name.clone();
        let place = people.first().map_or(&self.home, |who| &who.place).clone();
        let enclosure = Enclosure::Text { name: file.name, text: file.text };
        self.post(
            &place,
            Post { file: Some(enclosure), ..Post::notice(format!("📄 This session, for {}.", to.title())) },
        );
        Ok(match to {
            CodingAgent::ClaudeCode => format!("In your project's folder, run `claude --resume PATH/{name}`."),
            CodingAgent::Codex => {
                format!("Save it in `~/.codex/{}/`, and run `codex resume {}`.", file.folder, file.id)
            }
        })
    }
}
