//! Whom a message names, and who is in which user group.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::ids::UserId;
use baton_bot_core::ports::adapter::{Finding, Mention, Person, ROLES_LAST, SendError};
use baton_bot_core::settings::Platform;
use baton_bot_wire::{Cache, rejected, unreachable};
use futures::future::join_all;
use serde::Deserialize;

use crate::api::Error;
use crate::{Slack, mrkdwn};

/// A command names its person early.
const MOST_MENTIONS: usize = 5;
pub const GROUPS_SCOPE: &str = "usergroups:read";

/// By user group.
pub type Members = Cache<String, Arc<BTreeSet<String>>>;

impl Slack {
    pub(crate) async fn person(&self, user: &str) -> Person {
        let name = self.profile_of(user).await.name.unwrap_or_else(|| user.to_owned());
        Person { id: UserId { realm: self.options.id.platform(), id: user.into() }, name, anonymous: false }
    }

    pub(crate) async fn mentions(&self, text: &str) -> Vec<Mention> {
        let Ok(me) = self.api.me().await else { return Vec::new() };
        let mut asking = Vec::new();
        for (user, label) in
            mrkdwn::people(text).into_iter().filter(|(user, _)| *user != me.user_id).take(MOST_MENTIONS)
        {
            asking.push(async move {
                let person = self.person(&user).await;
                Mention { shown: format!("@{}", if label.is_empty() { &person.name } else { &label }), person }
            });
        }
        join_all(asking).await
    }

    async fn ask_for_members(&self, group: &str) -> Result<BTreeSet<String>, Error> {
        #[derive(Deserialize)]
        struct Listed {
            users: BTreeSet<String>,
        }
        Ok(self.api.get::<Listed>("usergroups.users.list", &[("usergroup", Some(group))]).await?.users)
    }

    /// One group that Slack refuses takes nothing from the others.
    async fn members_of(&self, group: &String) -> Result<Arc<BTreeSet<String>>, SendError> {
        if let Some(members) = self.members.get_within(group, ROLES_LAST) {
            return Ok(members);
        }
        let members = Arc::new(match self.ask_for_members(group).await.map_err(SendError::from) {
            Err(SendError::Refused(why)) => {
                tracing::warn!(
                    "the user group {group} lets nobody in, as Slack says {why}. `baton doctor` has the fix"
                );
                BTreeSet::new()
            }
            answer => answer?,
        });
        self.members.insert(group.clone(), members.clone());
        Ok(members)
    }

    pub(crate) async fn groups_of(
        &self,
        user: &UserId,
        among: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>, SendError> {
        let mut groups = BTreeSet::new();
        for group in among {
            let is_member = self.members_of(group).await?.contains(&user.id);
            groups.extend(is_member.then(|| group.clone()));
        }
        Ok(groups)
    }

    pub(crate) async fn check_ids(&self, rules: &Platform) -> Vec<Finding> {
        let mut findings = Vec::new();
        for chat in &rules.allow_chats {
            let (what, fix) = match chat.as_str().chars().next() {
                Some('T' | 'E') => ("a workspace", "List its channels, or put a user group in `allow_roles`."),
                Some('S') => ("a user group", "Move it to `allow_roles`."),
                Some('U' | 'W') => ("a person", "Move it to `allow_users`."),
                _ => continue,
            };
            findings.push(Finding::Failure(rejected(
                format!("{chat} in `allow_chats` is {what}, and lets nobody in"),
                fix,
            )));
        }
        for group in rules.roles.all() {
            findings.push(match self.ask_for_members(&group).await {
                Ok(members) => Finding::Fine(format!("The user group {group} has {} members", members.len())),
                Err(error) if error.is_any(&["missing_scope"]) => Finding::Failure(rejected(
                    format!("The Slack app lacks the scope `{GROUPS_SCOPE}`, so the user group {group} lets nobody in"),
                    "Add it under OAuth & Permissions, then reinstall the app.",
                )),
                Err(Error::Said(code)) => Finding::Failure(rejected(
                    format!("Slack does not list the user group {group}: {code}"),
                    "Give its id, which starts with S. The group's page has Copy group ID.",
                )),
                Err(error) => unreachable("Slack", &error.classify()),
            });
        }
        findings
    }
}
