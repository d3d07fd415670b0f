use super::*;

pub async fn repository() -> Bench {
    let b = Bench::new();
    b.put("work/add.sh", "echo $(($1 - $2))\n");
    b.put("work/test.sh", "test \"$(sh add.sh 2 3)\" = 5\n");
    b.sh("git init -q -b main && git add . && git commit -qm 'Add numbers'").await;
    b
}

pub async fn enter_worktree(b: &mut Bench) -> Start {
    b.open("c1", &Origin::default()).await
}

impl Bench {
    /// Each call is made twice, as after a crash.
    pub async fn open(&mut self, name: &str, origin: &Origin) -> Start {
        self.workspace.worktree = Some(name.into());
        let start = self.tools.open_worktree(&self.workspace, origin).await.unwrap();
        assert_eq!(self.tools.open_worktree(&self.workspace, origin).await.unwrap(), start);
        start.unwrap()
    }

    pub async fn close(&self) -> Committed {
        let committed = self.tools.close_worktree(&self.workspace, "The goal").await.unwrap();
        assert_eq!(self.tools.close_worktree(&self.workspace, "The goal").await.unwrap(), committed);
        committed
    }

    /// Runs a command as a person would, in the workspace and outside the sandbox.
    pub fn person(&self, command: &str) -> String {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", command]).current_dir(self.path("work")).envs(crate::command::GIT_IDENTITY);
        shell.envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", "*")]);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{command}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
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
async fn a_spaces_own_folder_that_is_no_repository_has_no_facts_and_needs_no_worktree() {
    let mut b = Bench::with(|_, profile| profile.workspace = None);
    assert_eq!(b.tools.git_facts(&b.workspace).await, None);
    assert_eq!(b.tools.try_isolation(&b.workspace.profile).await, Ok(()));
    b.workspace.worktree = Some("c1".into());
    assert_eq!(b.tools.open_worktree(&b.workspace, &Origin::default()).await, Ok(None));
}

#[tokio::test]
async fn a_workspace_that_cannot_have_a_worktree_says_why() {
    let b = Bench::new();
    for (command, cause) in [
        ("true", "not the top of a git repository"),
        ("git init -q", "no commit yet"),
        ("git commit -q --allow-empty -m first && git branch baton", "'refs/heads/baton' exists"),
    ] {
        b.sh(command).await;
        let refusal = b.tools.try_isolation(&b.workspace.profile).await.unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    b.sh("git branch -D baton").await;
    assert_eq!(b.tools.try_isolation(&b.workspace.profile).await, Ok(()));
    assert_eq!(b.sh("git branch --list 'baton/*'").await, "");
}

#[tokio::test]
async fn a_child_changes_only_its_own_branch() {
    let mut b = repository().await;
    let state = "git for-each-ref | grep -v baton/c1; cat .git/config; ls .git/hooks; git status --short";
    b.sh("git branch colleague && git tag v1").await;
    let before = b.sh(state).await;
    enter_worktree(&mut b).await;
    b.sh("echo two > add.sh; git commit -qam two && git diff --quiet main v1 && git update-ref refs/heads/main HEAD")
        .await;
    b.sh("git branch -D colleague && git tag v2 && git config core.fsmonitor true").await;
    b.sh("d=$(git rev-parse --git-common-dir)/hooks; mkdir -p $d; echo true > $d/post-checkout").await;
    if b.tools.offer(&b.workspace.profile).await.warnings.is_empty() {
        for file in ["refs/heads/main", "objects/planted"] {
            let command = format!("git rev-parse HEAD > {}/{file}", b.path("work/.git").display());
            b.fails("shell", json!({ "command": command }), "Permission denied").await;
        }
    }
    b.close().await;
    b.workspace.worktree = None;
    assert_eq!(b.sh(state).await, before);
    assert_eq!(b.sh("git fsck --no-dangling && git show baton/c1:add.sh").await, "two");
}

#[tokio::test]
async fn a_commit_that_someone_put_on_the_childs_branch_is_not_lost() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    b.ok("write_file", json!({ "path": "new.txt", "content": "" })).await;
    let child = b.workspace.clone();
    b.workspace.worktree = None;
    b.sh("git branch -f baton/c1 $(git commit-tree -p HEAD -m Mine HEAD^{tree})").await;
    assert!(b.tools.close_worktree(&child, "Goal").await.unwrap_err().to_string().contains("Its work is commit"));
    assert_eq!(b.sh("git log -1 --format=%s baton/c1").await, "Mine");
}

#[tokio::test]
async fn a_shallow_repository_gives_a_worktree() {
    let mut b = repository().await;
    b.sh("git commit -q --allow-empty -m second && git clone -q --depth 1 file://$PWD $TMPDIR/c").await;
    b.sh("rm -rf .git && cp -r $TMPDIR/c/.git .").await;
    enter_worktree(&mut b).await;
    assert_eq!(b.sh("git log --format=%s; git rm -q test.sh; echo A=1 > .env").await, "second");
    assert_eq!(b.close().await.change.unwrap().stat, "1 file changed, 1 deletion(-)");
}

#[tokio::test]
async fn a_linked_worktree_of_format_1_goes_on_with_its_work() {
    let mut b = repository().await;
    let folder = "../data/spaces/chat_1/worktrees/c1";
    let linked = format!(
        "git worktree add -qb baton/c1 {folder} && printf $(git rev-parse HEAD) > {folder}.base && cd {folder} &&
         echo one > one && git add one && git -c user.name=a -c user.email=a@b commit -qm One && echo two > two"
    );
    assert!(
        std::process::Command::new("sh").args(["-c", &linked]).current_dir(b.path("work")).status().unwrap().success()
    );
    b.workspace.worktree = Some("c1".into());
    assert_eq!(
        b.sh("git log -1 --format=%s; git status --short; git add two; git commit -qm Two").await,
        "One\n?? two"
    );
    assert_eq!(b.close().await.change.unwrap().stat, "2 files changed, 2 insertions(+)");
    b.workspace.worktree = None;
    assert_eq!(b.sh("git log --format=%s main..baton/c1").await, "Two\nOne");
}

#[tokio::test]
async fn a_failing_test_is_mended_in_a_worktree() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    b.fails("shell", json!({ "command": "sh test.sh" }), "Exit code 1").await;
    b.ok("edit_file", json!({ "path": "add.sh", "old": "-", "new": "+" })).await;
    b.sh("sh test.sh && git commit -qam Mend && echo note > notes.txt").await;
    assert_eq!(b.close().await.change.unwrap().stat, "2 files changed, 2 insertions(+), 1 deletion(-)");
    assert_eq!(b.person("git log --format=%s main..baton/c1"), "The goal\nMend");
    assert_eq!(b.sh("git status --short").await, "");
    b.workspace.worktree = None;
    assert_eq!(b.sh("git show baton/c1:notes.txt").await, "note");
    assert!(b.get("work/add.sh").contains('-'));
}

#[tokio::test]
async fn an_untouched_worktree_leaves_nothing() {
    let mut b = repository().await;
    enter_worktree(&mut b).await;
    b.sh("mkdir __pycache__; echo '*' > __pycache__/.gitignore").await;
    assert!(b.close().await.is_removed);
    assert_eq!(b.path("data/spaces/chat_1/worktrees").read_dir().unwrap().count(), 0);
    b.workspace.worktree = None;
    assert_eq!(b.sh("git branch; git worktree list | wc -l | tr -d ' '").await, "* main\n1");
}

#[tokio::test]
async fn no_program_that_the_repository_names_is_run() {
    let mut b = repository().await;
    let trap = b.path("work/.git/trap");
    let mark = b.path("work/.git/ran");
    b.put("work/.git/trap", format!("#!/bin/sh\necho \"$0 $*\" >> {}\n", mark.display()));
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
    assert!(b.close().await.is_removed);
    assert!(!mark.exists(), "{}", b.get("work/.git/ran"));

    b.workspace.worktree = None;
    b.sh("git status; test -e .git/ran").await;
}
