//! `[api]` and `[hooks]`: the programs that may come in, and as whom.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use baton_bot_api::{Condition, Grant, Hook, HookKind, Options, Token, key_of_standard_secret};
use baton_bot_core::ids::{AdapterId, ChatId, UserId};
use baton_bot_core::settings::{Delegation, Platform};
use baton_bot_tools::{Forge, ForgeKind};
use secrecy::{ExposeSecret, SecretString};

use super::changes;
use super::kinds::{self, Kind, Shape, address, at_least, choice, list, name_of, secret, tables, text};
use super::reader::Field;
use super::table::{Key, Table};

const SHORTEST_SECRET: usize = 16;

type Platforms = BTreeMap<AdapterId, Platform>;

pub fn read(root: &Table, platforms: &Platforms, delegation: &Delegation, tools: &baton_bot_tools::Options) -> Options {
    let api = root.table("api", "the API for other programs, with hooks and MCP");
    let hooks = root.key("hooks", tables(), "what is received at `POST /hooks/NAME`, by name");
    let listen =
        api.key("listen", address(7781), "an address and port, such as `127.0.0.1:7781`. Without one, all is off");
    let public_url = api.key("public_url", changes::address(), "where browsers find that, for `/dashboard`'s links");
    let public_url = public_url.default_is("`listen`, over HTTP").get();
    let requests_per_second = api.key("requests_per_second", at_least(1), "for each token and hook").or(1_000);
    let tokens = api.key("tokens", tables(), "by name, which chats are shown");
    let token = |(name, field): (&str, Field)| token(name, &field.to_table(), platforms);
    let forges = Vec::from_iter(tools.profiles.values().filter_map(|profile| profile.forge.clone()));
    let hook = |(name, field): (&str, Field)| hook(name, &field.to_table(), platforms, delegation, &forges);
    let listen = if tokens.is_present() || hooks.is_present() { listen.needed() } else { listen.get() };
    let options = Options {
        listen,
        public_url: listen.map(|listen| public_url.unwrap_or_else(|| own_url(listen))),
        requests_per_second,
        tokens: tokens.named().into_iter().filter_map(token).collect(),
        hooks: hooks.named().into_iter().filter_map(hook).collect(),
        allow_hosts: tools.web.allow_hosts.clone(),
    };
    for (nth, token) in options.tokens.iter().enumerate() {
        if let Some(first) = options.tokens[..nth].iter().find(|other| other.secret == token.secret) {
            tokens
                .child(&token.grant.name)
                .warn(format!("is never used, as `{}` has the same token", first.grant.name));
        }
    }
    options
}

fn own_url(listen: SocketAddr) -> String {
    if listen.ip().is_unspecified() {
        format!("http://localhost:{}", listen.port())
    } else {
        format!("http://{listen}")
    }
}

/// `slack:U0123`.
fn qualified(example: &'static str) -> Kind<(AdapterId, String)> {
    Kind::new(Shape::Text, move |field| {
        let text = field.text()?;
        let parts = text.split_once(':').filter(|(_, id)| !id.trim().is_empty() && !id.contains('/'));
        let parts = parts.map(|(platform, id)| (AdapterId::new(platform.trim()), id.trim().to_owned()));
        field.expect(parts, format!("a platform and an id, such as {example}"))
    })
}

fn grant(name: &str, table: &Table, chats: Option<Vec<(AdapterId, String)>>, platforms: &Platforms) -> Option<Grant> {
    let user = table.key("user", qualified("slack:U0123"), "whose rights it has, such as `slack:U0123`").required();
    let (realm, id) = user.get()?;
    let chats = chats?;
    if !platforms.contains_key(&realm) {
        user.warn(format!("is on `{realm}`, which this config does not set up, so it can do nothing"));
    }
    if chats.is_empty() || chats.iter().any(|(platform, _)| *platform != realm) {
        table.problem(format!("needs a chat, and only chats on `{realm}`, where its user is"));
    }
    let chats = chats.into_iter().map(|(_, chat)| ChatId::new(chat)).collect();
    Some(Grant { name: name.into(), user: UserId { realm, id }, chats })
}

fn strong_secret<'a>(
    table: &Table<'a>,
    name: &'static str,
    meaning: &'static str,
) -> (Key<'a, SecretString>, Option<String>) {
    let key = table.key(name, secret(), meaning).required();
    let value = key.get().map(|secret| secret.expose_secret().to_owned());
    if value.as_ref().is_some_and(|secret| secret.len() < SHORTEST_SECRET) {
        key.warn("is short enough to guess. `openssl rand -hex 24` makes a good one");
    }
    (key, value)
}

const STANDARD_SECRET: &str = "`whsec_` and then base64, as Standard Webhooks has it";

fn token(name: &str, table: &Table, platforms: &Platforms) -> Option<Token> {
    let (_, token) = strong_secret(table, "token", "what the program sends as `Authorization: Bearer`");
    let chats = table.key("chats", list(qualified("slack:C0123")), "all that it may reach. The first is the default");
    let grant = grant(name, table, chats.required().get(), platforms);
    let signing = table.key("callback_secret", secret(), "signs its callbacks: `whsec_` and then base64");
    let signing = signing.default_is("the token's own bytes");
    let key = signing
        .get()
        .and_then(|secret| signing.expect(key_of_standard_secret(secret.expose_secret()), STANDARD_SECRET));
    let secret = token?;
    Some(Token { grant: grant?, callback_key: key.unwrap_or_else(|| secret.clone().into()), secret })
}

fn condition() -> Kind<Condition> {
    Kind::new(Shape::Text, |field| field.expect(field.text()?.parse().ok(), "FIELD=VALUE or FIELD!=VALUE"))
}

fn hook(name: &str, table: &Table, platforms: &Platforms, delegation: &Delegation, forges: &[Forge]) -> Option<Hook> {
    let kinds =
        [("github", HookKind::GitHub), ("standard", HookKind::Standard), ("alertmanager", HookKind::Alertmanager)];
    let kind = table.key("kind", choice("kind of hook", kinds), "who sends it").required().get();
    let (secret_key, secret) =
        strong_secret(table, "secret", "what the sender signs with, or Alertmanager's bearer token");
    let chat = table.key("chat", qualified("slack:C0123"), "where its tasks and events go").required().get();
    let grant = grant(name, table, chat.map(|chat| vec![chat]), platforms);
    let when = table.key("when", list(condition()), "`FIELD=VALUE` or `FIELD!=VALUE`. All must hold").or_empty();
    let goal =
        table.key("goal", text(), "of the task that each delivery starts. Without one it only raises its event").get();
    let routes = delegation.model_map.keys().chain(delegation.profile_routes.keys());
    let route = table.key("route", name_of("route", routes), "that task's route").get().map(|route| route.to_string());
    let check = table.key("check", Kind::new(Shape::Text, |field| field.verbatim()), "that task's check").get();
    let limit =
        table.key("limit", at_least(1), "tasks and notes in 10 minutes. The rest are counted, and dropped").or(10);
    let own_forge = table.key("forge", kinds::table(), "the repository to ask for the deliveries that failed");
    let own_forge = own_forge.default_is("each profile's").to_optional_table().and_then(|table| changes::forge(&table));

    let (kind, secret) = kind.zip(secret)?;
    let key = match kind {
        HookKind::Standard => secret_key.expect(key_of_standard_secret(&secret), STANDARD_SECRET)?,
        HookKind::GitHub | HookKind::Alertmanager => secret.into(),
    };
    let mut forges = own_forge.map_or_else(|| forges.to_vec(), |forge| vec![forge]);
    forges.retain(|forge| kind == HookKind::GitHub && forge.kind == ForgeKind::GitHub);
    forges.sort_by_key(|forge| forge.repository.clone());
    forges.dedup_by_key(|forge| forge.repository.clone());
    Some(Hook { grant: grant?, kind, key, when, goal, route, check, limit, forges })
}
