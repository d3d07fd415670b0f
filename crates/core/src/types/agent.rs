//! A model, a personality and a profile, taken together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::ids::{FolderId, ModelName, PersonalityName, PlaceId, ProfileName, SpaceId};
use crate::types::settings::Settings;
use crate::types::tool::ToolSpec;
use crate::types::workspace::Workspace;

/// Tools by name, each with whether it needs an approval.
pub(crate) type Toolset = BTreeMap<String, bool>;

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
    /// The profile whose `workspace` the work was in when it came to this one, which names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) folder_of: Option<ProfileName>,
    /// The folder that a person opened a terminal on. A profile's `workspace` comes first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<FolderId>,
    /// What its profile was last seen to have, in case that leaves the config. The default one never does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) profile_tools: Option<Toolset>,
    /// It stands in for a profile that is gone, and has no tools but these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool_limit: Option<Toolset>,
}

impl Agent {
    pub fn of(profile: &ProfileName, settings: &Settings) -> Option<Agent> {
        let found = settings.profiles.get(profile)?;
        Some(Agent {
            profile: profile.clone(),
            model: found.model.clone(),
            personality: found.personality.clone(),
            follows_profile: true,
            folder_of: None,
            project: None,
            profile_tools: (*profile != ProfileName::initial())
                .then(|| found.tools.iter().map(|tool| (tool.name.clone(), tool.needs_approval)).collect()),
            tool_limit: None,
        })
    }

    /// Its profile's, within its limit.
    pub(crate) fn tools(&self, settings: &Settings) -> impl Iterator<Item = ToolSpec> {
        self.tools_named(settings, |_| true)
    }

    pub(crate) fn has_tool(&self, name: &str, settings: &Settings) -> bool {
        self.tools_named(settings, |found| found == name).next().is_some()
    }

    fn tools_named(&self, settings: &Settings, is_meant: impl Fn(&str) -> bool) -> impl Iterator<Item = ToolSpec> {
        let all = settings.profiles.get(&self.profile).into_iter().flat_map(|profile| &profile.tools);
        all.filter(move |tool| is_meant(&tool.name)).filter_map(|tool| {
            let needed_approval = self.tool_limit.as_ref().map_or(Some(&false), |limit| limit.get(&tool.name))?;
            Some(ToolSpec { needs_approval: tool.needs_approval || *needed_approval, ..tool.clone() })
        })
    }

    /// Narrows any limit that it has already.
    pub(crate) fn limit_to(&mut self, mut tools: Toolset) {
        if let Some(limit) = &self.tool_limit {
            tools.retain(|name, needs_approval| limit.get(name).inspect(|needed| *needs_approval |= *needed).is_some());
        }
        self.tool_limit = Some(tools);
    }

    /// Enough to say who may use it.
    pub(crate) fn without_tools(&self) -> Agent {
        Agent { profile_tools: None, tool_limit: None, ..self.clone() }
    }

    pub(crate) fn on(&self, model: ModelName) -> Agent {
        Agent { model, follows_profile: false, ..self.clone() }
    }

    pub fn initial(settings: &Settings) -> Agent {
        Agent::of(&ProfileName::initial(), settings).unwrap_or_default()
    }

    /// What a new session in `place` starts as.
    pub fn initial_in(place: &PlaceId, settings: &Settings) -> Agent {
        let platform = settings.platforms.get(&place.adapter.platform());
        let chosen = platform.and_then(|platform| Agent::of(platform.profile.as_ref()?, settings));
        let project = platform.and_then(|platform| platform.project.clone());
        Agent { project, ..chosen.unwrap_or_else(|| Agent::initial(settings)) }
    }

    /// Work keeps its workspace, unless the profile that takes it up names another.
    pub(crate) fn after(self, earlier: &Agent, settings: &Settings) -> Agent {
        let folder_of = earlier.folder(settings).filter(|_| self.folder(settings).is_none());
        let folder_of = folder_of.map(|(owner, _)| owner.clone()).or(self.folder_of.clone());
        Agent { folder_of, project: earlier.project.clone(), ..self }
    }

    /// It goes on with the work of `earlier`: in the same folder, for the same forge, and with no limit lifted.
    pub(crate) fn succeeding(mut self, earlier: &Agent, settings: &Settings) -> Result<Agent, String> {
        self.folder_of = earlier.folder(settings).map(|(owner, _)| owner.clone());
        self.project = earlier.project.clone();
        if self.shared_folder(settings) != earlier.shared_folder(settings) {
            return Err(format!("The profile `{}` works in another folder.", self.profile));
        }
        match earlier.tool_limit.clone() {
            Some(_) if self.is_outside(settings) => {
                return Err("An outside agent cannot be held to fewer tools.".into());
            }
            limit => limit.into_iter().for_each(|limit| self.limit_to(limit)),
        }
        Ok(self)
    }

    fn folder<'a>(&'a self, settings: &'a Settings) -> Option<(&'a ProfileName, &'a FolderId)> {
        let mut owners = [&self.profile].into_iter().chain(&self.folder_of);
        owners.find_map(|owner| Some((owner, settings.profiles.get(owner)?.shared_folder.as_ref()?)))
    }

    /// `None`: it works in its space's own folder.
    pub(crate) fn shared_folder<'a>(&'a self, settings: &'a Settings) -> Option<&'a FolderId> {
        self.folder(settings).map(|(_, folder)| folder).or(self.project.as_ref())
    }

    pub(crate) fn workspace_in(&self, space: &SpaceId) -> Workspace {
        Workspace {
            space: space.clone(),
            profile: self.profile.clone(),
            folder_of: self.folder_of.clone(),
            project: self.project.clone(),
            worktree: None,
        }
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
