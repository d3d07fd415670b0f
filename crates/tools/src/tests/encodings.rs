use super::samples::utf16;
use super::*;

const WESTERN: &[u8] = b"M\xfcller;40 \x80\r\nRoth;7 \x80\r\n";

#[tokio::test]
async fn a_byte_order_mark_is_honoured_on_every_page() {
    let b = Bench::new();
    b.put("work/excel.csv", "\u{feff}Zürich,12");
    assert_eq!(b.read_file("excel.csv").await, "Zürich,12");
    let whole = "Zürich\t🦀\r\n".repeat(3000);
    b.put("work/unicode.txt", utf16(&whole));
    let first = b.read_file("unicode.txt").await;
    let text = first.rsplit_once("\n[").unwrap().0;
    let rest = b.ok("read_file", json!({ "path": "unicode.txt", "offset": text.len() })).await;
    assert_eq!(format!("{text}{rest}"), whole);
    assert_eq!(b.ok("read_file", json!({ "path": "unicode.txt", "line": 3000 })).await, "Zürich\t🦀\r\n");
}

#[tokio::test]
async fn another_encoding_is_reported_and_then_read_by_its_name() {
    let b = Bench::new();
    b.put("work/a.csv", WESTERN);
    let doubted = b.read_file("a.csv").await;
    assert!(doubted.starts_with("[This is not valid UTF-8") && doubted.contains("M\u{fffd}ller"), "{doubted}");
    let named = b.ok("read_file", json!({ "path": "a.csv", "encoding": "windows-1252" })).await;
    assert_eq!(named, "Müller;40 €\r\nRoth;7 €\r\n");
    b.fails("read_file", json!({ "path": "a.csv", "encoding": "ansi" }), "such as windows-1252").await;
    assert!(b.ok("search_files", json!({ "pattern": "Müller" })).await.contains("Not UTF-8"));
}

#[tokio::test]
async fn an_edit_keeps_the_encoding_the_mark_and_the_line_ends() {
    let b = Bench::new();
    for (before, after) in [
        (utf16("é\r\na\r\nb\r\nc"), utf16("é\r\nx\r\ny\r\nü\r\nc")),
        ("\u{feff}a\r\nb".into(), "\u{feff}x\r\ny\r\nü".into()),
        ("1\r\n2\r\na\nb\n3\r\n".into(), "1\r\n2\r\nx\ny\nü\n3\r\n".into()),
    ] {
        b.put("work/file", before);
        b.ok("edit_file", json!({ "path": "file", "old": "a\nb", "new": "x\ny\nü" })).await;
        assert_eq!(std::fs::read(b.path("work/file")).unwrap(), after);
    }
}

#[tokio::test]
async fn an_edit_that_would_garble_a_file_is_refused() {
    let b = Bench::new();
    b.put("work/a.csv", WESTERN);
    let edit = |new: &str, encoding: &str| json!({ "path": "a.csv", "old": "Roth", "new": new, "encoding": encoding });
    b.fails("edit_file", edit("Groß", ""), "Call again with its `encoding`").await;
    b.fails("edit_file", edit("杭州", "windows-1252"), "lacks a character").await;
    b.ok("edit_file", edit("Groß", "windows-1252")).await;
    assert_eq!(std::fs::read(b.path("work/a.csv")).unwrap(), b"M\xfcller;40 \x80\r\nGro\xdf;7 \x80\r\n");
}

#[tokio::test]
async fn a_secret_file_stays_secret_in_utf16() {
    let b = Bench::new();
    let key = utf16("-----BEGIN PRIVATE KEY-----\r\nhunter2\r\n");
    b.put("work/marked", &key);
    b.put("work/unmarked", &key[2..]);
    for path in ["marked", "unmarked"] {
        assert!(
            b.ok("read_file", json!({ "path": path, "encoding": "utf-16le" })).await.starts_with("[It holds a key")
        );
    }
    b.put("work/.env", utf16("TOKEN=hunter2\r\n"));
    b.ok("edit_file", json!({ "path": ".env", "old": "", "new": "PORT=80" })).await;
    assert_eq!(std::fs::read(b.path("work/.env")).unwrap(), utf16("TOKEN=hunter2\r\n\r\nPORT=80\r\n"));
    assert!(b.read_file(".env").await.starts_with("TOKEN=[withheld]\n\nPORT=[withheld]"));
}
