use baton_bot_core::ports::workspaces::Changes;

use super::*;

async fn repository() -> Bench {
    let b = Bench::new();
    b.put("work/add.sh", "echo $(($1 - $2))\n");
    b.put("work/test.sh", "test \"$(sh add.sh 2 3)\" = 5\n");
    b.sh("git init -q -b main && git add . && git commit -qm 'Add numbers'").await;
    b
}

async fn enter_worktree(b: &mut Bench) {
    b.workspace.worktree = Some("c1".into());
    for _repeat in 0..2 {
        assert_eq!(b.tools.open_worktree(&b.workspace).await, Ok(true));
    }
}

#[tokio::test]
async fn facts_and_diffs_describe_the_repository() {
    let b = repository().await;
    assert_eq!(b.ok("git_diff", json!({})).await, "No changes");
    b.put("work/add.sh", "changed\n");
    b.put("work/new.txt", "");
    let facts = b.tools.git_facts(&b.workspace).await.unwrap();
    assert_eq!((&*facts.branch, facts.status), ("main", vec![" M add.sh".to_owned(), "?? new.txt".to_owned()]));
    assert!(facts.commits[0].ends_with(" Add numbers"));
    let diff = b.ok("git_diff", json!({ "base": "main" })).await;
    assert!(diff.contains("+changed") && diff.ends_with("New files:\nnew.txt"), "{diff}");
    b.fails("git_diff", json!({ "base": "--output=written" }), "no commit").await;
    b.fails("git_diff", json!({ "path": "../baton.toml" }), "outside").await;
}

#[tokio::test]
async fn a_folder_that_is_no_repository_has_no_facts_and_no_worktree() {
    let mut b = Bench::new();
    assert_eq!(b.tools.git_facts(&b.workspace).await, None);
    b.workspace.worktree = Some("c1".into());
    assert_eq!(b.tools.open_worktree(&b.workspace).await, Ok(false));
}

#[tokio::test]
async fn a_failing_test_is_mended_in_a_worktree() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    b.fails("shell", json!({ "command": "sh test.sh" }), "Exit code 1").await;
    b.ok("edit_file", json!({ "path": "add.sh", "old": "-", "new": "+" })).await;
    b.sh("sh test.sh && git commit -qam Mend && echo note > notes.txt").await;
    let changes = Changes { branch: "baton/c1".into(), stat: "2 files changed, 2 insertions(+), 1 deletion(-)".into() };
    for _repeat in 0..2 {
        assert_eq!(b.tools.close_worktree(&b.workspace).await, Ok(Some(changes.clone())));
    }
    assert_eq!(b.sh("git status --short").await, "?? notes.txt");
    assert!(b.get("work/add.sh").contains('-'));
}

#[tokio::test]
async fn an_untouched_worktree_leaves_nothing() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    for _repeat in 0..2 {
        assert_eq!(b.tools.close_worktree(&b.workspace).await, Ok(None));
    }
    b.workspace.worktree = None;
    assert_eq!(b.sh("git branch; git worktree list | wc -l | tr -d ' '").await, "* main\n1");
}

#[tokio::test]
async fn no_program_that_the_repository_names_is_run() {
    let mut b = repository().await;
    let trap = b.path("work/.git/trap");
    let mark = b.path("work/.git/ran");
    b.put("work/.git/trap", &format!("#!/bin/sh\necho \"$0 $*\" >> {}\n", mark.display()));
    b.put("work/.git/info/attributes", "* filter=x diff=x\n");
    let keys = "core.fsmonitor diff.external diff.x.textconv diff.x.command filter.x.clean filter.x.smudge";
    let hooks = "post-checkout post-index-change reference-transaction";
    b.sh(&format!(
        "t={}; chmod +x $t; for k in {keys}; do git config $k $t; done; git config filter.x.required true
         mkdir -p .git/hooks; for h in {hooks}; do cp $t .git/hooks/$h; done; echo more >> add.sh; touch test.sh",
        trap.display()
    ))
    .await;
    assert_eq!(b.tools.git_facts(&b.workspace).await.unwrap().status, [" M add.sh"]);
    assert!(b.ok("git_diff", json!({})).await.contains("+more"));
    enter_worktree(&mut b).await;
    assert_eq!(b.tools.close_worktree(&b.workspace).await, Ok(None));
    assert!(!mark.exists(), "{}", b.get("work/.git/ran"));

    b.workspace.worktree = None;
    b.sh("git status; test -e .git/ran").await;
}
