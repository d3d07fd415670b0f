//! Whom a message names, and who has which role.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::ids;
use baton_bot_core::ports::adapter::{Finding, Mention, ROLES_LAST, SendError};
use baton_bot_core::settings::Platform;
use baton_bot_wire::{Cache, rejected, unreachable};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{GuildId, UserId};
use serenity::http::Route;

use crate::Discord;
use crate::api::{Error, Identified, snowflake};
use crate::message::name;

/// A command names its person early.
const MOST_MENTIONS: usize = 5;

#[derive(Default)]
pub struct Members {
    servers: Cache<(), Arc<Vec<Server>>>,
    /// Empty for someone who is not in that server.
    roles: Cache<(GuildId, UserId), BTreeSet<String>>,
}

struct Server {
    id: GuildId,
    name: String,
    roles: BTreeSet<String>,
}

impl Discord {
    /// `users` is what Discord tells of them, and `show` how the text has each.
    pub(crate) fn mentions<'a>(
        &self,
        users: impl Iterator<Item = &'a Value>,
        show: impl Fn(UserId, &str) -> String,
    ) -> Vec<Mention> {
        let mention = |user: &Value| {
            let id = UserId::deserialize(&user["id"]).ok().filter(|_| user["bot"] != true)?;
            Some(Mention { shown: show(id, name(user)), person: self.person(id, name(user)) })
        };
        users.filter_map(mention).take(MOST_MENTIONS).collect()
    }

    /// A live event in a server brings its sender's roles, which spares asking.
    pub(crate) fn note_roles(&self, server: Option<GuildId>, user: UserId, roles: &Value) {
        if let Some((server, mut roles)) = server.zip(BTreeSet::<String>::deserialize(roles).ok()) {
            // The role `@everyone` has its server's id, and is never listed.
            roles.insert(server.to_string());
            self.members.roles.insert((server, user), roles);
        }
    }

    async fn servers(&self) -> Result<Arc<Vec<Server>>, Error> {
        #[derive(Deserialize)]
        struct Listed {
            id: GuildId,
            name: String,
        }
        let ask = async {
            let mut servers = Vec::new();
            for Listed { id, name } in self.api.get::<Vec<Listed>>(Route::UserMeGuilds).await? {
                let roles = self.api.get::<Vec<Identified>>(Route::GuildRoles { guild_id: id }).await?;
                let roles = roles.into_iter().map(|role| role.id).chain([id.to_string()]).collect();
                servers.push(Server { id, name, roles });
            }
            Ok(Arc::new(servers))
        };
        self.members.servers.get_or_fetch((), ask).await
    }

    async fn roles_in(&self, guild_id: GuildId, user_id: UserId) -> Result<BTreeSet<String>, Error> {
        let known = || self.members.roles.get_within(&(guild_id, user_id), ROLES_LAST);
        if known().is_none() {
            match self.api.get::<Value>(Route::GuildMember { guild_id, user_id }).await {
                Ok(member) => self.note_roles(Some(guild_id), user_id, &member["roles"]),
                Err(Error::Said { status: StatusCode::NOT_FOUND, .. }) => {
                    self.members.roles.insert((guild_id, user_id), BTreeSet::new())
                }
                Err(error) => return Err(error),
            }
        }
        Ok(known().unwrap_or_default())
    }

    pub(crate) async fn member_roles(
        &self,
        user: &ids::UserId,
        among: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>, SendError> {
        let mut roles = BTreeSet::new();
        let servers = self.servers().await?;
        for server in servers.iter() {
            // A role that is newer than our list may be of any server.
            let is_listed = |role: &String| servers.iter().any(|server| server.roles.contains(role));
            if !server.roles.is_disjoint(among) || !among.iter().all(is_listed) {
                roles.append(&mut self.roles_in(server.id, snowflake(&user.id)?).await?);
            }
        }
        Ok(&roles & among)
    }

    pub(crate) async fn check_ids(&self, rules: &Platform) -> Vec<Finding> {
        let named = rules.roles.all();
        if named.is_empty() && rules.allow_chats.is_empty() {
            return Vec::new();
        }
        let servers = match self.servers().await {
            Ok(servers) => servers,
            Err(error) => return vec![unreachable("Discord", &error.classify())],
        };
        let server_of = |role: &str| servers.iter().find(|server| server.roles.contains(role));
        let misplaced = rules.allow_chats.iter().filter_map(|chat| {
            let server = server_of(chat.as_str())?;
            let what = if server.id.to_string() == chat.as_str() { "the server" } else { "a role of" };
            Some(Finding::Failure(rejected(
                format!("{chat} in `allow_chats` is {what} {}, and no channel, so it lets nobody in", server.name),
                "To let all its members in, move it to `allow_roles`. Or list the ids of channels.",
            )))
        });
        let roles = named.iter().map(|role| match server_of(role) {
            Some(server) => Finding::Fine(format!("{role} is a role in {}", server.name)),
            None => Finding::Failure(rejected(
                format!("{role} is no role in any of the bot's servers"),
                "With Developer Mode on, copy the role's id under Server Settings, Roles.",
            )),
        });
        misplaced.chain(roles).collect()
    }
}
