//! `[telegram]`, `[discord]` and `[slack]`, each with further bots under `bots`.

#![cfg_attr(
    not(all(feature = "discord", feature = "slack", feature = "telegram")),
    allow(unused, reason = "platforms share these helpers, and this build has only some")
)]

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;

use baton_bot_core::ids::{AdapterId, ChatId};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::settings::{ChatOptions, Platform};
use secrecy::{ExposeSecret, SecretString};

use super::reader::{Field, Table};

/// Reads a platform's own keys. The adapter that it makes connects to nothing yet.
type Connect = fn(&Table, Common) -> Option<Arc<dyn Adapter>>;

/// `None`: its cargo feature is off.
const PLATFORMS: [(&str, Option<Connect>); 3] = [
    ("telegram", cfg_select! { feature = "telegram" => Some(telegram), _ => None }),
    ("discord", cfg_select! { feature = "discord" => Some(discord), _ => None }),
    ("slack", cfg_select! { feature = "slack" => Some(slack), _ => None }),
];

/// What every platform's options have.
struct Common {
    id: AdapterId,
    api_url: Option<String>,
    sends_per_second: Option<u32>,
}

pub fn read(root: &Table) -> Vec<(Arc<dyn Adapter>, Platform)> {
    let mut bots = Vec::new();
    for (name, connect) in PLATFORMS {
        let field = root.get(name);
        let Some(connect) = connect else {
            if field.is_present() {
                field.problem(format!("is left out of this build of Baton. Build it with `--features {name}`"));
            }
            continue;
        };
        let table = field.table();
        let further = table.get("bots");
        if table.field.is_table() && table.field.entries().len() > usize::from(further.is_present()) {
            bots.extend(bot(name.to_owned(), &table, connect));
        } else if table.field.is_table() && !further.is_present() {
            table.field.problem("is empty. Give it a token, or remove it");
        }
        for (own_name, field) in further.named() {
            bots.extend(bot(format!("{name}.{own_name}"), &field.table(), connect));
        }
    }
    bots
}

fn bot(id: String, table: &Table, connect: Connect) -> Option<(Arc<dyn Adapter>, Platform)> {
    let common = Common {
        id: AdapterId::new(id),
        api_url: table.get("api_url").url().map(|url| url.origin().ascii_serialization()),
        sends_per_second: table.get("sends_per_second").at_least(1),
    };
    let platform = access(table);
    Some((connect(table, common)?, platform))
}

fn access(table: &Table) -> Platform {
    let everywhere = chat_options(table, ChatOptions::default());
    let chat = |(id, field): (&str, Field)| (ChatId::new(id), chat_options(&field.table(), everywhere));
    let trusted = table.get("trusted");
    Platform {
        allow_users: ids(&table.get("allow_users")),
        allow_chats: ids(&table.get("allow_chats")).into_iter().map(ChatId::new).collect(),
        admins: ids(&table.get("admins")),
        trusted: trusted.is_present().then(|| ids(&trusted)),
        chat_options: everywhere,
        chats: table.get("chats").entries().into_iter().map(chat).collect(),
        one_shot: false,
    }
}

/// Also takes `"1, 2"`, which is how one variable holds several.
fn ids(field: &Field) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for field in field.list() {
        let text = field.any_text().unwrap_or_default();
        if text.contains(['@', '*', '#']) {
            field.problem("takes ids, not names or patterns. `baton pair` lets someone in without their id");
        }
        ids.extend(text.split([',', ' ']).map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned));
    }
    ids
}

fn chat_options(table: &Table, usual: ChatOptions) -> ChatOptions {
    ChatOptions {
        require_mention: table.get("require_mention").flag().unwrap_or(usual.require_mention),
        reply_in_thread: table.get("reply_in_thread").flag().unwrap_or(usual.reply_in_thread),
    }
}

#[cfg(feature = "telegram")]
fn telegram(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    let token = table.get("token").required().secret();
    let fields = ["webhook_url", "webhook_listen", "webhook_secret"].map(|key| table.get(key));
    let webhook = fields.iter().any(Field::is_present).then(|| telegram_webhook(fields)).flatten();
    let options = baton_bot_telegram::Options { id, token: token?, api_url, sends_per_second, webhook };
    Some(Arc::new(baton_bot_telegram::Telegram::new(options)))
}

#[cfg(feature = "telegram")]
fn telegram_webhook([url, listen, secret_field]: [Field; 3]) -> Option<baton_bot_telegram::Webhook> {
    let (url, (listen, secret)) = (url.required().url(), listener(listen, secret_field.clone())?);
    let taken = secret.expose_secret().chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let secret = secret_field.expect(taken.then_some(secret), "made of letters, digits, `_` and `-`")?;
    Some(baton_bot_telegram::Webhook { url: url?.into(), listen, secret })
}

#[cfg(feature = "discord")]
fn discord(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    let token = table.get("token").required().secret()?;
    Some(Arc::new(baton_bot_discord::Discord::new(baton_bot_discord::Options { id, token, api_url, sends_per_second })))
}

#[cfg(feature = "slack")]
fn slack(table: &Table, Common { id, api_url, sends_per_second }: Common) -> Option<Arc<dyn Adapter>> {
    use baton_bot_slack::Delivery;
    let [bot_token, app_token, listen, secret] =
        ["bot_token", "app_token", "webhook_listen", "signing_secret"].map(|key| table.get(key));
    // The two are easily swapped.
    let token = |field: Field, other: &str, expected| {
        let token = field.clone().required().secret()?;
        field.expect((!token.expose_secret().starts_with(other)).then_some(token), expected)
    };
    let bot_token = token(bot_token, "xapp-", "the token that starts with xoxb-");
    let delivery = if listen.is_present() || (secret.is_present() && !app_token.is_present()) {
        let (listen, signing_secret) = listener(listen, secret)?;
        Delivery::Webhook { listen, signing_secret }
    } else {
        Delivery::Socket { app_token: token(app_token, "xoxb-", "the token that starts with xapp-")? }
    };
    let options = baton_bot_slack::Options { id, bot_token: bot_token?, delivery, api_url, sends_per_second };
    Some(Arc::new(baton_bot_slack::Slack::new(options)))
}

fn listener(listen: Field, secret: Field) -> Option<(SocketAddr, SecretString)> {
    let address = listen.required().parsed("an address and port, such as 127.0.0.1:8443");
    address.zip(secret.required().secret())
}
