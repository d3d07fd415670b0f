//! The forms of handoff that a session carries out, and what each one starts.

use super::takeover::takeover_names;
use crate::base::ids::ProfileName;
use crate::base::text;
use crate::state::session::briefing::Destination;
use crate::state::session::{Session, Takeover};
use crate::step::actor::Step;
use crate::types::agent::Agent;
use crate::types::handoff::Handoff;
use crate::types::job::STANDING_FILE;
use crate::types::person::Requester;
use crate::types::reply_to::{Answer, ReplyTo};

const MAX_BRIEFINGS: usize = 3;

impl Handoff {
    /// The form that these arguments ask for.
    pub(crate) fn from_parts(
        name: Option<String>,
        purpose: Option<String>,
        target: Option<String>,
        output: Option<String>,
    ) -> Result<Handoff, String> {
        match (name, purpose, target, output) {
            (None, None, None, None) => Ok(Handoff::Menu),
            (Some(name), purpose, None, None) => Ok(Handoff::Takeover { name, purpose: purpose.unwrap_or_default() }),
            (None, Some(purpose), None, output) => Ok(Handoff::Document { purpose, output }),
            (None, Some(purpose), Some(target), None) => Ok(Handoff::Send { purpose, target }),
            (None, None, ..) => Err("What is this handoff for? Say it again with `purpose=\"…\"`.".into()),
            _ => Err("Give only one of a name, `target=` and `output=`.".into()),
        }
    }
}

impl Step<'_, Session> {
    pub(super) fn find_profile(&self, typed: &str) -> Option<ProfileName> {
        let name = typed.strip_prefix("profile:").unwrap_or(typed);
        self.cx.settings.profiles.keys().find(|known| known.as_str().eq_ignore_ascii_case(name)).cloned()
    }

    /// The receiver in this session's workspace, unless it has another or these people may not work in this one.
    pub(super) fn receiving(&self, receiver: Agent, people: &[Requester]) -> Agent {
        let here = receiver.clone().after(&self.agent, self.cx.settings);
        if self.cx.may_use(&here, people).is_ok() { here } else { receiver }
    }

    pub(super) fn agent_of(&self, profile: &ProfileName, people: &[Requester]) -> Agent {
        self.receiving(Agent::of(profile, self.cx.settings).unwrap_or_default(), people)
    }

    pub(super) fn changes_workspace(&self, receiver: &Agent) -> bool {
        receiver.shared_folder(self.cx.settings) != self.agent.shared_folder(self.cx.settings)
    }

    /// Starts it, and returns what can be said at once. For a form with a brief, `asker` hears again when it is delivered.
    pub(super) fn hand_off(&mut self, form: Handoff, people: Vec<Requester>, asker: &ReplyTo) -> Answer {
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
                return self.ask_takeover(Takeover { to: self.receiving(to, &people), purpose, people });
            }
            Handoff::Document { purpose, output } => (purpose, file(output, String::new())),
            Handoff::Colleague { to, purpose } => (purpose, Destination::Colleague(to)),
            Handoff::Export(to) => return self.attach_export(to, &people),
            Handoff::Update => ("keep later sessions up to date".into(), Destination::Standing),
            Handoff::Send { purpose, target }
                if self.find_profile(&target).is_none()
                    && let Ok(number) = target.parse() =>
            {
                (purpose, Destination::RunningChild(number))
            }
            Handoff::Send { purpose, target } => {
                let unknown = || {
                    file(None, format!("⚠️ {}\n\n", text::unknown("agent", &target, self.cx.settings.profiles.keys())))
                };
                (purpose, self.find_profile(&target).map_or_else(unknown, Destination::Agent))
            }
        };
        self.brief_for(purpose, destination, people, asker)
    }

    pub(super) fn brief_for(
        &mut self,
        purpose: String,
        destination: Destination,
        people: Vec<Requester>,
        asker: &ReplyTo,
    ) -> Answer {
        // A brief looks into the workspace, and may be written there.
        self.cx.may_use(&self.agent, &people)?;
        if let Destination::Agent(receiver) = &destination {
            self.cx.may_use(&self.agent_of(receiver, &people), &people)?;
        }
        let is_empty = self.context.is_empty() && self.waiting.is_empty() && self.running.is_empty();
        if is_empty && !matches!(destination, Destination::Standing | Destination::Colleague(_)) {
            return Err(
                "Nothing has been said in this session, so a brief would be empty. To start a job afresh, use `/delegate`.".into()
            );
        }
        if self.briefings.len() >= MAX_BRIEFINGS {
            return Err(format!("{MAX_BRIEFINGS} briefs are already being written. Try again when one is done."));
        }
        self.begin_briefing(purpose, destination, people, Some(asker.clone()));
        Ok("📝 Writing the brief…".into())
    }
}
