//! What a person may do now. Rights are looked up at each use and never stored, so a revocation holds at once.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;

use crate::base::ids::{FolderId, PlaceId, ProfileName, RouteName, UserId};
use crate::state::place::Place;
use crate::step::actor::{Context, Step};
use crate::types::agent::Agent;
use crate::types::settings::ChatOptions;

pub use crate::types::person::Requester;

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessLevel {
    Stranger,
    Allowed,
    /// May use a shell, MCP and outside agents.
    Trusted,
}

impl Context<'_> {
    pub fn access_level(&self, who: &Requester) -> AccessLevel {
        let user = who.user();
        let Some(platform) = self.settings.platforms.get(&user.realm) else { return AccessLevel::Stranger };
        let named = !who.person.anonymous;
        if self.access.people.shut_out.contains(user) && !platform.lists(&user.id) {
            return AccessLevel::Stranger;
        }
        if self.is_listed_bot(user) {
            return AccessLevel::Allowed;
        }
        let has_role = |roles| named && self.access.people.has_role(user, roles);
        let listed = named && (platform.allow_users.contains(&user.id) || self.is_admin(who));
        let chats = [&who.place.chat, &self.access.origin(&who.place).chat];
        let let_in = listed
            || (named && self.access.is_paired(user))
            || has_role(&platform.roles.allowed)
            || has_role(&platform.roles.trusted)
            || chats.iter().any(|chat| platform.allow_chats.contains(chat));
        let trusted = has_role(&platform.roles.trusted)
            || platform.trusted.as_ref().map_or(listed, |trusted| named && trusted.contains(&user.id));
        match (let_in, trusted) {
            (false, _) => AccessLevel::Stranger,
            (true, false) => AccessLevel::Allowed,
            (true, true) => AccessLevel::Trusted,
        }
    }

    pub(crate) fn is_listed_bot(&self, user: &UserId) -> bool {
        self.settings.platforms.get(&user.realm).is_some_and(|platform| platform.allow_bots.contains(&user.id))
    }

    /// Work that several people steered has the least of their rights.
    pub fn least_access_level(&self, people: &[Requester]) -> AccessLevel {
        people.iter().map(|who| self.access_level(who)).min().unwrap_or(AccessLevel::Stranger)
    }

    /// Why these people may not work with this agent, if they may not.
    pub(crate) fn may_use(&self, agent: &Agent, people: &[Requester]) -> Result<(), String> {
        self.check_reserved(agent, people)?;
        if self.least_access_level(people) == AccessLevel::Trusted {
            return Ok(());
        }
        if agent.is_outside(self.settings) {
            return Err("Outside agents are for trusted people only.".into());
        }
        let usual = self.settings.profiles.get(&ProfileName::initial()).and_then(|usual| usual.shared_folder.as_ref());
        match agent.shared_folder(self.settings) {
            folder @ Some(_) if folder == agent.project.as_ref() => {
                Err("This session works on a project from the terminal, so it is for trusted people only. \
                     `/new` starts another."
                    .into())
            }
            Some(folder) if Some(folder) != usual && !people.iter().all(|who| self.is_given(folder, who)) => {
                Err(format!(
                    "The profile `{}` has a workspace of its own, so it is for trusted people only. \
                 `/handoff profile:default` is for everyone.",
                    agent.folder_of.as_ref().unwrap_or(&agent.profile)
                ))
            }
            _ => Ok(()),
        }
    }

    /// They are trusted, or it is the workspace of their chat's own profile.
    fn is_given(&self, folder: &FolderId, who: &Requester) -> bool {
        let profile = self.setup_of(&who.place).and_then(|setup| self.settings.profiles.get(setup.profile.as_ref()?));
        self.access_level(who) == AccessLevel::Trusted
            || profile.is_some_and(|profile| profile.shared_folder.as_ref() == Some(folder))
    }

    pub(crate) fn check_reserved(&self, agent: &Agent, people: &[Requester]) -> Result<(), String> {
        let reserved = &self.settings.reserved;
        self.may_have("profile", &agent.profile, &reserved.profiles, people)?;
        self.may_have("model", &agent.model, &reserved.models, people)
    }

    pub(crate) fn may_take_route(&self, route: &RouteName, people: &[Requester]) -> Result<(), String> {
        self.may_have("route", route, &self.settings.reserved.routes, people)
    }

    pub(crate) fn may_have<Name: Ord + std::fmt::Display>(
        &self,
        kind: &str,
        name: &Name,
        reserved: &BTreeMap<Name, BTreeSet<String>>,
        people: &[Requester],
    ) -> Result<(), String> {
        let Some(kept_to) = reserved.get(name) else { return Ok(()) };
        let is_listed = |who: &Requester| {
            let chats = [&who.place, self.access.origin(&who.place)];
            let chats = chats.map(|place| format!("{}:{}", place.adapter.platform(), place.chat));
            self.is_admin(who) || chats.into_iter().chain([who.user().to_string()]).any(|id| kept_to.contains(&id))
        };
        if people.iter().all(is_listed) {
            Ok(())
        } else {
            Err(format!("The {kind} `{name}` is kept to certain people and chats."))
        }
    }

    pub fn is_admin(&self, who: &Requester) -> bool {
        let user = who.user();
        let people = &self.access.people;
        let listed = self.settings.platforms.get(&user.realm).is_some_and(|platform| {
            platform.admins.contains(&user.id)
                || (people.has_role(user, &platform.roles.admins) && !people.shut_out.contains(user))
        });
        !who.person.anonymous && !self.is_listed_bot(user) && (listed || self.access.is_admin(user))
    }

    /// Only the person who asked for a piece of work, or an admin, may steer, stop or approve it.
    pub fn may_direct(&self, who: &Requester, owner: &UserId) -> bool {
        who.user() == owner || self.is_admin(who)
    }

    pub(crate) fn chat_options(&self, place: &PlaceId) -> ChatOptions {
        let Some(platform) = self.settings.platforms.get(&place.adapter.platform()) else {
            return ChatOptions::default();
        };
        let special = platform.chats.get(&place.chat).or_else(|| platform.chats.get(&self.access.origin(place).chat));
        special.copied().unwrap_or(platform.chat_options)
    }

    pub(crate) fn zone_of(&self, who: &Requester) -> TimeZone {
        self.access.zone_of(who.user(), who.zone.as_deref(), self.settings)
    }

    /// Nobody is there to answer a question.
    pub(crate) fn is_one_shot(&self, place: &PlaceId) -> bool {
        self.settings.platforms.get(&place.adapter.platform()).is_some_and(|platform| platform.one_shot)
    }
}

impl Step<'_, Place> {
    pub(crate) fn need_admin_in_group(&self, by: &Requester, to_do: &str) -> Result<(), String> {
        if self.group && !self.cx.is_admin(by) {
            Err(format!("In a group, only an admin can {to_do}."))
        } else {
            Ok(())
        }
    }
}
