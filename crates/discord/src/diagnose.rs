//! What `baton doctor` checks, and the link that adds the bot to a server.

use baton_bot_core::ports::adapter::{Finding, Rejected};
use baton_bot_wire::{rejected, unreachable};
use serde::Deserialize;
use serenity::all::{ApplicationFlags, BotGateway, Permissions};
use serenity::http::Route;

use crate::Discord;
use crate::api::{Error, bad_token};
use crate::gateway::LOW_BUDGET;

const NEEDED: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::CREATE_PUBLIC_THREADS)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::ADD_REACTIONS)
    .union(Permissions::ATTACH_FILES);

/// Adds an application's bot to a server, with the least permissions that Baton works with.
pub fn invite_link(application_id: u64) -> String {
    let asks = format!("scope=bot+applications.commands&permissions={}", NEEDED.bits());
    format!("https://discord.com/oauth2/authorize?client_id={application_id}&{asks}")
}

pub fn no_message_content() -> Rejected {
    rejected(
        "Discord does not let this bot read messages",
        "In the Developer Portal, open the application's Bot page and turn on Message Content Intent.",
    )
}

pub async fn run(discord: &Discord) -> Vec<Finding> {
    let mut findings = Vec::new();
    match check(discord, &mut findings).await {
        Ok(()) => {}
        Err(error) if error.is_bad_token() => findings.push(Finding::Failure(bad_token())),
        Err(error) => findings.push(unreachable("Discord", &error.classify())),
    }
    findings
}

async fn check(discord: &Discord, findings: &mut Vec<Finding>) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Server {
        name: String,
        permissions: Permissions,
    }
    findings.push(Finding::Fine(format!("Discord knows the token as {}", discord.me().await?.username)));

    let application = discord.application().await?;
    let content = ApplicationFlags::GATEWAY_MESSAGE_CONTENT | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
    findings.push(match application.flags.intersects(content) {
        true => Finding::Fine("Message Content Intent is on".into()),
        false => Finding::Failure(no_message_content()),
    });
    if application.interactions_endpoint_url.is_some_and(|url| !url.is_empty()) {
        findings.push(Finding::Failure(rejected(
            "Discord sends this bot's slash commands and buttons to another address",
            "In the Developer Portal, clear Interactions Endpoint URL under General Information.",
        )));
    }

    let invite = format!("Open {}", invite_link(application.id.get()));
    let servers: Vec<Server> = discord.api.get(Route::UserMeGuilds).await?;
    if servers.is_empty() {
        findings.push(Finding::Warning(rejected("The bot is in no server, so nobody can write to it", &invite)));
    }
    for Server { name, permissions } in servers {
        if !permissions.contains(NEEDED) && !permissions.administrator() {
            let lacking = NEEDED.difference(permissions).get_permission_names().join(", ");
            findings.push(Finding::Warning(rejected(format!("In {name} the bot lacks: {lacking}"), &invite)));
        }
    }

    let left = discord.api.get::<BotGateway>(Route::GatewayBot).await?.session_start_limit.remaining;
    if left < LOW_BUDGET {
        findings.push(Finding::Warning(rejected(
            format!("Only {left} of today's logins are left, so Baton will wait before it connects"),
            "Find and stop whatever keeps restarting with this token.",
        )));
    }
    Ok(())
}
