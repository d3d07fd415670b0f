use baton_bot_core::ports::adapter::File;
use baton_bot_core::time::Time;

use super::*;

async fn attach(b: &Bench, name: &str, text: &str) -> String {
    b.tools.save_attachment(&b.workspace, &b.session, &File { name: name.into(), bytes: text.into() }).await.unwrap()
}

#[tokio::test]
async fn in_a_shared_workspace_an_attachment_is_its_spaces_alone() {
    let mut b = Bench::new();
    b.put("work/.gitignore", "inbox\n");
    assert_eq!(attach(&b, "pay.txt", "PRIVATE").await, "inbox/pay.txt");
    b.ok("edit_file", json!({ "path": "./inbox/pay.txt", "old": "PRIVATE", "new": "PRIVATE 1" })).await;
    assert_eq!(b.ok("search_files", json!({ "pattern": "PRIVATE" })).await, "inbox/pay.txt:1: PRIVATE 1\n");
    assert_eq!(b.sh("cat inbox/pay.txt").await, "PRIVATE 1");

    let owner = std::mem::replace(&mut b.workspace.space, SpaceId::new("chat_2"));
    for path in ["", "inbox"] {
        assert_eq!(b.ok("search_files", json!({ "pattern": "PRIVATE", "path": path })).await, "No matches");
        assert!(!b.ok("list_files", json!({ "path": path })).await.contains("pay"));
    }
    b.fails("read_file", json!({ "path": "inbox/pay.txt" }), "does not exist").await;
    b.fails("read_file", json!({ "path": "inbox/../inbox/pay.txt" }), "outside").await;
    if b.tools.offer(&ProfileName::initial()).await.warnings.is_empty() {
        b.fails("shell", json!({ "command": "cat inbox/pay.txt" }), "Permission denied").await;
    }
    assert_eq!(attach(&b, "pay.txt", "theirs").await, "inbox/pay-2.txt");

    b.tools.erase_home(&owner).await.unwrap();
    assert_eq!(b.sh("ls inbox; cat inbox/*").await, "pay-2.txt\ntheirs");
}

#[tokio::test]
async fn without_programs_an_attachment_leaves_no_trace_in_the_workspace() {
    let b = Bench::with(|_, profile| profile.groups = [Group::Files].into());
    attach(&b, "a.txt", "text").await;
    assert_eq!(b.ok("list_files", json!({})).await, "inbox/\ninbox/a.txt\n");
    assert_eq!(b.tools.read(&b.workspace, "inbox/a.txt", 9).await, Ok(Some(b"text".to_vec())));
    assert!(!b.path("work/inbox").exists());
}

#[tokio::test]
async fn what_was_saved_in_the_workspace_is_reached_by_its_path_and_not_by_chance() {
    let b = Bench::new();
    b.put("work/inbox/a.txt", "old text");
    assert_eq!(attach(&b, "a.txt", "new text").await, "inbox/a-2.txt");
    assert_eq!(b.ok("read_file", json!({ "path": "inbox/a.txt" })).await, "old text");
    let by_chance = b.ok("search_files", json!({ "pattern": "text" })).await;
    assert!(!by_chance.contains("old") && by_chance.contains("the workspace's own inbox/"), "{by_chance}");
    assert_eq!(b.ok("list_files", json!({ "path": "inbox" })).await, "inbox/a-2.txt\ninbox/a.txt\n");
}

#[tokio::test]
async fn an_erased_session_takes_its_attachments_and_their_links_but_none_that_another_was_sent() {
    let mut b = Bench::new();
    attach(&b, "pay.txt", "PRIVATE").await;
    attach(&b, "menu.txt", "for both").await;
    let first = std::mem::replace(&mut b.session, SessionId::new("chat/s2"));
    attach(&b, "menu.txt", "for both").await;
    let space = &b.workspace.space;
    let inboxes = || ["work/inbox", "data/spaces/chat_1/work/inbox"].map(|at| b.path(at).read_dir().unwrap().count());

    b.tools.erase_files(space, &first, Time(1)).await.unwrap();
    assert_eq!(inboxes(), [2, 2], "they came later");
    b.tools.erase_files(space, &first, Time(u64::MAX)).await.unwrap();
    assert_eq!(b.sh("ls inbox; cat inbox/*").await, "menu.txt\nfor both");
    assert_eq!(b.tools.homes().await.unwrap()[0].sessions, ["s2".to_owned()].into());
    b.tools.erase_files(space, &b.session, Time(u64::MAX)).await.unwrap();
    assert_eq!(inboxes(), [0, 0]);
}

#[tokio::test]
async fn a_disk_catches_up_with_an_erasure_once_and_keeps_what_came_since() {
    let b = Bench::new();
    let space = &b.workspace.space;
    let file = b.path("data/spaces/chat_1/work/inbox/pay.txt");
    attach(&b, "pay.txt", "PRIVATE").await;
    b.tools.erase_home_until(space, Time(1)).await.unwrap();
    assert!(file.exists());
    b.tools.erase_home_until(space, Time(u64::MAX)).await.unwrap();
    assert!(!file.exists() && !b.path("work/inbox/pay.txt").is_symlink());
    attach(&b, "pay.txt", "new").await;
    b.tools.erase_home_until(space, Time(u64::MAX)).await.unwrap();
    assert!(file.exists());
}
