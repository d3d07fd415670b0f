//! What `baton doctor` checks. It opens no socket: that would take events from a running bot.

use baton_bot_core::ports::adapter::{Finding, Rejected};
use baton_bot_wire::{rejected, unreachable};

use crate::api::{Error, bad_app_token, bad_bot_token};
use crate::manifest::SCOPES;
use crate::{Delivery, Slack};

pub async fn run(slack: &Slack) -> Vec<Finding> {
    let mut findings = match slack.api.me().await {
        Ok(me) if me.bot_id.is_none() => vec![Finding::Failure(bad_bot_token("it is a person's, or the app's"))],
        Ok(me) => {
            let fine = Finding::Fine(format!("Slack knows the bot token as {} in {}", me.user, me.team));
            [fine].into_iter().chain(scopes(slack.api.scopes().await)).collect()
        }
        Err(error) => vec![failure(&error, bad_bot_token)],
    };
    if let Delivery::Socket { app_token } = &slack.options.delivery {
        findings.push(match slack.api.socket_url(app_token).await {
            Ok(_) => Finding::Fine("Slack takes the app token for Socket Mode".into()),
            Err(error) => failure(&error, bad_app_token),
        });
    }
    findings
}

fn failure(error: &Error, rejection: fn(&str) -> Rejected) -> Finding {
    match error {
        Error::Said(code) => Finding::Failure(rejection(code)),
        other => unreachable("Slack", &other.classify()),
    }
}

fn scopes(granted: Option<String>) -> Vec<Finding> {
    let Some(granted) = granted else {
        let fix = "Compare the app's OAuth & Permissions page with deploy/slack-manifest.json.";
        return vec![Finding::Warning(rejected("Slack did not name the token's scopes", fix))];
    };
    let lacking = SCOPES.iter().filter(|(scope, _)| !granted.split(',').any(|has| has.trim() == *scope));
    let finding = |(scope, needed_for): &(&str, &str)| {
        let problem = format!("The Slack app lacks the scope `{scope}`, which is needed for {needed_for}");
        let advice = rejected(problem, "Add it under OAuth & Permissions, then reinstall the app.");
        if *scope == "chat:write" { Finding::Failure(advice) } else { Finding::Warning(advice) }
    };
    lacking.map(finding).collect()
}
