//! The tool by which a model hands off.

use serde::Deserialize;
use serde_json::json;

use crate::base::ids::ProfileName;
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::handoff::Handoff;
use crate::types::post::Post;
use crate::types::tool::ToolSpec;

pub(crate) struct HandoffTool;

#[derive(Deserialize)]
struct Arguments {
    name: Option<String>,
    purpose: Option<String>,
    target: Option<String>,
    output: Option<String>,
    #[serde(default)]
    update: bool,
}

impl Tool for HandoffTool {
    fn spec(&self) -> ToolSpec {
        let description = "Hand this conversation on, only when the person asks. `name`: a model, personality or profile \
            takes over. `purpose` alone: write a brief to a file (`output`). With `target`: send it to a fresh session \
            of that profile. `update`: save where the work stands for later sessions, as when told to log everything or \
            that they are switching tools.";
        let string = json!({"type": "string"});
        let properties = json!({"name": string, "purpose": string, "target": string, "output": string, "update": {"type": "boolean"}});
        ToolSpec::new("handoff", description, properties, &[])
    }

    fn is_offered(&self, session: &Session, _: &Context<'_>) -> bool {
        session.child.is_none()
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let Arguments { name, purpose, target, output, update } = tool_use.call.arguments()?;
        let given = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
        let form = if update {
            Handoff::Update
        } else {
            Handoff::from_parts(given(name), given(purpose), given(target), given(output))?
        };
        let receiver = match &form {
            Handoff::Takeover { name, .. } => Some(session.find_receiver(name, session.cx.settings)?.profile),
            Handoff::Send { target, .. } => session.find_profile(target),
            _ => None,
        };
        if let Some(profile) = receiver.filter(|profile| !tool_use.approved && session.widens(profile)) {
            let what = format!("hand off to the profile {profile}, which can reach more than this one");
            return Ok(session.ask_approval(tool_use.call.id, what));
        }
        let is_takeover = matches!(form, Handoff::Takeover { .. });
        let confirmation = session.hand_off(form, session.people().to_vec(), &tool_use.asker(session))?;
        if !is_takeover {
            return Ok(CallState::Pending(String::new()));
        }
        session.say(Post::notice(confirmation));
        Ok(tool_use.ended("Handed over.".into()))
    }
}

impl Step<'_, Session> {
    /// The profile has a tool or a workspace that this one lacks, or runs one without the approval that this one needs.
    fn widens(&self, profile: &ProfileName) -> bool {
        let Some(theirs) = self.cx.settings.profiles.get(profile) else { return true };
        let our_tools = Vec::from_iter(self.agent.tools(self.cx.settings));
        let covered = |tool: &ToolSpec| {
            our_tools.iter().any(|own| own.name == tool.name && (tool.needs_approval || !own.needs_approval))
        };
        theirs.outside
            || (theirs.shared_folder.is_some()
                && theirs.shared_folder.as_ref() != self.agent.shared_folder(self.cx.settings))
            || !theirs.tools.iter().all(covered)
    }
}
