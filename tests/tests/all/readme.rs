//! Does what the README says.

use std::path::Path;
use std::process::Command;

use baton_bot_tests::{Platform, Slack, eventually};

use crate::site::{OWNER, Site};

const README: &str = include_str!("../../../README.md");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn code_spans() -> impl Iterator<Item = &'static str> {
    README.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2))
}

#[test]
fn cargo_run_and_cargo_install_find_baton_and_nothing_else() {
    assert!(README.contains("\ncargo run  ") && README.contains("--path crates/baton\n"));
    let output =
        Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]).current_dir(ROOT).output();
    let metadata: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let targets =
        metadata["packages"].as_array().unwrap().iter().flat_map(|package| package["targets"].as_array().unwrap());
    let binaries: Vec<_> = targets.filter(|target| target["kind"][0] == "bin").map(|target| &target["name"]).collect();
    assert_eq!(binaries, ["baton"]);
    assert!(metadata["workspace_default_members"][0].as_str().unwrap().contains("crates/baton#"));
}

#[test]
fn its_links_lead_somewhere() {
    let links = README.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
    let broken: Vec<_> =
        links.filter(|link| !link.starts_with("http") && !Path::new(ROOT).join(link).exists()).collect();
    assert_eq!(broken, [""; 0]);
}

#[tokio::test]
async fn its_commands_are_understood() {
    let site = Site::new().await;
    for subcommand in code_spans().filter_map(|span| span.strip_prefix("baton ")) {
        site.baton(&format!("{subcommand} --help"), 0).await;
    }
    site.configure(&Slack::start(None).await.config());
    let _bot = site.start("run");
    let commands: Vec<_> = code_spans().filter_map(|span| span.strip_prefix('/')).collect();
    assert!(commands.len() > 5);
    for command in commands {
        let before = site.chat.posts(OWNER).len();
        site.chat.command(OWNER, &command.replace("NAME", "main"));
        eventually(|| site.chat.posts(OWNER).into_iter().nth(before), || format!("/{command} got no answer")).await;
    }
    for answer in ["compare these three vendors", "Handing over to main", "Wrote HANDOFF.md", "/resume "] {
        site.chat.expect(OWNER, answer).await;
    }
    let misread = |text: &str| ["There is no", "did not understand"].iter().any(|words| text.contains(words));
    assert_eq!(
        site.chat.posts(OWNER).into_iter().find(|post| misread(&post.text) && !post.text.contains("nothing to stop")),
        None
    );
}
