use baton_bot_core::ids::Commit;
use baton_bot_core::ports::adapter::File;

use super::git::{enter_worktree, repository};
use super::*;

async fn work_of(b: &mut Bench, name: &str, command: &str) -> Commit {
    b.open(name, &Origin::default()).await;
    b.sh(command).await;
    b.close().await.change.unwrap().commit
}

#[tokio::test]
async fn a_child_sees_uncommitted_edits_and_commits_only_its_own() {
    let mut b = repository().await;
    b.person("seq 20 > list; git add list; git commit -qm List; sed -i 1s/1/MINE/ list; echo a > draft; rm test.sh");
    b.person("echo a > notes; echo K=1 > .env");
    let start = enter_worktree(&mut b).await;
    assert_eq!(start.inherited, ["draft", "list", "notes", "test.sh"]);
    assert_eq!(start.withheld, [".env"]);
    assert!(b.ok("git_diff", json!({})).await.contains("+MINE"));

    b.sh("sed -i 20s/20/CHILD/ list; echo b >> draft; git add -A; git commit -qm Everything").await;
    let committed = b.close().await;
    assert_eq!(committed.mixed, ["draft"]);
    let change = committed.change.unwrap();
    assert_eq!(change.files, ["draft", "list"]);
    let diff = b.tools.diff(&b.workspace, &change).await.unwrap();
    assert!(diff.contains("+CHILD") && !diff.contains("MINE"), "{diff}");
    assert_eq!(b.person("git log --format=%s main..baton/c1; head -1 list"), "The goal\nMINE");
}

#[tokio::test]
async fn a_childs_child_sees_its_parents_files() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    b.sh("echo one > committed; git add .; git commit -qm One; echo two > loose").await;
    let origin = Origin { parent: Some(b.workspace.clone()), ..Origin::default() };
    b.open("c1-1", &origin).await;
    assert_eq!(b.sh("cat committed loose").await, "one\ntwo");
    assert!(b.close().await.is_removed);
}

#[tokio::test]
async fn a_task_starts_from_those_before_it_and_is_told_of_their_conflicts() {
    let mut b = repository().await;
    b.person("echo loose > loose");
    let first = work_of(&mut b, "c1", "echo 1 > one; echo first > add.sh").await;
    let second = work_of(&mut b, "c2", "rm test.sh; echo second > add.sh").await;
    let start = b.open("c3", &Origin { after: vec![first, second], ..Origin::default() }).await;
    assert_eq!(start.conflicts, ["add.sh"]);
    assert_eq!(b.sh("ls; grep -c '<<<<<<<' add.sh; git status --short").await, "add.sh\nloose\none\n1\n?? loose");
    b.sh("echo 3 > three").await;
    assert_eq!(b.close().await.unresolved, ["add.sh"]);
}

#[tokio::test]
async fn secrets_filtered_and_ignored_files_stay_out_even_if_the_child_commits_them() {
    let mut b = repository().await;
    let token = format!("ghp_{}", "a1B2".repeat(9));
    b.person(&format!(
        "echo '*.vault filter=git-crypt' > .gitattributes; echo '*.log' > .gitignore; echo {token} > known
         git add .; git commit -qm Rules"
    ));
    enter_worktree(&mut b).await;
    b.sh(&format!(
        "echo K=1 > .env; echo 'key = \"{token}\"' >> add.sh; echo clear > a.vault; echo > run.log; rm .gitattributes
         echo more >> known; echo 'class=sk-loading-spinner-container' > page; git add -Af; git commit -qm All"
    ))
    .await;
    let committed = b.close().await;
    let left_out = Vec::from_iter(committed.left_out.iter().map(|(reason, path)| (*reason, path.as_str())));
    let secret = [(LeftOut::Secret, ".env"), (LeftOut::Secret, "add.sh")];
    assert_eq!(left_out, [secret, [(LeftOut::Filtered, "a.vault"), (LeftOut::Ignored, "run.log")]].concat());
    assert_eq!(b.person("git log --format= --name-only main..baton/c1"), ".gitattributes\nknown\npage");
    assert_eq!(b.sh("cat a.vault").await, "clear");
}

#[tokio::test]
async fn work_is_committed_whatever_became_of_the_childs_git_directory() {
    let mut b = repository().await;
    work_of(&mut b, "c1", "echo 1 > one; touch .git/index.lock .git/HEAD.lock").await;
    work_of(&mut b, "c2", "echo 2 > two; rm -rf .git").await;
    assert_eq!(b.person("git show baton/c1:one baton/c2:two"), "1\n2");
}

#[tokio::test]
async fn a_later_round_takes_in_what_its_branch_has_gained_and_keeps_what_was_left_out() {
    let mut b = repository().await;
    work_of(&mut b, "c1", "echo child > add.sh; echo K=1 > .env").await;
    b.person("echo person > add.sh; git rm -q test.sh; git commit -qam Moved");
    assert_eq!(enter_worktree(&mut b).await.conflicts, ["add.sh"]);
    assert_eq!(b.sh("ls; cat .env; echo both > add.sh").await, "add.sh\nK=1");
    let committed = b.close().await;
    assert_eq!((committed.unresolved, committed.change.unwrap().files), (vec![], vec!["add.sh".to_owned()]));
}

#[tokio::test]
async fn a_workspace_may_be_a_linked_worktree_of_a_repository_that_lists_it() {
    let mut b = Bench::new();
    b.person("git init -q ../repo; cd ../repo; echo 1 > a; git add a; git commit -qm A; git worktree add -q ../work");
    b.sh("echo 2 > a; git commit -qam Two").await;
    work_of(&mut b, "c1", "echo 3 > a").await;
    assert_eq!(b.person("git show baton/c1:a"), "3");

    b.workspace.worktree = None;
    b.person("echo /elsewhere/.git > ../repo/.git/worktrees/work/gitdir");
    assert!(!b.tools.layout.jail(&b.workspace).unwrap().writable.iter().any(|folder| folder.ends_with(".git")));
}

#[tokio::test]
async fn what_is_made_in_another_users_repository_is_theirs() {
    let mut b = repository().await;
    // Only root can set this up. Anyone else checks the same on a repository of their own.
    let owner = b.person("if [ $(id -u) = 0 ]; then chown -R 4242:4242 .; fi; ls -nd . | awk '{print $3}'");
    b.ok("write_file", json!({ "path": "new/folder/file", "content": "" })).await;
    b.sh("mkdir made; touch made/file; git add made; git commit -qm Made").await;
    work_of(&mut b, "c1", "echo 1 > one").await;
    assert_eq!(b.person(&format!("find . ! -user {owner}")), "");
}

#[tokio::test]
async fn batons_own_files_are_not_in_git_status() {
    let b = repository().await;
    let file = File { name: "report.txt".into(), bytes: b"text".into() };
    b.tools.save_attachment(&b.workspace, &b.session, &file).await.unwrap();
    b.tools.write(&b.workspace, "HANDOFF.md", b"brief").await.unwrap();
    assert_eq!(b.person("cat inbox/report.txt; git status --porcelain"), "text");
    assert!(b.ok("list_files", json!({})).await.contains("HANDOFF.md"));
}

#[tokio::test]
async fn a_write_over_what_another_has_written_since_is_refused() {
    let b = Bench::new();
    let write = |content| json!({ "path": "./a.txt", "content": content });
    b.put("work/a.txt", "one two");
    b.read_file("a.txt").await;
    b.ok("write_file", write("one two three")).await;
    b.ok("edit_file", json!({ "path": "a.txt", "old": "three", "new": "3" })).await;
    b.ok("write_file", write("one two")).await;

    b.put("work/a.txt", "ONE two");
    b.ok("edit_file", json!({ "path": "a.txt", "old": "two", "new": "2" })).await;
    b.fails("write_file", write("one TWO"), "Read it again").await;
    assert_eq!(b.read_file("a.txt").await, "ONE 2");
    b.ok("write_file", write("ONE TWO")).await;
}
