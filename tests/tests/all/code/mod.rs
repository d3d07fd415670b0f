//! From "fix this" to a merged commit or a pull request, through the real binary.

mod gitea;
mod github;
mod merging;
mod pull_requests;

use std::fs;
use std::path::Path;
use std::process::Command;

use baton_bot_tests::Post;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::model::script;
use crate::site::{OWNER, Site};

pub const BROKEN: &str = "echo $(($1 - $2))\n";
const MENDED: &str = "echo $(($1 + $2))\n";

pub fn git(repository: impl AsRef<Path>, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
    let output = git.current_dir(repository).output().unwrap();
    assert!(output.status.success(), "git {arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// A repository whose test fails, as the workspace of a site whose children have worktrees. `more` follows the profile's keys.
pub async fn project(more: &str) -> (Site, TempDir) {
    let (site, repository) = (Site::new().await, tempfile::tempdir().unwrap());
    fs::write(repository.path().join("add.sh"), BROKEN).unwrap();
    fs::write(repository.path().join("test.sh"), "sum=$(sh add.sh 2 3); echo \"sum is $sum\"; test $sum = 5\n")
        .unwrap();
    for arguments in ["init -q -b main", "add .", "commit -qm first"] {
        git(&repository, arguments);
    }
    site.configure(&format!("[profiles.default]\nworkspace = {:?}\n{more}\n", repository.path()));
    let config = site.home.path().join("baton.toml");
    let isolated =
        fs::read_to_string(&config).unwrap().replace("[delegation]", "[delegation]\nworktree_isolation = true");
    fs::write(config, isolated).unwrap();
    (site, repository)
}

fn write(path: &str, content: &str) -> Value {
    json!(["write_file", {"path": path, "content": content}])
}

/// Runs the command, whose child takes these steps and then answers. Returns its result.
async fn result_of(site: &Site, command: &str, mut steps: Vec<Value>, answer: &str) -> Post {
    steps.push(answer.into());
    site.chat.command(OWNER, &format!("{command} {}", script(steps.into())));
    site.chat.expect(OWNER, answer).await
}
