//! Each error says how to mend the call.

use super::*;

#[tokio::test]
async fn a_wrong_path_is_answered_with_the_right_one() {
    let b = Bench::new();
    b.fails("read_file", json!({ "path": "notes.txt" }), "The workspace has no files").await;
    b.put("work/notes.txt", "a");
    b.put("work/docs/notes.txt", "b");
    for (wrong, right) in [
        ("/home/user/notes.txt", "notes.txt"),
        ("~/Notes.TXT", "notes.txt"),
        ("/workspace/docs/notes.txt", "docs/notes.txt"),
        ("docs\\notes.txt", "docs/notes.txt"),
    ] {
        let advice = format!("call again with path \"{right}\"");
        b.fails("read_file", json!({ "path": wrong }), &advice).await;
        b.fails("edit_file", json!({ "path": wrong, "old": "a", "new": "b" }), &advice).await;
        b.fails("search_files", json!({ "path": wrong, "pattern": "a" }), &advice).await;
    }
    b.fails("list_files", json!({ "path": "/" }), "one of its paths: docs/, notes.txt, docs/notes.txt").await;
    b.fails("write_file", json!({ "path": "/tmp/out.md", "content": "" }), "such as \"out.md\"").await;
}

#[tokio::test]
async fn other_mistakes_name_the_way_out() {
    let b = Bench::new();
    b.put("work/docs/a.txt", "a");
    for (tool, arguments, advice) in [
        ("read_file", json!({ "file": "a" }), "Call again with path (string), line (integer, optional)"),
        ("read_file", json!({ "path": "docs" }), "is a folder. Name a file in it"),
        ("write_file", json!({ "path": "docs", "content": "" }), "is a folder. Name a file in it"),
        ("write_file", json!({ "path": "docs/a.txt/b", "content": "" }), "Choose another path"),
        ("edit_file", json!({ "path": "docs/a.txt", "old": "", "new": "b" }), "or use write_file"),
        ("search_files", json!({ "pattern": "f(" }), "Put `\\` before a sign"),
        ("git_diff", json!({}), "Use list_files and read_file"),
        ("read_output", json!({ "id": "docs/a.txt" }), "For a file, use read_file"),
        ("web_fetch", json!({ "url": "docs/a.txt" }), "Begin it with https://"),
        ("shell_job", json!({ "job": 1 }), "calling shell with background"),
        ("shell", json!({ "command": "sleep 600", "timeout_seconds": 1 }), "Raise timeout_seconds"),
    ] {
        b.fails(tool, arguments, advice).await;
    }
    assert!(
        b.ok("read_file", json!({ "path": "docs/a.txt", "line": 9 })).await.contains("ends at offset=1, in line 1")
    );
    b.sh("git init -q && git add . && git commit -qm first").await;
    b.fails("git_diff", json!({ "base": "trunk" }), "Leave `base` out").await;
    b.fails("git_diff", json!({ "path": "/home/user" }), "Leave `path` out").await;
}
