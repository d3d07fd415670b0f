//! One bug goes from hand to hand through the real binary.

use std::fs;
use std::process::Stdio;

use baton_bot_tests::program;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::model::script;
use crate::site::{OWNER, Process, Site};

const ORDER: &str = "NEVER deploy on Friday";
const ERROR: &str = "expected 200, got 302";
const NOTE: &str = "the cookie lacks SameSite";

/// A terminal on a project, linked to the owner's phone.
async fn linked_terminal(site: &Site, project: &tempfile::TempDir) -> Process {
    let mut command = site.command(&program::baton(), &format!("chat --workspace {}", project.path().display()));
    command.stdin(Stdio::piped());
    let mut terminal = site.spawn(command);
    terminal.type_line("/link").await;
    let code = terminal.expect("`/link ").await;
    site.chat.command(OWNER, &format!("link {}", code.trim_end_matches('`')));
    site.chat.expect(OWNER, "Linked").await;
    terminal.expect("Linked").await;
    // One process made the link, and the other's view of the access list may be a second old.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    terminal
}

fn assert_has(request: &Value, words: &[&str]) {
    let request = request.to_string();
    words.iter().for_each(|words| assert!(request.contains(words), "no {words:?} in {request}"));
}

#[tokio::test]
async fn a_bug_goes_from_the_terminal_to_a_phone_a_strong_model_and_a_second_agent() {
    let (site, project) = (Site::new().await, tempfile::tempdir().unwrap());
    fs::write(project.path().join("test.sh"), "echo 'expected 200,' got 302; exit 1").unwrap();
    let (phone, model) = (&*site.chat, &site.model);
    let models =
        ["deep", "other"].map(|name| format!("[models.{name}]\nbase_url = '{}'\nmodel = '{name}-id'\n", model.url));
    let profiles = "[profiles.default]\nmodel = 'main'\ntools = ['files', 'shell']\napproval = 'never'\n\
                    [profiles.dev2]\nmodel = 'other'\n";
    site.configure(&format!("{}{profiles}", models.concat()));
    let mut bot = site.start("run");
    bot.expect("serving").await;
    let mut terminal = linked_terminal(&site, &project).await;
    let steps = json!([
        ["notebook", {"action": "order", "text": ORDER}],
        ["shell", {"command": "sh test.sh"}],
        ["write_file", {"path": "bug.md", "content": NOTE}],
        "Noted."
    ]);
    terminal.type_line(&format!("Fix the login. {ORDER} {}", script(steps))).await;
    terminal.expect("Noted.").await;
    terminal.signal(Signal::INT);
    terminal.ended().await;

    phone.command(OWNER, "resume");
    let list = phone.expect(OWNER, "Fix the login").await.text;
    phone.command(OWNER, &format!("resume {}", list.split_once("/resume ").unwrap().1.get(..10).unwrap()));
    phone.expect(OWNER, "goes on here").await;

    phone.command(OWNER, "handoff deep");
    assert_has(&model.request("deep-id", 0).await, &[ORDER, ERROR, "bug.md"]);
    phone.expect(OWNER, "heard:").await;
    phone.say(OWNER, &script(json!([["read_file", {"path": "bug.md"}], "Read by the strong one."])));
    phone.expect(OWNER, "Read by the strong one.").await;
    assert_has(model.asked("deep-id").pop().unwrap()["messages"].as_array().unwrap().last().unwrap(), &[NOTE]);

    bot.signal(Signal::KILL);
    bot.ended().await;
    phone.board().disconnect();
    let _bot = site.start("run");
    phone.board().ready().await;
    phone.command(OWNER, "handoff back");
    phone.expect(OWNER, "Back with").await;
    phone.say(OWNER, "who is there?");
    let request = model.request("who is there?", 0).await;
    assert_eq!(request["model"], "m");
    assert_has(&request, &[ORDER, ERROR, "Read by the strong one."]);

    phone.command(OWNER, "handoff mend the login target=dev2");
    assert_has(&model.request("Your goal: mend the login", 0).await, &[ORDER, ERROR, "bug.md", "other-id"]);
    phone.expect(OWNER, "✅ 1").await;
    let steps = json!([["read_file", {"path": "bug.md"}], "Mended by the second one."]);
    phone.command(OWNER, &format!("agents steer 1 --reopen {}", script(steps)));
    phone.expect(OWNER, "Mended by the second one.").await;
    assert_has(model.asked("other-id").pop().unwrap()["messages"].as_array().unwrap().last().unwrap(), &[NOTE]);
    phone.say(OWNER, "is it mended?");
    assert_has(&model.request("is it mended?", 0).await, &[ORDER, ERROR, "Mended by the second one."]);
}

#[tokio::test]
async fn a_child_outlives_its_killed_terminal_in_the_same_project_and_reports_to_the_phone() {
    let (site, project) = (Site::new().await, tempfile::tempdir().unwrap());
    site.configure("[store]\nlease_seconds = 2\n");
    let bot = site.start("run");
    bot.expect("serving").await;
    let mut terminal = linked_terminal(&site, &project).await;
    let steps = json!([{"held": ["write_file", {"path": "report.md", "content": NOTE}]}, "See report.md."]);
    terminal.type_line(&format!("/delegate {}", script(steps))).await;
    site.model.request("Your goal", 0).await;
    terminal.signal(Signal::KILL);
    site.chat.expect(OWNER, "now reports here").await;
    site.model.release();
    site.chat.expect(OWNER, "See report.md.").await;
    assert_eq!(fs::read_to_string(project.path().join("report.md")).unwrap(), NOTE);
}

#[tokio::test]
async fn a_route_to_a_raw_model_id_adds_a_model_and_leaves_the_default() {
    let site = Site::new().await;
    site.baton("delegation config add quick --description Short --model vendor/tiny-7b", 0).await;
    assert!(fs::read_to_string(site.home.path().join("baton.toml")).unwrap().contains("[models.quick]"));
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate route=quick count sheep");
    assert_eq!(site.model.request("Your goal: count sheep", 0).await["model"], "vendor/tiny-7b");
    site.chat.say(OWNER, "who is there?");
    assert_eq!(site.model.request("who is there?", 0).await["model"], "m");
}
