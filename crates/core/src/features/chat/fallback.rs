//! What a session is on when its own model has failed, or its model, personality or profile has left the config.

use std::time::Duration;

use crate::base::ids::{ModelName, ProfileName};
use crate::state::session::events::SessionEvent;
use crate::state::session::{OwnFailure, Session};
use crate::step::actor::Step;
use crate::types::agent::Agent;
use crate::types::model::{Failure, ModelError};
use crate::types::post::Post;

/// Each try of a model that still fails delays a step, and costs the fallback its cache.
pub(crate) const RETURN_AFTER: Duration = Duration::from_secs(300);

impl ModelError {
    /// It ends by itself, or when a person mends it.
    pub(crate) fn passes(&self) -> bool {
        matches!(self.kind, Failure::Away | Failure::Account)
    }
}

impl Step<'_, Session> {
    /// Returns false if no fallback is left.
    pub(crate) fn fall_back(&mut self, error: &ModelError) -> bool {
        let Some(next) = self.next_fallback(&self.cx).filter(|_| !self.awaits_receiver()) else { return false };
        if next.profile != self.agent.profile {
            self.relay(next, error);
            return true;
        }
        let model = next.model;
        self.log(format!("{} failed ({error}); falling back to {model}", self.agent.model));
        if self.child.is_none() {
            self.say(Post::notice(format!("{} `{model}` goes on for now.", self.describe_failure(error))));
        }
        if self.failed_models().is_empty() {
            self.emit(SessionEvent::OwnModelFailed(OwnFailure { at: self.cx.now, passes: error.passes() }));
        }
        self.emit(SessionEvent::FellBack(model));
        true
    }

    pub(crate) fn leave_fallback(&mut self) {
        if !self.failed_models().is_empty() {
            self.emit(SessionEvent::Returned);
        }
    }

    pub(crate) fn return_to_own_model(&mut self) {
        if self.own_failure.as_ref().is_some_and(|failure| failure.at + RETURN_AFTER <= self.cx.now) {
            self.leave_fallback();
        }
    }

    /// A session follows its profile. Where its own choice is gone from the config, it takes the usual one.
    pub(crate) fn follow_config(&mut self) {
        let settings = self.cx.settings;
        if self.turn.is_none() {
            return;
        }
        self.replace_lost_profile();
        let Some(usual) = Agent::of(&self.agent.profile, settings) else { return };
        if !settings.models.contains_key(&self.agent.model) {
            self.leave_fallback();
        }
        let mut agent = Agent { profile_tools: usual.profile_tools, ..self.agent.clone() };
        if agent.follows_profile && self.failed_models().is_empty() {
            agent.model = usual.model;
        } else if !settings.models.contains_key(&agent.model) {
            agent.model = self.routed_model().unwrap_or(usual.model);
            agent.follows_profile = self.child.is_none();
            // A child's remarks reach its parent's model, which is never shown models.
            let gone =
                if self.child.is_some() { "Its model".into() } else { format!("The model {}", self.agent.model) };
            self.remark("⚙️", format!("{gone} is no longer in the config, so the usual one goes on."));
        }
        if let Some(gone) = agent.personality.take_if(|name| !settings.personalities.contains_key(name)) {
            agent.personality = usual.personality;
            self.remark("⚙️", format!("The personality {gone} is no longer in the config, so the usual one goes on."));
        }
        if agent != self.agent {
            self.emit(SessionEvent::Reconfigured(agent));
        }
    }

    /// Takes the default profile, with only those of its tools that the old one had. An outside agent cannot be held to that.
    fn replace_lost_profile(&mut self) {
        let settings = self.cx.settings;
        if settings.profiles.contains_key(&self.agent.profile) || Agent::initial(settings).is_outside(settings) {
            return;
        }
        self.leave_fallback();
        let mut agent = Agent { profile: ProfileName::initial(), ..self.agent.clone() };
        let had = agent.profile_tools.take().unwrap_or_default();
        agent.limit_to(had);
        let remark = match self.child {
            Some(_) => "Its profile is no longer in the config, so the default goes on, with no more tools.".into(),
            None => format!(
                "The profile {} is no longer in the config, so the default goes on, with no more tools than that had. \
                 A handoff to another profile brings all of its tools.",
                self.agent.profile
            ),
        };
        self.remark("⚙️", remark);
        self.emit(SessionEvent::Reconfigured(agent));
    }

    /// What a child's route leads to now.
    fn routed_model(&self) -> Option<ModelName> {
        let delegation = &self.cx.settings.delegation;
        let route = delegation.model_map.get(&self.child.as_ref()?.assignment.task.route);
        route.map(|route| route.target.clone()).or_else(|| delegation.model.clone())
    }
}
