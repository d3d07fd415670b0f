//! What `baton doctor` checks.

use baton_bot_core::ports::adapter::Finding;
use baton_bot_wire::{rejected, unreachable};
use serde::de::IgnoredAny;
use teloxide_core::payloads::{GetUpdates, GetWebhookInfo};
use teloxide_core::types::WebhookInfo;

use crate::Options;
use crate::api::Api;
use crate::privacy::TO_HEAR_ALL;
use crate::receive::webhook_in_the_way;

const PROBE_SECONDS: u32 = 3;

pub async fn run(options: &Options, api: &Api) -> Vec<Finding> {
    let me = match api.me().await {
        Ok(me) => me,
        Err(error) => {
            return vec![
                error.bad_token().map_or_else(|| unreachable("Telegram", &error.classify()), Finding::Failure),
            ];
        }
    };
    let mut findings = vec![Finding::Fine(format!("Telegram knows the token as @{}", me.username))];
    if !me.can_join_groups {
        findings.push(Finding::Warning(rejected("The bot cannot join groups", "Send /setjoingroups to @BotFather.")));
    } else if !me.can_read_all_group_messages {
        findings.push(Finding::Warning(rejected(
            "Privacy mode is on, so where the bot is no admin it hears only `/command@bot` and replies to itself, and \
             cannot see what a group has said",
            TO_HEAR_ALL,
        )));
    }
    findings.push(match api.call::<WebhookInfo>(&GetWebhookInfo::new()).await {
        Ok(info) if options.webhook.is_none() && info.url.is_none() => polling(api).await,
        Ok(info) => delivery(options, info),
        Err(error) => unreachable("Telegram", &error.classify()),
    });
    findings
}

/// A poll with no offset confirms nothing. It ends another poller's call, whose next one then ends ours.
async fn polling(api: &Api) -> Finding {
    let probe = GetUpdates { offset: None, limit: Some(1), timeout: Some(PROBE_SECONDS), allowed_updates: None };
    match api.call::<IgnoredAny>(&probe).await {
        Ok(_) => Finding::Fine("No webhook or other poller was found in the way".into()),
        Err(error) if error.is_another_poller() => Finding::Warning(rejected(
            "Another program polls with this token",
            "Unless that is your own `baton run`, stop it, or use another bot.",
        )),
        Err(error) => unreachable("Telegram", &error.classify()),
    }
}

fn delivery(options: &Options, info: WebhookInfo) -> Finding {
    let Some(webhook) = &options.webhook else { return Finding::Failure(webhook_in_the_way()) };
    match info.last_error_message.filter(|_| info.pending_update_count > 0) {
        _ if info.url.is_none() || info.url != webhook.url.parse().ok() => Finding::Warning(rejected(
            "Telegram does not send to `webhook_url` yet",
            "`baton run` sets the webhook, in place of any other.",
        )),
        Some(why) => Finding::Failure(rejected(
            format!("Telegram cannot deliver to the webhook: {why}"),
            "Check that Baton runs, and that `webhook_url` leads to `webhook_listen`.",
        )),
        None => Finding::Fine("Telegram delivers to the webhook".into()),
    }
}
