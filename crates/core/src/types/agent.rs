//! A model, a personality and a profile, taken together.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ModelName, PersonalityName, ProfileName};
use crate::types::settings::Settings;

/// Who does a session's work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Agent {
    pub profile: ProfileName,
    pub model: ModelName,
    pub personality: Option<PersonalityName>,
    /// Nobody chose its model, so that changes with its profile's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_profile: bool,
}

impl Agent {
    pub fn of(profile: &ProfileName, settings: &Settings) -> Option<Agent> {
        let found = settings.profiles.get(profile)?;
        Some(Agent {
            profile: profile.clone(),
            model: found.model.clone(),
            personality: found.personality.clone(),
            follows_profile: true,
        })
    }

    pub(crate) fn on(&self, model: ModelName) -> Agent {
        Agent { model, follows_profile: false, ..self.clone() }
    }

    pub fn initial(settings: &Settings) -> Agent {
        Agent::of(&ProfileName::initial(), settings).unwrap_or_default()
    }

    pub fn is_outside(&self, settings: &Settings) -> bool {
        settings.profiles.get(&self.profile).is_some_and(|profile| profile.outside)
    }

    /// `deep`, or `deep (profile dev, personality reviewer)`.
    pub fn describe(&self, settings: &Settings) -> String {
        if self.is_outside(settings) {
            return format!("{} (outside agent)", self.profile);
        }
        let profile = (self.profile != ProfileName::initial()).then(|| format!("profile {}", self.profile));
        let personality = self.personality.as_ref().map(|name| format!("personality {name}"));
        match profile.into_iter().chain(personality).collect::<Vec<_>>().join(", ") {
            details if details.is_empty() => self.model.to_string(),
            details => format!("{} ({details})", self.model),
        }
    }
}
