use baton_bot_tests::{Discord, Slack};
use serde_json::json;

use super::TEAM;
use crate::model::script;
use crate::site::Site;

fn order(answer: &str) -> String {
    format!("!delegate look {}", script(json!([answer])))
}

async fn only_the_listed_one_is_answered(site: &Site, listed: &str, mention: impl Fn(&str, String)) {
    site.configure(&format!("allow_bots = ['{listed}']\nallow_chats = ['{}']", site.chat.address(TEAM).0));
    let _bot = site.start("run");
    site.chat.board().ready().await;
    mention(&format!("{listed}9"), "!delegate look".into());
    mention(listed, order("For the pager."));
    assert_eq!(site.chat.expect(TEAM, "For the pager.").await.pings, [""; 0]);
    assert_eq!(site.model.asked("Your goal: look").len(), 1);
}

#[tokio::test]
async fn a_listed_slack_app_starts_work_by_a_mention() {
    let slack = Slack::start(None).await;
    let mention = |app: &str, text: String| {
        let text = format!("<@{}> {text}", baton_bot_tests::slack::BOT);
        slack.write(
            TEAM,
            json!({"user": null, "bot_id": app, "subtype": "bot_message", "username": "Pager", "text": text}),
        );
    };
    only_the_listed_one_is_answered(&Site::on(slack.clone()).await, "B2", mention).await;
}

#[tokio::test]
async fn a_listed_discord_bot_starts_work_by_a_mention() {
    let discord = Discord::start(None).await;
    let mention = |bot: &str, text: String| {
        let content = format!("<@{}> {text}", baton_bot_tests::discord::BOT);
        discord.write(TEAM, json!({"content": content, "author": {"id": bot, "username": "Pager", "bot": true}}));
    };
    only_the_listed_one_is_answered(&Site::on(discord.clone()).await, "77", mention).await;
}
