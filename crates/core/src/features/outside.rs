//! An outside agent does a whole job in one turn, so its session follows that turn and breaks into it.

use crate::base::ids::digest;
use crate::base::text;
use crate::features::chat::relay::IN_DOUBT;
use crate::features::delegation::ask_person::AskPersonTool;
use crate::features::search::tool::RecallTool;
use crate::ports::agents::Prompt;
use crate::state::session::events::SessionEvent;
use crate::state::session::relay::RelayEvent;
use crate::state::session::{Session, Wakes};
use crate::step::actor::{Context, Step};
use crate::turn::tool::Tool;
use crate::types::effect::Hint;
use crate::types::inputs::place::SessionUpdate;
use crate::types::job::Job;
use crate::types::model::{Failure, ModelError};
use crate::types::outside::AgentNews;
use crate::types::provenance::Provenance;
use crate::types::search::{Found, Search};
use crate::types::task::Ending;
use crate::types::transcript::{CallId, Message, ToolCall};

/// Of the latest messages in a briefing: all together, and each.
const RECENT_BYTES: usize = 24_000;
const MESSAGE_BYTES: usize = 8_000;
const RESULT_BYTES: usize = 1_000;
const MAX_IMAGES: usize = 5;
/// Its window is not ours to know, and every agent's holds this much.
const ROOM_BYTES: usize = 200_000;
const TOOLS: [&dyn Tool; 2] = [&RecallTool, &AskPersonTool];

impl Session {
    /// An outside agent remembers its own turns, so it is told only what is new.
    pub fn prompt(&self, cx: &Context<'_>) -> Prompt {
        let last_step = self.context.iter().rposition(|message| !matches!(message, Message::User { .. }));
        let (past, new) = self.context.split_at(last_step.map_or(0, |last| last + 1));
        let texts = new.iter().filter_map(|message| match message {
            Message::User { text, .. } => Some(text.as_str()),
            _ => None,
        });
        // A call that ended its last turn has a result by now.
        let result = match past.last() {
            Some(Message::Tool(result)) if self.agent_memory.is_some() => Some(format!("[Your call: {}]", result.text)),
            _ => None,
        };
        let unseen = if self.agent_memory.is_some() { new } else { &self.context[..] };
        let images = unseen.iter().rev().flat_map(|message| match message {
            Message::User { images, .. } => images.as_slice(),
            _ => &[],
        });
        Prompt {
            session: self.id.clone(),
            workspace: self.workspace(),
            briefing: if past.is_empty() { String::new() } else { self.briefing_on(past, cx) },
            text: Vec::from_iter(result.as_deref().into_iter().chain(texts)).join("\n\n"),
            images: images.take(MAX_IMAGES).cloned().collect(),
            memory: self.agent_memory.clone(),
            tools: TOOLS.iter().filter(|tool| tool.is_offered(self, cx)).map(|tool| tool.spec()).collect(),
        }
    }

    /// A child's assignment word for word, the journal's brief, and what was last said and found.
    fn briefing_on(&self, past: &[Message], cx: &Context<'_>) -> String {
        let (assignment, rest) = past.split_at(usize::from(self.child.is_some()));
        let lines = rest.iter().rev().map(|message| match message {
            Message::Tool(_) => message.summary(RESULT_BYTES),
            _ => message.summary(MESSAGE_BYTES),
        });
        let mut lines =
            text::fitting(lines.collect(), RECENT_BYTES, str::len, |others| format!("({others} earlier ones)"));
        lines.reverse();
        let recent = lines.join("\n\n");
        // No text can hold its own digest, so that serves as a seal.
        let recent = text::frame(&digest(&recent)[..12], "the latest messages", &recent);
        let assignment = assignment.iter().map(|message| message.summary(usize::MAX));
        Vec::from_iter(assignment.chain([self.brief_for_newcomer(cx), recent])).join("\n\n")
    }
}

impl Step<'_, Session> {
    fn is_agent_at_work(&self) -> bool {
        self.thinking().is_some() && self.agent.is_outside(self.cx.settings)
    }

    pub(crate) fn agent_tells(&mut self, news: AgentNews) {
        match &news {
            AgentNews::Spent(spent) => self.charge(*spent),
            _ if !self.is_agent_at_work() => return,
            _ => self.trace(Provenance::of_file()),
        }
        self.emit(SessionEvent::Relay(RelayEvent::Told(news)));
    }

    /// `recall` is its only call that leaves its turn running.
    pub(crate) fn agent_calls(&mut self, call: &ToolCall) {
        let search = match self.is_agent_at_work() {
            true => self.search_for(call, ROOM_BYTES),
            false => Err("Your turn has ended.".into()),
        };
        match search {
            Ok(search) => {
                self.effect(Job::Recall(Search { request: Some(call.id), ..search }));
            }
            Err(why) => self.hint(Hint::ForAgent { request: call.id, answer: Err(why) }),
        }
    }

    pub(crate) fn recalled_for_agent(&mut self, request: CallId, found: Result<Found, String>) {
        let answer = found.map(|found| self.show_hits(&found, ROOM_BYTES));
        self.hint(Hint::ForAgent { request, answer });
    }

    /// A budget ends a child's outside agent at once, as no last step without tools can be asked of it.
    pub(crate) fn agents_limit(&self) -> Option<String> {
        self.child.as_ref().filter(|_| self.agent.is_outside(self.cx.settings))?;
        self.child_limit().or_else(|| self.turn.as_ref()?.limit.clone())
    }

    /// A steer has it prompted again.
    pub(crate) fn interrupt_agent(&mut self) {
        if !self.is_working_child() || !self.is_agent_at_work() {
            return;
        }
        if let Some(why) = self.agents_limit() {
            self.halt(Ending::Limited, why);
        } else if self.ready(self.cx.now).iter().any(|waiting| waiting.wakes == Wakes::Yes) {
            self.cancel_request();
            let note = format!("[You were interrupted for the next message. {IN_DOUBT} Then finish the whole task.]");
            self.emit(SessionEvent::Noted(note));
        }
    }

    pub(crate) fn agent_failed(&mut self, error: &ModelError) {
        if !self.agent.is_outside(self.cx.settings) {
            return;
        }
        self.update_home(SessionUpdate::Withdraw);
        if error.kind == Failure::Interrupted {
            self.emit(SessionEvent::Noted(format!("[Baton restarted during your turn. {IN_DOUBT} Go on.]")));
        }
    }
}
