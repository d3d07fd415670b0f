//! Children that do real work, through the real binary.

use std::fs;

use baton_bot_tests::eventually;
use serde_json::{Value, json};

use crate::code::{BROKEN, git, project};
use crate::model::script;
use crate::site::{OWNER, Site};

#[tokio::test]
async fn a_child_mends_a_failing_test_in_its_own_worktree() {
    let (site, repository) = project("tools = ['files', 'shell']").await;
    let _bot = site.start("run");

    let test = json!(["shell", {"command": "sh test.sh"}]);
    let mend = json!(["write_file", {"path": "add.sh", "content": "echo $(($1 + $2))\n"}]);
    site.chat.command(OWNER, &format!("delegate mend {}", script(json!([test, mend, test, "It passes now."]))));
    for number in 1..=2 {
        let request = site.chat.expect(OWNER, &format!("/approve {number}")).await;
        assert!(request.text.contains("Child 1") && request.text.contains("sh test.sh"), "{request:?}");
        site.chat.press(OWNER, &request, "Approve");
    }
    let result = site.chat.expect(OWNER, "It passes now.").await;

    let seen = site.model.request("sum is 5", 0).await.to_string();
    assert!(seen.contains("sum is -1"), "it failed first: {seen}");
    let branch = git(repository.path(), "branch --list --format=%(refname:short) baton/*");
    assert!(result.text.contains(&format!("Branch {}: 1 file changed", branch.trim())), "{result:?}");
    assert_eq!(fs::read_to_string(repository.path().join("add.sh")).unwrap(), BROKEN);
}

#[tokio::test]
async fn a_batch_has_a_manifest_and_logs_that_are_written_as_it_runs() {
    let site = Site::new().await;
    let _bot = site.start("run");
    let steps = json!([["write_file", {"path": "note.txt", "content": "noted"}], {"held": "All \u{1b}[2J noted."}]);
    site.chat.command(OWNER, &format!("delegate note {}", script(steps)));
    let live = site.home.path().join("data/delegation/live");
    let manifest = || {
        let batch = fs::read_dir(&live).ok()?.next()?.ok()?.path();
        Some((serde_json::from_slice::<Value>(&fs::read(batch.join("manifest.json")).ok()?).ok()?, batch))
    };
    let (running, batch) = eventually(manifest, || "no manifest".into()).await;
    assert_eq!(running["children"][0]["state"], "running");
    let log = || fs::read_to_string(batch.join(running["children"][0]["log"].as_str().unwrap())).unwrap_or_default();
    eventually(|| (log().contains("→ write_file") && log().contains("← ")).then_some(()), log).await;

    site.model.release();
    eventually(|| log().contains("[done]").then_some(()), log).await;
    assert!(log().contains("noted.") && !log().contains('\u{1b}'), "{}", log());
    eventually(|| manifest().filter(|(ended, _)| ended["children"][0]["state"] == "done"), || "it is not done".into())
        .await;
}
