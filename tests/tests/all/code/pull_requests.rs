use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use baton_bot_tests::Post;
use serde_json::json;

use super::gitea::Gitea;
use super::github::GitHub;
use super::{MENDED, git, project, result_of, write};
use crate::site::{OWNER, Site};

fn on_forge(gitea: &Gitea, more: &str) -> String {
    format!(
        "check = 'sh test.sh'\non_accept = 'pull_request'\ntools = ['files', 'shell']\napproval = 'never'\n\
         [profiles.default.forge]\nrepository = 'acme/shop'\ntoken = '{}'\nurl = '{}'\n{more}",
        gitea.token, gitea.url
    )
}

/// Returns the message that says so.
async fn accept(site: &Site, result: &Post) -> Post {
    let commit = &result.text.split_once("(commit ").unwrap().1[..8];
    site.chat.press(OWNER, result, "Accept");
    site.chat.expect(OWNER, &format!("Commit {commit} is in")).await
}

#[tokio::test]
#[ignore = "needs Gitea: scripts/test --all obtains it"]
async fn a_fix_becomes_a_pull_request_on_gitea_and_a_later_round_updates_it() {
    let gitea = Gitea::start().await;
    let (site, repository) = project(&on_forge(&gitea, "kind = 'gitea'")).await;
    git(&repository, &format!("push -q {} main", gitea.remote()));
    // Whoever has a shell in the workspace could have left these.
    let hook = repository.path().join(".git/hooks/pre-push");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, "#!/bin/sh\nexit 1\n").unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    git(&repository, &format!("config url.{}/elsewhere/.insteadOf {}/", gitea.url, gitea.url));
    let add_file = async |name: &str, branch: &str| {
        gitea.post(&format!("repos/acme/shop/contents/{name}"), json!({"content": "MQo=", "branch": branch})).await
    };
    add_file("upstream", "main").await.unwrap();
    let bot = site.start("run");

    let look = json!(["shell", {"command": "ls; env; git config --list"}]);
    let result = result_of(&site, "delegate fix this", vec![look, write("add.sh", MENDED)], "It adds now.").await;
    assert!(repository.path().join("upstream").exists(), "the checkout is still behind: {result:?}");
    assert!(accept(&site, &result).await.text.contains("/acme/shop/pulls/1"));
    let opened = gitea.get("repos/acme/shop/pulls/1").await;
    let body = opened["body"].as_str().unwrap();
    assert!(["fix this", "It adds now.", "Check passed: sh test.sh"].iter().all(|part| body.contains(part)), "{body}");

    let branch = opened["head"]["ref"].as_str().unwrap();
    add_file("reviewers", branch).await.unwrap();
    let result = result_of(&site, "agents steer 1 --reopen", vec![write("NOTES", "why")], "Noted why.").await;
    assert!(accept(&site, &result).await.text.contains("/acme/shop/pulls/1"));
    let open = gitea.get("repos/acme/shop/pulls?state=all").await;
    assert!(open.as_array().unwrap().len() == 1 && open[0]["body"].as_str().unwrap().contains("Noted why."), "{open}");

    // Gitea takes a moment to find that it can be merged.
    for attempt in 0.. {
        let Err(why) = gitea.post("repos/acme/shop/pulls/1/merge", json!({"Do": "merge"})).await else { break };
        assert!(attempt < 300, "{why}");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    result_of(&site, "delegate look around", vec![], "All is well.").await;
    assert_eq!(git(&repository, "ls-files"), "NOTES\nadd.sh\nreviewers\ntest.sh\nupstream");
    assert_eq!(git(&repository, "branch"), "* main");

    git(&repository, "commit -q --allow-empty -m private");
    let result = result_of(&site, "delegate more", vec![write("more", "")], "More done.").await;
    site.chat.press(OWNER, &result, "Accept");
    site.chat.expect(OWNER, "Push main first").await;

    let everything = format!("{:?}{:?}{}", site.model.asked(""), site.chat.posts(OWNER), bot.printed());
    assert!(!everything.contains(&gitea.token) && !everything.contains("[secret withheld]"));
}

/// Gitea takes the push, which is plain git.
#[tokio::test]
#[ignore = "needs Gitea and GitHub's description: scripts/test --all obtains them"]
async fn requests_to_github_agree_with_its_published_description() {
    let gitea = Gitea::start().await;
    let github = GitHub::start(&gitea.token).await;
    let (site, repository) = project(&on_forge(&gitea, &format!("api_url = '{}'", github.url))).await;
    git(&repository, &format!("push -q {} main", gitea.remote()));
    let _bot = site.start("run");

    let result = result_of(&site, "delegate fix this", vec![write("add.sh", MENDED)], "It adds now.").await;
    assert!(accept(&site, &result).await.text.contains("https://github.com/octocat/Hello-World/pull/1347"));
    let result = result_of(&site, "agents steer 1 --reopen", vec![write("NOTES", "why")], "Noted why.").await;
    accept(&site, &result).await;
    let operations = Vec::from_iter(github.requests().into_iter().map(|(operation, _)| operation));
    assert_eq!(operations, ["pulls/list", "pulls/create", "pulls/list", "pulls/update"]);
}
