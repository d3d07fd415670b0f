use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use baton_bot_tests::Post;
use serde_json::json;

use super::gitea::Gitea;
use super::github::GitHub;
use super::{MENDED, git, project, result_of, write};
use crate::programs::{SECRET, from_github};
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

#[tokio::test]
#[ignore = "needs Gitea and GitHub's description: scripts/test --all obtains them"]
async fn feedback_on_a_pull_request_goes_to_its_task_with_send_back() {
    let gitea = Gitea::start().await;
    let github = GitHub::start(&gitea.token).await;
    let owner = format!("telegram:{}", Site::new().await.chat.user_id(OWNER.user));
    let hook = format!(
        "api_url = '{}'\n[api]\nlisten = '127.0.0.1:0'\n[hooks.ci]\nkind = 'github'\nsecret = '{SECRET}'\nuser = '{owner}'\n\
         chat = '{owner}'\ngoal = 'dawdle'\nforge = {{ repository = 'a/b', token = 'none', kind = 'gitea', url = '{}' }}",
        github.url, gitea.url
    );
    let (site, repository) = project(&on_forge(&gitea, &hook)).await;
    git(&repository, &format!("push -q {} main", gitea.remote()));
    let bot = site.start("run");
    let url = format!("{}/hooks/ci", bot.expect("the API is at ").await);
    let result = result_of(&site, "delegate fix this", vec![write("add.sh", MENDED)], "It adds now.").await;
    accept(&site, &result).await;

    let branch = github.requests()[1].1["head"].clone();
    let ours = json!({"id": 1, "html_url": "https://github.com/octocat/Hello-World"});
    let run = json!({"name": "lint", "conclusion": "failure", "head_branch": branch, "head_repository": ours});
    let pull = json!({"html_url": "https://github.com/octocat/Hello-World/pull/1347"});
    for (event, payload) in [
        ("workflow_run", json!({"action": "completed", "workflow_run": run, "repository": ours})),
        (
            "pull_request_review_comment",
            json!({"action": "created", "comment": {"body": "Quote it."}, "pull_request": pull, "repository": ours}),
        ),
    ] {
        from_github(&url, event, event, payload.to_string()).send().await.unwrap().error_for_status().unwrap();
    }
    assert!(site.chat.expect(OWNER, "failure · lint").await.text.contains("About task 1"));
    site.chat.press(OWNER, &site.chat.expect(OWNER, "Quote it.").await, "Send back");
    let request = site.model.request("See to the feedback.", 0).await.to_string();
    assert!(request.contains("Quote it.") && request.contains("workflow_run.name: lint"), "{request}");
    assert_eq!(site.model.asked("dawdle").len(), 0);
}
