use std::time::Duration;

use super::*;

async fn search(b: &Bench, pattern: &str, path: &str) -> String {
    b.ok("search_files", json!({ "pattern": pattern, "path": path })).await
}

#[tokio::test]
async fn a_line_is_found_in_a_large_file_and_however_it_was_saved() {
    let b = Bench::new();
    b.put("work/app.log", &("an ordinary line\n".repeat(300_000) + "FATAL"));
    assert_eq!(search(&b, "FATAL", "").await, "app.log:300001: FATAL\n");

    let text = "\u{feff}MÜLLER\r\n";
    b.put("work/names/8", text);
    std::fs::write(b.path("work/names/16"), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    assert_eq!(search(&b, "(?i)^müller$", "names").await, "names/16:1: MÜLLER\nnames/8:1: MÜLLER\n");
}

#[tokio::test]
async fn what_is_ignored_or_binary_is_named_and_what_is_ignored_can_be_asked_for() {
    let b = Bench::new();
    b.put("work/.gitignore", "\u{feff}dist/\r\nout/*\r\n*.log\r\n");
    b.put("work/src/.gitignore", "!kept.log");
    b.put("work/blob", "hit\0");
    for name in ["dist/a.log", "out/a", "src/a", "src/kept.log", "src/other.log"] {
        b.put(&format!("work/{name}"), "hit");
    }
    let in_src = "src/a:1: hit\nsrc/kept.log:1: hit\n\n[Ignored, unless named as `path`: ";
    let others = "dist/, out/a, src/other.log]\n[Binary, so not searched to the end (read_file reads documents): blob]";
    assert_eq!(search(&b, "hit", ".").await, format!("{in_src}{others}"));
    assert_eq!(search(&b, "hit", "./src/").await, format!("{in_src}src/other.log]"));
    for (path, found) in [("dist", "dist/a.log"), ("out", "out/a"), ("src/other.log", "src/other.log")] {
        assert_eq!(search(&b, "hit", path).await, format!("{found}:1: hit\n"));
    }
}

#[tokio::test]
async fn a_long_line_shows_its_match_and_a_full_page_says_so() {
    let b = Bench::new();
    b.put("work/min.js", format!("{0}needle{0}", "x;".repeat(200_000)));
    let found = search(&b, r"ne\w{4};?", "min.js").await;
    assert!(found.starts_with("min.js:1: …x;") && found.contains("needle") && found.len() < 400, "{found}");
    let missed = search(&b, r"^;|pin\w{4}", "min.js").await;
    assert!(missed.starts_with("No matches\n[Very long lines"), "{missed}");

    b.put("work/many", "hit\n".repeat(10_000));
    assert!(search(&b, "hit", "many").await.contains("Stopped early, as the page is full"));
    b.fails("search_files", json!({ "pattern": "(a{1000}){1000}" }), "too large").await;
}

/// With one thread for the disk, the second call gets its turn only once the search has ended.
#[test]
fn a_search_ends_when_its_call_is_dropped() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build().unwrap();
    let b = Bench::new();
    let mut random = fastrand::Rng::with_seed(1);
    b.put("work/min.js", String::from_iter((0..20_000_000).map(|_| if random.bool() { 'a' } else { 'b' })));
    let is_free = runtime.block_on(async {
        let hours_long = search(&b, "[ab]*a[ab]{5000}[^ab]", "min.js");
        assert!(tokio::time::timeout(Duration::from_millis(500), hours_long).await.is_err());
        tokio::time::timeout(Duration::from_secs(120), b.ok("list_files", json!({}))).await.is_ok()
    });
    runtime.shutdown_background();
    assert!(is_free);
}
