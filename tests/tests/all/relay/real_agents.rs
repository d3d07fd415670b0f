//! With the real Claude Code and Codex, which `scripts/test --all` obtains.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use baton_bot_tests::Post;
use serde_json::json;
use tokio::process::Command;

use super::Laptop;
use super::vendors::{Step, Vendors};
use crate::code::{git, project};
use crate::model::script;
use crate::site::{OWNER, Site};

/// They are large programs, and slow to start on a busy machine.
const PATIENCE: Duration = Duration::from_secs(240);

async fn run(vendors: &Vendors, laptop: &Laptop, folder: &Path, words: &str, prompt: &str) {
    let (program, arguments) = words.split_once(' ').unwrap();
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).arg(prompt).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(vendors.environment(laptop.home.path()));
    let output = tokio::time::timeout(PATIENCE, command.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{words}: {output:?}");
}

/// The first that holds any of these.
async fn first_post(site: &Site, parts: &[&str]) -> Post {
    let found = async {
        loop {
            match site.chat.posts(OWNER).into_iter().find(|post| parts.iter().any(|part| post.text.contains(part))) {
                Some(post) => return post,
                None => tokio::time::sleep(Duration::from_millis(200)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, found).await.unwrap_or_else(|_| panic!("{:?}", site.chat.posts(OWNER)))
}

fn env_table(vendors: &Vendors, home: &Path) -> String {
    let variables = vendors.environment(home).into_iter().map(|(name, value)| format!("{name} = '{value}'"));
    format!("env = {{ {} }}", Vec::from_iter(variables).join(", "))
}

/// `begin` and `resume` are commands, to which a prompt is added.
async fn there_and_back(begin: &str, to: &str, resume: &str) {
    let (site, repository) = project("").await;
    let _bot = site.start("run");
    let laptop = Laptop::beside(repository.path());
    let steps = [Step::Write("edit.txt", "EDIT-33"), Step::Say("The cause is FINDING-22."), Step::Say("RESUMED-55")];
    let vendors = Vendors::start(steps).await;
    run(&vendors, &laptop, &laptop.clone, begin, "Find the cause. ORDER-11: never touch billing.").await;

    laptop.push_and_resume(&site).await;
    let resumed = site.model.request("FINDING-22", 0).await.to_string();
    assert!(resumed.contains("ORDER-11") && resumed.contains("+EDIT-33"), "{resumed}");
    site.chat.expect(OWNER, "heard: [HANDOFF]").await;
    let write = json!(["write_file", {"path": "chat.txt", "content": "EDIT-44"}]);
    site.chat.command(OWNER, &format!("delegate go on {}", script(json!([write, "Half done."]))));
    site.chat.expect(OWNER, "Half done.").await;

    let (folder, id) = laptop.pull(&site, &format!("1 --to {to}")).await;
    assert_eq!(fs::read_to_string(folder.join("edit.txt")).unwrap(), "EDIT-33\n");
    run(&vendors, &laptop, &folder, &format!("{resume} {id}"), "Go on.").await;
    let request = vendors.last_request();
    for planted in ["ORDER-11", "FINDING-22", "EDIT-44", "Half done."] {
        assert!(request.contains(planted), "{to} was not told of {planted}");
    }
    laptop.baton(&site, &folder, "ana", "push", 0).await;
    site.model.request("RESUMED-55", 0).await;
}

#[tokio::test]
#[ignore = "needs Claude Code and Codex: scripts/test --all runs it"]
async fn a_claude_code_session_goes_on_in_the_chat_and_then_in_codex() {
    there_and_back("claude --permission-mode acceptEdits -p", "codex", "codex exec resume").await;
}

#[tokio::test]
#[ignore = "needs Claude Code and Codex: scripts/test --all runs it"]
async fn a_codex_session_goes_on_in_the_chat_and_then_in_claude_code() {
    there_and_back("codex exec", "claude-code", "claude -p --resume").await;
}

#[tokio::test]
#[ignore = "needs Claude Code and Codex: scripts/test --all runs it"]
async fn claude_code_meets_its_limit_after_one_edit_and_codex_finishes() {
    let steps = [
        Step::Write("first.txt", "BY-CLAUDE"),
        Step::UsageLimit,
        Step::Write("second.txt", "BY-CODEX"),
        Step::Say("Finished."),
    ];
    let (vendors, home) = (Vendors::start(steps).await, tempfile::tempdir().unwrap());
    let shared = format!("approval = 'never'\n{}", env_table(&vendors, home.path()));
    let (site, repository) = project(&format!(
        "[profiles.claude]\ncommand = ['claude-agent-acp']\nfallback = ['codex']\n{shared}\n\
         [profiles.codex]\ncommand = ['codex-acp']\nmode = 'agent-full-access'\n{shared}\n\
         [delegation.profile_routes.code]\ndescription = 'Code'\nprofile = 'claude'"
    ))
    .await;
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate route=code write both files, ORDER-11");
    let result = first_post(&site, &["Finished.", "❌", "Branch"]).await;
    for part in ["✅", "Finished.", "First claude, then codex", "Changed until then: first.txt"] {
        assert!(result.text.contains(part), "no {part} in {:?}", site.chat.posts(OWNER));
    }
    assert!(vendors.last_request().contains("ORDER-11") && vendors.last_request().contains("first.txt"));
    site.chat.press(OWNER, &result, "Accept");
    site.chat.expect(OWNER, "is merged into main").await;
    assert_eq!(git(&repository, "grep -h BY-"), "BY-CLAUDE\nBY-CODEX");
}

/// Its profile asks for approvals, and neither call needs one.
async fn recalls_and_asks(program: &str) {
    let steps = [
        Step::Call("recall", r#"{"query": "vault"}"#),
        Step::Call("ask_person", r#"{"question": "Which branch?"}"#),
        Step::Say("Finished."),
        Step::Say("Finished."),
    ];
    let (vendors, home) = (Vendors::start(steps).await, tempfile::tempdir().unwrap());
    let (site, _repository) = project(&format!(
        "[profiles.outside]\ncommand = ['{program}']\n{}\n\
         [delegation.profile_routes.code]\ndescription = 'Code'\nprofile = 'outside'",
        env_table(&vendors, home.path())
    ))
    .await;
    let _bot = site.start("run");
    site.chat.say(OWNER, "The vault opens with FACT-77.");
    site.chat.expect(OWNER, "heard: The vault").await;
    site.chat.command(OWNER, "new");
    site.chat.command(OWNER, "delegate route=code open it");
    let question = first_post(&site, &["❓", "🔐", "✅", "❌"]).await;
    assert!(question.text.contains("❓ Which branch?"), "{question:?} after {}", vendors.last_request());
    assert!(vendors.last_request().contains("FACT-77"), "{}", vendors.last_request());
    site.chat.command(OWNER, "agents steer 1 ANSWER-88");
    assert!(first_post(&site, &["🔐", "✅", "❌"]).await.text.contains("Finished."));
    assert!(vendors.last_request().contains("ANSWER-88"));
}

#[tokio::test]
#[ignore = "needs Claude Code: scripts/test --all runs it"]
async fn claude_code_recalls_and_asks_the_person() {
    recalls_and_asks("claude-agent-acp").await;
}

#[tokio::test]
#[ignore = "needs Codex: scripts/test --all runs it"]
async fn codex_recalls_and_asks_the_person() {
    recalls_and_asks("codex-acp").await;
}
