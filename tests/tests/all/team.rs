//! A team's day, through the real binary.

use baton_bot_tests::discord::{self, GUILD};
use baton_bot_tests::{Discord, Place, Platform, Post, Slack, eventually};
use serde_json::{Value, json};

use crate::model::script;
use crate::site::{OWNER, Site};

const SECOND: Place = Place::group(1, 2);
const THIRD: Place = Place::group(1, 3);

async fn home_with(slack: &Slack, words: &str) -> Post {
    let is_it = |post: &Post| post.chat == "home of U3" && post.text.contains(words);
    eventually(|| slack.board().posts().into_iter().find(is_it), || format!("{:#?}", slack.board().posts())).await
}

#[tokio::test]
async fn a_fix_passes_between_members_of_a_user_group_and_costs_one_approval() {
    let slack = Slack::start(None).await;
    let site = Site::on(slack.clone()).await;
    site.configure("trusted_roles = ['S1']\n[slack.chats.C1]\nteam = 'shop'\nprofile = 'shop'\n[profiles.shop]\ntools = ['shell']\n");
    let _bot = site.start("run");
    let run = |command: &str| json!(["shell", {"command": command}]);
    let steps = json!([run("echo look"), run("echo mend"), run("echo test"), "The word is mended."]);
    slack.command(SECOND, &format!("delegate fix {}", script(steps)));
    site.chat.expect(SECOND, "echo look").await;

    slack.write(SECOND, json!({ "text": "!agents give 1 <@U3> I am off" }));
    assert_eq!(site.chat.expect(THIRD, "offers you a task. “I am off”").await.pings, ["U3"]);
    slack.event(json!({ "type": "app_home_opened", "tab": "home", "user": "U3", "channel": "D3" }));
    let home = home_with(&slack, "offered to User3").await;
    slack.press_at_home(3, &home, &home.buttons[0].0);
    let home = home_with(&slack, "echo look\n").await;
    slack.press_at_home(3, &home, "Allow for this task");
    site.chat.expect(THIRD, "Approved for the rest of its task by User3").await;
    site.chat.expect(THIRD, "\nThe word is mended.").await;
    assert!(site.chat.posts(THIRD).iter().all(|post| !post.text.contains("/approve 3")));

    slack.command(OWNER, "agents all");
    site.chat.expect(OWNER, "User3 · #team · done").await;
    let posted = Value::from(slack.board().calls("chat.postMessage")).to_string();
    assert!(posted.contains("https://team.slack.com/archives/C1"), "{posted}");
    let tasks: Value =
        serde_json::from_str(&site.baton("agents --json --team shop --owner slack:U3", 0).await).unwrap();
    assert_eq!(
        ["requester", "owner", "result"].map(|key| &tasks[0][key]),
        ["slack:U2", "slack:U3", "The word is mended."]
    );
    assert!(site.baton("agents --state running", 0).await.starts_with("No children"));
    assert_eq!(slack.board().violations(), [""; 0]);
}

#[tokio::test]
async fn a_discord_role_lets_in_until_its_member_is_revoked() {
    let server = Discord::start(None).await;
    let site = Site::on(server.clone()).await;
    site.configure("allow_roles = ['5']\n");
    let _bot = site.start("run");
    server.board().ready().await;
    server.say(Place::direct(3), "hello");
    site.chat.expect(Place::direct(3), "I only talk to people I know").await;
    server.say(Place::direct(2), "hello");
    site.chat.expect(Place::direct(2), "heard: hello").await;

    server.command(SECOND, "delegate dawdle");
    site.chat.expect(SECOND, "dawdle").await;
    server.command(SECOND, &format!("agents give 1 <@{}>", server.user_id(3)));
    site.chat.expect(SECOND, "is not let in").await;
    let content = format!("!agents give 1 <@{}> yours", server.user_id(1));
    server.write(SECOND, json!({ "content": content, "mentions": [discord::user(1)] }));
    assert_eq!(site.chat.expect(SECOND, "offers you a task. “yours”").await.pings, [server.user_id(1)]);

    let revoked = site.baton(&format!("users revoke {}", server.user_id(2)), 0).await;
    assert!(revoked.contains("1 to offer to the admins"), "{revoked}");
    server.say(Place::direct(2), "and now?");
    site.chat.expect(Place::direct(2), "I only talk to people I know").await;
}

#[tokio::test]
async fn the_doctor_says_what_a_servers_id_in_allow_chats_meant() {
    let site = Site::on(Discord::start(None).await).await;
    site.configure(&format!("allow_chats = ['{GUILD}']\n"));
    let report = site.baton("doctor", 1).await;
    assert!(report.contains("is the server Team") && report.contains("move it to `allow_roles`"), "{report}");
}
