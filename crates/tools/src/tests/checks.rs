use baton_bot_core::check::{Check, CheckRun, CheckedWork};

use super::git::{enter_worktree, repository};
use super::*;

pub fn checks(commands: &[&str]) -> Vec<Check> {
    commands.iter().map(|command| Check { command: command.to_string(), profile: ProfileName::initial() }).collect()
}

async fn check(b: &Bench, commands: &[&str]) -> Vec<CheckRun> {
    let work = CheckedWork { checks: checks(commands), message: "The goal".into(), even_unchanged: false };
    b.tools.run_checks(&b.workspace, &work).await.unwrap()
}

#[tokio::test]
async fn a_check_sees_exactly_the_commit_and_failed_attempts_leave_no_history() {
    let mut b = repository().await;
    b.person("echo ignored > .gitignore; git add .; git commit -qm Ignore; echo mine > loose");
    enter_worktree(&mut b).await;
    assert_eq!(check(&b, &["false"]).await, []);

    b.sh("echo 'echo 4' > add.sh; touch ignored; echo K=1 > .env").await;
    let failed = check(&b, &["seq 9000; ls -A | xargs; sh test.sh", "true"]).await;
    assert_eq!((failed.len(), failed[0].exit_code), (1, Some(1)));
    assert!(failed[0].output.ends_with("\n9000\n.git .gitignore add.sh test.sh"), "{}", failed[0].output);

    b.sh("echo 'echo 5' > add.sh").await;
    let passed = check(&b, &["sh test.sh && touch built", "sleep 1"]).await;
    assert!(passed.len() == 2 && passed.iter().all(CheckRun::has_passed), "{passed:?}");
    let change = b.close().await.change.unwrap();
    assert_eq!((Some(change.commit), change.files), (passed[0].commit.clone(), vec!["add.sh".to_owned()]));
    assert_eq!(b.person("git log --format=%s main..baton/c1"), "The goal");
    until("the checkouts to go", async || b.path("data/spaces/chat_1/scratch").read_dir().unwrap().count() == 0).await;
}

#[tokio::test]
async fn with_no_worktree_a_check_runs_in_the_workspace_until_its_time_is_up() {
    let b = Bench::with(|_, profile| profile.check_timeout = std::time::Duration::from_secs(1));
    let runs = check(&b, &["sleep 600"]).await;
    assert_eq!((runs[0].exit_code, &runs[0].commit), (None, &None));
    assert!(runs[0].output.contains("check_timeout_seconds"));

    let b = Bench::new();
    b.put("work/here", "");
    assert!(check(&b, &["test -e here"]).await[0].has_passed());
}
