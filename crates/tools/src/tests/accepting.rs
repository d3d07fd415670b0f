use std::time::Duration;

use baton_bot_core::change::Change;
use baton_bot_core::check::CheckedWork;
use baton_bot_core::review::{Fate, Landing, Obstacle, Settled};

use super::checks::checks;
use super::git::repository;
use super::*;

const STATE: &str = "git for-each-ref; git status --porcelain --ignored; git diff HEAD";

async fn change(b: &mut Bench, name: &str, command: &str) -> Change {
    b.open(name, &Origin::default()).await;
    b.sh(command).await;
    b.close().await.change.unwrap()
}

async fn accept(b: &Bench, change: &Change, check: &str) -> Result<Settled, Obstacle> {
    let landing = Landing::Merge { message: "Merge it".into(), checks: Some(checks(&[check])) };
    b.tools.accept(&b.workspace, change, &landing).await
}

async fn refusal(b: &Bench, change: &Change, check: &str) -> Obstacle {
    let before = b.person(STATE);
    let obstacle = accept(b, change, check).await.unwrap_err();
    assert_eq!(b.person(STATE), before);
    obstacle
}

fn worktrees(b: &Bench) -> usize {
    b.path("data/spaces/chat_1/worktrees").read_dir().unwrap().count()
}

#[tokio::test]
async fn the_commit_that_was_shown_is_merged_once_beside_a_persons_edits_and_is_cleared_away() {
    let mut b = repository().await;
    let owner = b.person("if [ $(id -u) = 0 ]; then chown -R 4242:4242 .; fi; ls -nd . | awk '{print $3}'");
    let change = change(&mut b, "c1", "mkdir new; echo 1 > new/one").await;
    b.put("work/test.sh", "mine");
    for _ in 0..2 {
        assert_eq!(accept(&b, &change, "false").await, Ok(Fate::Merged { into: "main".into() }.into()));
    }
    assert_eq!(b.person(&format!("find . ! -user {owner}")), "");
    assert_eq!(b.person("git rev-parse HEAD"), change.commit.as_str());
    assert_eq!(b.person("cat new/one; git branch; git status --short"), "1\n* main\n M test.sh");
    assert_eq!(worktrees(&b), 0);
}

#[tokio::test]
async fn where_the_branch_has_moved_the_merge_is_checked_first() {
    let mut b = repository().await;
    let change = change(&mut b, "c1", "echo 1 > one").await;
    b.person("echo 2 > two; git add two; git commit -qm Two; git checkout -qb other");
    b.person("git branch -f baton/c1 $(git commit-tree -p baton/c1 -m Later baton/c1^{tree})");
    let Obstacle::CheckFailed(run) = refusal(&b, &change, "cat one two; false").await else { panic!() };
    assert_eq!(run.output, "1\n2");
    let unapproved = Landing::Merge { message: "Merge it".into(), checks: None };
    assert_eq!(b.tools.accept(&b.workspace, &change, &unapproved).await, Err(Obstacle::CheckNotAllowed));

    let settled = accept(&b, &change, "cat one two").await.unwrap();
    assert_eq!(b.person("git rev-parse main"), settled.checks[0].commit.as_ref().unwrap().as_str());
    assert_eq!(b.person("git log --format=%s main..baton/c1; git status --short; test ! -e one"), "Later");
}

#[tokio::test]
async fn a_conflict_a_filter_or_a_persons_work_in_the_way_changes_nothing() {
    let mut b = repository().await;
    let change = change(&mut b, "c1", "echo child > add.sh; echo clear > a.vault").await;
    let only = |name: &str| vec![name.to_owned()];
    b.person("git config merge.autoStash true; echo mine > add.sh");
    assert_eq!(refusal(&b, &change, "true").await, Obstacle::Uncommitted(only("add.sh")));
    b.person("git commit -qam Mine");
    assert_eq!(refusal(&b, &change, "true").await, Obstacle::Conflicts(only("add.sh")));
    b.person("git reset -q --hard HEAD~; echo a.vault >> .git/info/exclude; echo mine > a.vault");
    assert_eq!(refusal(&b, &change, "true").await, Obstacle::Uncommitted(only("a.vault")));
    b.person("rm a.vault; echo '*.vault filter=git-crypt' > .gitattributes; git add .; git commit -qm Crypt");
    assert_eq!(refusal(&b, &change, "true").await, Obstacle::Filtered(only("a.vault")));
}

#[tokio::test]
async fn what_was_not_committed_stays_until_it_is_discarded_and_so_does_work_that_nobody_accepted() {
    let mut b = repository().await;
    change(&mut b, "c1", "echo 1 > by-hand").await;
    b.person("git merge -q baton/c1");
    let waiting = change(&mut b, "c2", "echo 2 > waiting").await;
    let accepted = change(&mut b, "c3", "echo 3 > three; echo K=1 > .env").await;
    assert_eq!(accept(&b, &accepted, "true").await.unwrap().kept, [".env"]);
    assert_eq!((b.person("git branch"), worktrees(&b)), ("  baton/c2\n* main".into(), 4));

    b.tools.discard(&b.workspace, Some(&accepted.commit)).await.unwrap();
    b.workspace.worktree = Some("c2".into());
    assert!(b.tools.discard(&b.workspace, Some(&accepted.commit)).await.is_err());
    b.tools.discard(&b.workspace, Some(&waiting.commit)).await.unwrap();
    assert_eq!((b.person("git branch"), worktrees(&b)), ("* main".into(), 0));
}

/// Cuts the call off later each time, as crashes would, until it succeeds. One may meet the last one's git at work.
async fn despite_crashes<T, E: std::fmt::Debug>(call: impl AsyncFn() -> Result<T, E>) -> T {
    let mut patience = Duration::from_millis(20);
    loop {
        match tokio::time::timeout(patience, call()).await {
            Ok(Ok(done)) => return done,
            failure => assert!(patience.as_secs() < 300, "{:?}", failure.map(Result::err)),
        }
        patience = patience * 5 / 4;
    }
}

#[tokio::test]
async fn crashes_at_any_point_leave_one_commit_and_one_merge_and_lose_no_file() {
    let mut b = repository().await;
    b.workspace.worktree = Some("c1".into());
    despite_crashes(async || b.tools.open_worktree(&b.workspace, &Origin::default()).await).await;
    b.sh("echo 1 > one; echo 2 > add.sh; rm test.sh").await;
    let work = CheckedWork { checks: checks(&["cat one"]), message: "The goal".into(), even_unchanged: false };
    let runs = despite_crashes(async || b.tools.run_checks(&b.workspace, &work).await).await;
    let committed = despite_crashes(async || b.tools.close_worktree(&b.workspace, "The goal").await).await;
    let change = committed.change.unwrap();
    assert_eq!(runs[0].commit.as_ref(), Some(&change.commit));

    b.person("git commit -q --allow-empty -m Meanwhile");
    despite_crashes(async || accept(&b, &change, "cat one").await).await;
    assert_eq!(b.person("git log --format=%s | sort"), "Add numbers\nMeanwhile\nMerge it\nThe goal");
    assert_eq!(b.person("ls; cat one add.sh; git status --short; git branch"), "add.sh\none\n1\n2\n* main");
    assert_eq!(worktrees(&b), 0);
}
