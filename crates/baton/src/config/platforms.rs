//! `[telegram]`, `[discord]` and `[slack]`, each with further bots under `bots`.

#![cfg_attr(
    not(all(feature = "discord", feature = "slack", feature = "telegram")),
    allow(unused, reason = "platforms share these helpers, and this build has only some")
)]

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::ids::{AdapterId, ChatId, ProfileName};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::settings::{ChatOptions, Platform, Roles, Voices};
use secrecy::{ExposeSecret, SecretString};

use super::kinds::{self, Kind, Shape, address, at_least, choice, flag, secret, tables, url};
use super::reader::Field;
use super::table::Table;
use super::team;

const EVERY_PLATFORM: &str = "Every platform";

/// Reads a platform's own keys. The adapter that it makes connects to nothing yet.
type Connect = fn(&Table, Common) -> Option<Arc<dyn Adapter>>;

/// Each platform's table, what it sets up, and its reader unless its cargo feature is off.
const PLATFORMS: [(&str, &str, Option<Connect>); 3] = [
    ("telegram", "a Telegram bot", cfg_select! { feature = "telegram" => Some(telegram), _ => None }),
    ("discord", "a Discord bot", cfg_select! { feature = "discord" => Some(discord), _ => None }),
    ("slack", "a Slack app", cfg_select! { feature = "slack" => Some(slack), _ => None }),
];

/// What every platform's options have.
struct Common {
    id: AdapterId,
    api_url: Option<String>,
    sends_per_second: Option<u32>,
}

pub fn read(root: &Table, profiles: &[ProfileName]) -> Vec<(Arc<dyn Adapter>, Platform)> {
    let mut bots = Vec::new();
    for (name, meaning, connect) in PLATFORMS {
        let key = root.key(name, kinds::table(), meaning);
        let Some(connect) = connect else {
            if key.is_present() {
                key.problem(format!("is left out of this build of Baton. Build it with `--features {name}`"));
            }
            continue;
        };
        let table = key.to_table().under(EVERY_PLATFORM);
        if table.written_keys().any(|key| key != "bots") || table.reader.describing {
            bots.extend(bot(name.to_owned(), &table, connect, profiles));
        } else if table.is_table() && table.written_keys().next().is_none() {
            table.problem("is empty. Give it a token, or remove it");
        }
        let further =
            table.key("bots", tables(), "further bots, by name. Each takes all the same keys and inherits none");
        for (own_name, field) in further.named() {
            bots.extend(bot(format!("{name}.{own_name}"), &field.to_table().under(EVERY_PLATFORM), connect, profiles));
        }
    }
    bots
}

fn bot(id: String, table: &Table, connect: Connect, profiles: &[ProfileName]) -> Option<(Arc<dyn Adapter>, Platform)> {
    let platform = access(table, profiles);
    if id.starts_with("telegram") && !platform.roles.all().is_empty() {
        table.problem("names roles, which Telegram does not have. Use `allow_chats` or `allow_users`");
    }
    if id.starts_with("telegram") && !platform.allow_bots.is_empty() {
        table.child("allow_bots").problem("is for Slack and Discord. Have the other bot use the API");
    }
    let common = Common {
        id: AdapterId::new(id),
        api_url: table
            .key("api_url", url(), "scheme, host and port")
            .default_is("the platform's")
            .get()
            .map(|url| url.origin().ascii_serialization()),
        sends_per_second: table
            .key("sends_per_second", at_least(1), "over all chats")
            .default_is("the platform's limit")
            .get(),
    };
    Some((connect(table, common)?, platform))
}

fn access(table: &Table, profiles: &[ProfileName]) -> Platform {
    let allow_users = table.key("allow_users", ids(), "people's ids").or_empty();
    let admins = table
        .key(
            "admins",
            ids(),
            "people's ids. With nobody listed or paired, `baton run` prints a code that makes its sender the admin",
        )
        .or_empty();
    let allow_chats = table.key("allow_chats", ids(), "everyone who speaks in these").or_empty();
    let trusted = table
        .key("trusted", ids(), "may use a shell, MCP and outside agents")
        .default_is("`allow_users` and `admins`")
        .get();
    let allow_bots =
        table.key("allow_bots", ids(), "ids of Slack or Discord apps whose mentions start work").or_empty();
    let roles = Roles {
        allowed: table
            .key("allow_roles", ids(), "ids of Discord roles or Slack user groups. A server's id is all its members")
            .or_empty(),
        trusted: table.key("trusted_roles", ids(), "the same, whose members are also trusted").or_empty(),
        admins: table.key("admin_roles", ids(), "the same, whose members are admins").or_empty(),
    };
    let chats = table.key("chats", tables(), "chats with options of their own, by id");
    let everywhere = chat_options(table, ChatOptions::default());
    let chat = |(id, field): (&str, Field)| {
        let table = field.to_table();
        ((ChatId::new(id), chat_options(&table, everywhere)), (ChatId::new(id), team::setup(&table, profiles)))
    };
    let (chats, setups) = chats.entries().into_iter().map(chat).unzip();
    Platform {
        allow_users,
        allow_chats: allow_chats.into_iter().map(ChatId::new).collect(),
        admins,
        trusted,
        chat_options: everywhere,
        chats,
        setups,
        roles,
        allow_bots,
        ..Platform::default()
    }
}

/// Also takes `"1, 2"`, which is how one variable holds several.
fn ids() -> Kind<BTreeSet<String>> {
    Kind::new(Shape::List(Box::new(Shape::Word)), |field| {
        let mut ids = BTreeSet::new();
        for field in field.list() {
            let text = field.any_text().unwrap_or_default();
            if text.contains(['@', '*', '#']) {
                field.problem("takes ids, not names or patterns. `baton pair` lets someone in without their id");
            }
            ids.extend(text.split([',', ' ']).map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned));
        }
        Some(ids)
    })
}

fn chat_options(table: &Table, usual: ChatOptions) -> ChatOptions {
    let table = table.under("Every platform, and `[PLATFORM.chats.ID]`");
    let voices = choice("context", [("all", Voices::All), ("allowed", Voices::Allowed), ("none", Voices::None)]);
    ChatOptions {
        require_mention: table
            .key("require_mention", flag(), "in a group, answer only when addressed")
            .or(usual.require_mention),
        reply_in_thread: table
            .key("reply_in_thread", flag(), "in a group, open a thread for each mention")
            .or(usual.reply_in_thread),
        context: table.key("context", voices, "whose earlier messages a mention brings").or(usual.context),
    }
}

/// A secret that passes `check`.
fn secret_that(check: fn(&str) -> bool, expected: &'static str) -> Kind<SecretString> {
    Kind::new(Shape::Text, move |field| {
        let token = secret().read(field)?;
        field.expect(check(token.expose_secret()).then_some(token), expected)
    })
}

#[cfg(feature = "telegram")]
fn telegram(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    let table = table.under("`[telegram]`");
    let token = table.key("token", secret(), "from @BotFather").required().get();
    let webhook = telegram_webhook(&table);
    let options = baton_bot_telegram::Options { id, token: token?, api_url, sends_per_second, webhook };
    Some(Arc::new(baton_bot_telegram::Telegram::new(options)))
}

#[cfg(feature = "telegram")]
fn telegram_webhook(table: &Table) -> Option<baton_bot_telegram::Webhook> {
    let is_taken = |secret: &str| secret.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let taken_secret = secret_that(is_taken, "made of letters, digits, `_` and `-`");
    let url = table.key("webhook_url", url(), "the public address to receive at, in place of polling");
    let listen = table.key("webhook_listen", address(8443), "the address and port that it leads to");
    let secret = table.key("webhook_secret", taken_secret, "what Telegram proves itself with");
    if !url.is_present() && !listen.is_present() && !secret.is_present() {
        return None;
    }
    let ((url, listen), secret) = url.needed().zip(listen.needed()).zip(secret.needed())?;
    Some(baton_bot_telegram::Webhook { url: url.into(), listen, secret })
}

#[cfg(feature = "discord")]
fn discord(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    let token =
        table.under("`[discord]`").key("token", secret(), "from the application's Bot page").required().get()?;
    Some(Arc::new(baton_bot_discord::Discord::new(baton_bot_discord::Options { id, token, api_url, sends_per_second })))
}

#[cfg(feature = "slack")]
fn slack(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    use baton_bot_slack::Delivery;
    let table = table.under("`[slack]`");
    // The two tokens are easily swapped.
    let not_the_apps = secret_that(|token| !token.starts_with("xapp-"), "the token that starts with xoxb-");
    let not_the_bots = secret_that(|token| !token.starts_with("xoxb-"), "the token that starts with xapp-");
    let bot_token = table.key("bot_token", not_the_apps, "starts with `xoxb-`").required().get();
    let app_token = table.key("app_token", not_the_bots, "starts with `xapp-`. Required for Socket Mode");
    let listen =
        table.key("webhook_listen", address(8443), "the address and port to receive at, in place of Socket Mode");
    let signing_secret = table.key("signing_secret", secret(), "what Slack proves itself with there");
    let delivery = if listen.is_present() || (signing_secret.is_present() && !app_token.is_present()) {
        let (listen, signing_secret) = listen.needed().zip(signing_secret.needed())?;
        Delivery::Webhook { listen, signing_secret }
    } else {
        Delivery::Socket { app_token: app_token.needed()? }
    };
    let options = baton_bot_slack::Options { id, bot_token: bot_token?, delivery, api_url, sends_per_second };
    Some(Arc::new(baton_bot_slack::Slack::new(options)))
}
