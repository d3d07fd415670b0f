use std::os::unix::fs::symlink;

use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::DiskError;

use super::*;
use crate::{OptionsError, Search};

#[tokio::test]
async fn a_file_is_written_edited_listed_and_found() {
    let b = Bench::new();
    b.put("work/node_modules/big.js", "two");
    b.ok("write_file", json!({ "path": "src/a.txt", "content": "one\ntwo\ntwo too\n" })).await;
    b.fails("edit_file", json!({ "path": "src/a.txt", "old": "two", "new": "2" }), "more than once").await;
    b.fails("edit_file", json!({ "path": "src/a.txt", "old": "six", "new": "6" }), "does not hold").await;
    b.sh("chmod +x src/a.txt").await;
    b.ok("edit_file", json!({ "path": "src/a.txt", "old": "two too", "new": "three" })).await;
    b.sh("test -x src/a.txt").await;
    assert_eq!(b.ok("read_file", json!({ "path": b.path("work/src/a.txt"), "line": 2 })).await, "two\nthree\n");
    assert_eq!(b.ok("list_files", json!({})).await, "node_modules/ (ignored)\nsrc/\nsrc/a.txt\n");
    assert_eq!(b.ok("search_files", json!({ "pattern": "^tw", "path": "src" })).await, "src/a.txt:2: two\n");
}

#[tokio::test]
async fn bad_calls_say_what_to_mend() {
    let b = Bench::with(|_, profile| profile.groups = [Group::Files, Group::Shell].into());
    b.sh("mkfifo pipe; printf 'a\\0b' > binary").await;
    b.fails("read_file", json!({}), "missing field `path`").await;
    b.fails("read_file", json!({ "path": "none" }), "does not exist").await;
    b.fails("read_file", json!({ "path": "pipe" }), "not a file").await;
    b.fails("read_file", json!({ "path": "binary" }), "not text").await;
    b.fails("write_file", json!({ "path": "", "content": "" }), "").await;
    b.fails("search_files", json!({ "pattern": "(" }), "regular expression").await;
    b.fails("web_fetch", json!({}), "no tool web_fetch").await;
}

#[tokio::test]
async fn pages_add_up_to_the_file() {
    let b = Bench::new();
    let whole = "a line\n".repeat(5000) + &"🦀é".repeat(9000);
    b.put("work/long", &whole);
    let mut read = String::new();
    while read.len() < whole.len() {
        let page = b.ok("read_file", json!({ "path": "long", "offset": read.len() })).await;
        let (text, note) = page.rsplit_once("\n[").unwrap_or((&page, ""));
        read += text;
        assert!(read.len() == whole.len() || note.ends_with(&format!("offset={}]", read.len())), "{note}");
    }
    assert_eq!(read, whole);
}

#[tokio::test]
async fn no_path_leaves_the_workspace() {
    let b = Bench::new();
    symlink(b.folder.path(), b.path("work/exit")).unwrap();
    symlink("../baton.toml", b.path("work/link")).unwrap();
    for path in ["../baton.toml", "exit/baton.toml", "link", b.path("baton.toml").to_str().unwrap()] {
        b.fails("read_file", json!({ "path": path }), "outside the workspace").await;
        b.fails("write_file", json!({ "path": path, "content": "changed" }), "outside the workspace").await;
    }
    b.fails("list_files", json!({ "path": "exit" }), "outside the workspace").await;
    assert!(b.ok("search_files", json!({ "pattern": "PRIVATE" })).await.starts_with("No matches\n[Not read"));
    assert_eq!(b.get("baton.toml"), "PRIVATE");
}

#[tokio::test]
async fn nothing_is_written_in_git() {
    let b = Bench::new();
    b.put("work/.git/config", "kept");
    symlink(".git", b.path("work/alias")).unwrap();
    for path in [".git/config", ".GIT/config", "alias/config", "alias/hooks/new", "sub/.git"] {
        b.fails("write_file", json!({ "path": path, "content": "changed" }), "only git may change").await;
    }
    assert_eq!(b.get("work/.git/config"), "kept");
}

#[test]
fn a_workspace_may_not_hold_the_config() {
    let profile = ProfileOptions { workspace: Some("/srv/bot".into()), ..ProfileOptions::default() };
    let hidden = vec!["/srv/bot/baton.toml".into()];
    let profiles = [(ProfileName::initial(), profile)].into();
    let refusal = Toolbox::new(Options { data_dir: "/var/lib/baton".into(), hidden, profiles, ..Options::default() });
    assert!(matches!(refusal, Err(OptionsError::Exposed { .. })));
}

#[tokio::test]
async fn an_attachment_replaces_no_other_file() {
    let b = Bench::new();
    for (name, text, path) in [
        ("../../a b.tar.gz", "1", "inbox/a_b.tar.gz"),
        ("a b.tar.gz", "1", "inbox/a_b.tar.gz"),
        ("a b.tar.gz", "2", "inbox/a_b-2.tar.gz"),
        ("..", "3", "inbox/file"),
        (".git", "4", "inbox/git"),
    ] {
        let file = File { name: name.into(), bytes: text.into() };
        assert_eq!(b.tools.save_attachment(&b.workspace, &b.session, &file).await.unwrap(), path);
        assert_eq!(b.tools.read(&b.workspace, path, 1).await.unwrap(), Some(file.bytes));
    }
    assert!(matches!(b.tools.read(&b.workspace, "inbox/git", 0).await, Err(DiskError::TooLarge { .. })));
}

#[tokio::test]
async fn a_space_keeps_its_home_to_itself_until_it_is_erased() {
    let b = Bench::with(|_, profile| profile.workspace = None);
    let space = &b.workspace.space;
    let names = &["NOTES.md", "NONE.md"];
    b.tools.write_home(space, "NOTES.md", "note").await.unwrap();
    b.tools.write(&b.workspace, "a", b"work").await.unwrap();
    assert_eq!(b.tools.read_home(space, names).await, [("NOTES.md".into(), Ok("note".into()))].into());
    b.put("data/spaces/chat_1/LARGE.md", " ".repeat(4_000_001));
    let both = b.tools.read_home(space, &["LARGE.md", "NOTES.md"]).await;
    assert!(both["LARGE.md"].is_err() && both["NOTES.md"].is_ok());

    b.fails("read_file", json!({ "path": "../NOTES.md" }), "outside").await;
    let neighbour = Workspace { space: SpaceId::new("chat_2"), ..b.workspace.clone() };
    assert_eq!(b.tools.read(&neighbour, "a", 9).await, Ok(None));
    for _repeat in 0..2 {
        b.tools.erase_home(space).await.unwrap();
    }
    assert_eq!(b.tools.read_home(space, names).await, [].into());
    assert_eq!(b.tools.read(&b.workspace, "a", 9).await, Ok(None));
}

#[tokio::test]
async fn the_default_tools_fit_their_share_of_the_prompt() {
    let b = Bench::with(|options, profile| {
        options.web.search = Some(Search::Searxng { url: "http://127.0.0.1".into() });
        *profile = ProfileOptions::default();
    });
    let tools = b.tools.offer(&ProfileName::initial()).await.tools;
    let on_the_wire = |tool: &baton_bot_core::ports::tools::ToolSpec| {
        let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
        json!({ "type": "function", "function": function }).to_string().len()
    };
    let tokens = tools.iter().map(on_the_wire).sum::<usize>() / 4;
    assert!(tokens <= 550, "{tokens} tokens");
    assert!(tools.iter().all(|tool| !tool.trusted_only && !tool.needs_approval));
}
