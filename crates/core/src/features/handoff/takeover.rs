//! Another model, personality or profile goes on with this session. If it does not answer, nothing has changed.

use super::delivery::OTHER_WORKSPACE;
use crate::base::ids::{ModelName, PersonalityName, ProfileName};
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Takeover, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::SILENCE;
use crate::types::agent::Agent;
use crate::types::effect::Hint;
use crate::types::incoming::Said;
use crate::types::material::Occasion;
use crate::types::person::Requester;
use crate::types::post::{Post, Preview};
use crate::types::settings::Settings;

pub(crate) const FILES_STAY: &str = " You work in another folder, so the files that were named so far are not there.";

/// Every name that can take over, with its kind in front where names clash.
pub(super) fn takeover_names(settings: &Settings) -> Vec<String> {
    let models = settings.models.keys().map(|name| ("model", name.as_str()));
    let personalities = settings.personalities.keys().map(|name| ("personality", name.as_str()));
    let all: Vec<_> =
        models.chain(personalities).chain(settings.profiles.keys().map(|name| ("profile", name.as_str()))).collect();
    let clashes = |name: &str| all.iter().filter(|(_, other)| other.eq_ignore_ascii_case(name)).count() > 1;
    all.iter().map(|(kind, name)| if clashes(name) { format!("{kind}:{name}") } else { (*name).to_owned() }).collect()
}

impl Session {
    pub(crate) fn find_receiver(&self, typed: &str, settings: &Settings) -> Result<Agent, String> {
        // A model needs a profile whose tools are ours to run.
        let base = if self.agent.is_outside(settings) { Agent::initial(settings) } else { self.agent.clone() };
        let on_model = |name: &ModelName| ("model", name.to_string(), Some(base.on(name.clone())));
        let in_character = |name: &PersonalityName| {
            ("personality", name.to_string(), Some(Agent { personality: Some(name.clone()), ..base.clone() }))
        };
        let as_profile = |name: &ProfileName| ("profile", name.to_string(), Agent::of(name, settings));
        let candidates = (settings.models.keys().map(on_model))
            .chain(settings.personalities.keys().map(in_character))
            .chain(settings.profiles.keys().map(as_profile));
        let meant = |kind: &str, name: &str| {
            [name.to_owned(), format!("{kind}:{name}")].iter().any(|n| n.eq_ignore_ascii_case(typed))
        };
        let found: Vec<_> = candidates.filter(|(kind, name, _)| meant(kind, name)).collect();
        match found.as_slice() {
            [(_, _, Some(agent))] => Ok(agent.clone()),
            [_, _, ..] => {
                let spelt_out = found.iter().map(|(kind, name, _)| format!("{kind}:{name}"));
                Err(format!("That name has several meanings. Say which: {}.", text::choices(spelt_out)))
            }
            _ => Err(text::unknown("model, personality or profile", typed, takeover_names(settings))),
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn ask_takeover(&mut self, takeover: Takeover) -> Result<String, String> {
        let settings = self.cx.settings;
        self.cx.may_use(&takeover.to, &takeover.people)?;
        takeover.people.iter().try_for_each(|who| self.may_direct_turn(who, "hand over during this turn"))?;
        let purpose = if takeover.purpose.is_empty() {
            "to go on".into()
        } else {
            format!("for “{}”", text::inline(&takeover.purpose, 200))
        };
        let moves = if self.changes_workspace(&takeover.to) { format!(" {OTHER_WORKSPACE}") } else { String::new() };
        let chooser = takeover.people.first().map(|who| self.who_chose(who)).unwrap_or_default();
        let confirmation = format!(
            "🤝 Handing over to {} here, {purpose}, with {}.{moves}{chooser}",
            text::inline(&takeover.to.describe(settings), 120),
            self.drawn_on(),
        );
        self.emit(SessionEvent::TakeoverAsked(takeover));
        Ok(confirmation)
    }

    pub(crate) fn begin_takeover(&mut self) {
        let Some(Takeover { to, purpose, people }) = self.takeover.clone().filter(|_| self.calls().is_empty()) else {
            return;
        };
        self.cancel_request();
        self.abandon_briefings();
        if self.trial().is_none() {
            if self.turn.is_none() && self.ready(self.cx.now).iter().any(|waiting| waiting.wakes == Wakes::Yes) {
                self.emit(SessionEvent::TurnBegan);
            }
            self.read_waiting();
        }
        let from = self.agent.describe(self.cx.settings);
        if self.agent.is_outside(self.cx.settings) {
            self.hint(Hint::Release(self.id().clone()));
        }
        let files = if self.changes_workspace(&to) { FILES_STAY } else { "" };
        self.emit(SessionEvent::TakenOver { by: to, people, at: self.cx.now });
        let purpose = if purpose.is_empty() { purpose } else { format!(" The purpose: {purpose}.") };
        let failures = self.deeds.failed.iter().rev().take(3).map(|entry| format!(" Failed when last run: {entry}."));
        self.emit(SessionEvent::Noted(format!(
            "[You are taking over this conversation from {from}.{purpose}{}{files} This first turn is read-only. If files were changed, \
             look at the diff and at the tests' last results. Then restate the task in a few lines, and name your next step.]",
            failures.collect::<String>(),
        )));
    }

    /// The buttons under the receiver's restatement.
    pub(crate) fn trial_choices(&self) -> Vec<(String, String)> {
        let Some(trial) = self.trial() else { return Vec::new() };
        let go_on = (!trial.interrupted).then_some(("Go on", "handoff go"));
        go_on.into_iter().chain([("Back", "handoff back")]).map(|(label, line)| (label.into(), line.into())).collect()
    }

    pub(crate) fn go_on(&mut self, by: Requester) {
        self.hear(by, Said { text: "Go on.".into(), ..Said::default() }, Occasion::default());
    }

    pub(crate) fn end_trial(&mut self) {
        let interrupted = self.trial().is_some_and(|trial| trial.interrupted);
        self.emit(SessionEvent::TrialEnded);
        self.emit(if interrupted {
            SessionEvent::Noted(format!(
                "[You now have all your tools. Go on with the last request. If it is fully answered, say {SILENCE}.]"
            ))
        } else {
            SessionEvent::TurnEnded
        });
    }

    pub(crate) fn undo_takeover(&mut self, why: &str, draft: Option<Preview>) {
        let interrupted = self.trial().is_some_and(|trial| trial.interrupted);
        self.emit(SessionEvent::TakeoverUndone);
        let stays = self.agent_name();
        self.say(Post { replaces: draft, ..Post::failure(format!("{why} The session stays with {stays}.")) });
        if !interrupted {
            self.emit(SessionEvent::TurnEnded);
        }
    }
}
