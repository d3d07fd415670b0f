//! The forms of handoff, and what each asks for. `briefing` writes the brief, and `delivery` takes it from there.

use serde::Deserialize;

use super::briefing::Destination;
use super::calls::{Begun, arguments, ended};
use super::state::{CallState, Session};
use super::takeover::{Takeover, takeover_names};
use crate::actor::Step;
use crate::command::{self, Handoff};
use crate::effect::{Answer, ReplyTo};
use crate::ids::ProfileName;
use crate::job::STANDING_FILE;
use crate::post::Post;
use crate::rights::Requester;
use crate::text;
use crate::transcript::ToolCall;

const MAX_BRIEFINGS: usize = 3;

#[derive(Deserialize)]
struct Arguments {
    name: Option<String>,
    purpose: Option<String>,
    target: Option<String>,
    output: Option<String>,
}

impl Step<'_, Session> {
    pub(super) fn handoff_command(&mut self, form: Handoff, by: Requester) {
        let asker = ReplyTo::Person(by.place.clone());
        if form == Handoff::Menu {
            let names = takeover_names(self.cx.settings);
            let text = format!(
                "{}\n\nWho should take over? {}",
                command::help(Some("handoff")).unwrap_or_default(),
                text::choices(&names)
            );
            let choices = names.into_iter().map(|name| (name.clone(), format!("handoff {name}")));
            return self.post(&by.place, Post::notice(text).with_choices(choices));
        }
        let waits = matches!(form, Handoff::Takeover { .. }) && !self.calls().is_empty();
        let answer = self.hand_off(form, vec![by], &asker);
        let delay = if waits { " It begins when the running tool call ends." } else { "" };
        self.answer(&asker, answer.map(|confirmation| confirmation + delay));
    }

    pub(super) fn handoff_call(&mut self, call: &ToolCall, approved: bool) -> Begun {
        let Arguments { name, purpose, target, output } = arguments(call)?;
        let given = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
        let form = Handoff::from_parts(given(name), given(purpose), given(target), given(output))?;
        let receiver = match &form {
            Handoff::Takeover { name, .. } => Some(self.find_receiver(name, self.cx.settings)?.profile),
            Handoff::Send { target, .. } => self.find_profile(target),
            _ => None,
        };
        if let Some(profile) = receiver.filter(|profile| !approved && self.widens(profile)) {
            return Ok(self.ask_approval(
                call.id,
                format!("hand off to the profile {profile}, which can reach more than this one"),
            ));
        }
        let is_takeover = matches!(form, Handoff::Takeover { .. });
        let confirmation = self.hand_off(form, self.people().to_vec(), &ReplyTo::Call(self.id().clone(), call.id))?;
        if !is_takeover {
            return Ok(CallState::Pending(String::new()));
        }
        self.say(Post::notice(confirmation));
        Ok(ended(call.id, "Handed over.".into()))
    }

    /// The profile has a tool that this one lacks, or runs one without the approval that this one needs.
    fn widens(&self, profile: &ProfileName) -> bool {
        let profiles = &self.cx.settings.profiles;
        let (Some(ours), Some(theirs)) = (profiles.get(&self.agent.profile), profiles.get(profile)) else {
            return true;
        };
        let covered = |tool: &crate::ports::tools::ToolSpec| {
            ours.tools.iter().any(|own| own.name == tool.name && (tool.needs_approval || !own.needs_approval))
        };
        theirs.outside || !theirs.tools.iter().all(covered)
    }

    fn find_profile(&self, typed: &str) -> Option<ProfileName> {
        let name = typed.strip_prefix("profile:").unwrap_or(typed);
        self.cx.settings.profiles.keys().find(|known| known.as_str().eq_ignore_ascii_case(name)).cloned()
    }

    /// Starts it, and returns what can be said at once. For a form with a brief, `asker` hears again when it is delivered.
    fn hand_off(&mut self, form: Handoff, people: Vec<Requester>, asker: &ReplyTo) -> Answer {
        let file =
            |path: Option<String>, warning| Destination::File { path: path.unwrap_or(STANDING_FILE.into()), warning };
        let (purpose, destination) = match form {
            Handoff::Menu => {
                return Err(format!(
                    "Give `purpose`, or a `name`: {}.",
                    text::choices(takeover_names(self.cx.settings))
                ));
            }
            Handoff::Takeover { name, purpose } => {
                let to = self.find_receiver(&name, self.cx.settings)?;
                return self.ask_takeover(Takeover { to, purpose, people });
            }
            Handoff::Document { purpose, output } => (purpose, file(output, String::new())),
            Handoff::Update => ("keep later sessions up to date".into(), Destination::Standing),
            Handoff::Send { purpose, target } => {
                let unknown = || {
                    file(None, format!("⚠️ {}\n\n", text::unknown("agent", &target, self.cx.settings.profiles.keys())))
                };
                (purpose, self.find_profile(&target).map_or_else(unknown, Destination::Agent))
            }
        };
        self.brief_for(purpose, destination, people, asker)
    }

    fn brief_for(
        &mut self,
        purpose: String,
        destination: Destination,
        people: Vec<Requester>,
        asker: &ReplyTo,
    ) -> Answer {
        if self.briefings.len() >= MAX_BRIEFINGS {
            return Err(format!("{MAX_BRIEFINGS} briefs are already being written. Try again when one is done."));
        }
        self.begin_briefing(purpose, destination, people, Some(asker.clone()));
        Ok("📝 Writing the brief…".into())
    }

    pub(super) fn hand_back(&mut self, by: Requester) -> Answer {
        self.side.as_ref().ok_or("No brief was sent to this session, so there is nobody to hand back to.")?;
        let asker = ReplyTo::Person(by.place.clone());
        self.brief_for("return what was learned".into(), Destination::Sender, vec![by], &asker)
    }
}
