//! How a command reaches the bot: through the API if `BATON_URL` is set, and otherwise through the config's store.

use std::sync::Arc;

use anyhow::{Context, Result};
use baton_bot_api::operations::ListTasks;
use baton_bot_api::{Api, Client, Grant, Task};
use baton_bot_core::ids::{AdapterId, ChatId, UserId};
use baton_bot_runtime::Clock;
use baton_bot_runtime::door::Door;
use url::Url;

use crate::bots;
use crate::config::{Config, Environment};

#[derive(clap::Args)]
pub struct Destination {
    /// Such as slack:C0123 [default: the first chat of the token, or of the config's first token]
    #[arg(long)]
    pub chat: Option<String>,
    /// Whose rights it has, without BATON_URL [default: the user of a token for that chat, or an admin]
    #[arg(long, value_name = "PERSON")]
    user: Option<String>,
}

/// `None` unless `BATON_URL` is set.
pub fn remote() -> Result<Option<Client>> {
    let environment = Environment::of_process();
    let Some(url) = environment.get("BATON_URL") else { return Ok(None) };
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("BATON_URL must start with http:// or https://")?;
    let token = environment.get("BATON_TOKEN").context("BATON_URL is set, so BATON_TOKEN is needed too")?;
    Ok(Some(Client::remote(url, token.trim_start_matches("Bearer ").into())))
}

pub async fn open_door(config: &Config) -> Result<Arc<Door>> {
    let store = baton_bot_store::open(&config.store).await?;
    let adapters = bots::identify(&*store, &config.bots).await?;
    Ok(Arc::new(Door::outside(store, adapters, Clock::system())))
}

/// Every page.
pub async fn list_tasks(client: &Client, mut request: ListTasks) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    loop {
        let page = client.call(request.clone(), None).await?.value;
        tasks.extend(page.tasks);
        request.after = page.next;
        if request.after.is_none() {
            return Ok(tasks);
        }
    }
}

/// `slack:U0123` as its two parts.
pub fn split(typed: &str) -> Result<(AdapterId, &str)> {
    let (platform, id) = typed.trim().split_once(':').context("Give the platform and the id, such as slack:U0123.")?;
    Ok((AdapterId::new(platform.to_lowercase()), id))
}

impl Destination {
    /// The config is read only if it is needed.
    pub async fn connect(&self, config: impl FnOnce() -> Result<Config>) -> Result<Client> {
        if let Some(client) = remote()? {
            anyhow::ensure!(self.user.is_none(), "Over BATON_URL the token says who asks, so leave out --user.");
            return Ok(client);
        }
        let config = config()?;
        let door = open_door(&config).await?;
        let grant = self.grant(&config, &door).await?;
        Ok(Client::Local { api: Api::new(door, config.api_setup()), grant })
    }

    async fn grant(&self, config: &Config, door: &Door) -> Result<Grant> {
        let grants = || config.api.tokens.iter().map(|token| &token.grant);
        let (realm, chat) = match &self.chat {
            Some(chat) => split(chat).map(|(realm, chat)| (realm, ChatId::new(chat)))?,
            None => {
                let first = grants().find_map(|grant| Some((grant.user.realm.clone(), grant.chats.first()?.clone())));
                first.context("Say where with --chat, such as --chat slack:C0123.")?
            }
        };
        let platform =
            config.settings.platforms.get(&realm).with_context(|| format!("The config has no [{realm}]."))?;
        let access = door.access().await?;
        let of_token = grants().find(|grant| grant.user.realm == realm && grant.chats.contains(&chat));
        let paired = access.members.iter().filter(|member| member.admin).map(|member| member.who.user());
        let mut admins = platform.admins.iter().chain(paired.filter(|user| user.realm == realm).map(|user| &user.id));
        let id = match &self.user {
            Some(user) => user.trim().trim_start_matches(&format!("{realm}:")),
            None => of_token.map(|grant| &grant.user.id).or(admins.next()).context("Say who asks with --user.")?,
        };
        let user = UserId { realm: realm.clone(), id: id.into() };
        Ok(Grant { name: "command line".into(), user, chats: vec![chat] })
    }
}
