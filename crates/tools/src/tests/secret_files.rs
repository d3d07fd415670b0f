use std::os::unix::fs::symlink;

use super::*;

const KEY: &str = "-----BEGIN OPENSSH PRIVATE KEY-----\nVALUEb3BlbnNzaC1rZXk=\n-----END OPENSSH PRIVATE KEY-----\n";
const SECRET_FILES: [(&str, &str); 8] = [
    (".env", "STRIPE=VALUE"),
    ("api/.env.production", "export STRIPE = 'VALUE'\r\n"),
    ("Prod.ENV", "\u{feff}# STRIPE=VALUE\nPEM=\"start\nVALUE=more\nend\"\nbareVALUE==\n"),
    ("config/master.key", "VALUE"),
    (".netrc", "password VALUE"),
    ("deploy", KEY),
    ("tls.pem", "Bag Attributes\n-----BEGIN PRIVATE KEY-----\nVALUE\n"),
    ("account.json", "{\n  \"private_key\": \"-----BEGIN PRIVATE KEY-----\\nVALUE\"\n}"),
];

#[tokio::test]
async fn no_file_tool_shows_sends_or_replaces_a_secret_value() {
    let b = Bench::new();
    SECRET_FILES.iter().for_each(|(name, text)| b.put(&format!("work/{name}"), text));
    symlink(".env", b.path("work/AGENTS.md")).unwrap();
    let listed = b.ok("list_files", json!({})).await;
    for name in SECRET_FILES.map(|(name, _)| name).into_iter().chain(["AGENTS.md"]) {
        let before = b.get(&format!("work/{name}"));
        assert!(listed.contains(name));
        let shown = b.ok("read_file", json!({ "path": name })).await;
        assert!(!shown.contains("VALUE") && shown.contains("not shown"), "{name}: {shown}");
        let found = b.ok("search_files", json!({ "pattern": "VALUE", "path": name })).await;
        assert!(found.starts_with("No matches") && found.contains(name), "{name}: {found}");
        b.fails("write_file", json!({ "path": name, "content": shown }), "not shown, sent or replaced").await;
        b.fails("edit_file", json!({ "path": name, "old": "VALUE", "new": "" }), "not shown").await;
        // This is how `send_file` reads.
        assert!(b.tools.read(&b.workspace, name, 1000).await.unwrap_err().to_string().contains("not shown"));
        assert_eq!(b.get(&format!("work/{name}")), before);
    }
    assert!(b.ok("search_files", json!({ "pattern": "(?i)stripe" })).await.starts_with(".env:1: STRIPE=[withheld]\n"));
}

#[tokio::test]
async fn an_env_file_is_made_and_added_to() {
    let b = Bench::new();
    b.ok("write_file", json!({ "path": ".env", "content": "EMPTY=\nKEY=VALUE" })).await;
    b.ok("edit_file", json!({ "path": ".env", "old": "", "new": "PORT=9000" })).await;
    assert_eq!(b.get("work/.env"), "EMPTY=\nKEY=VALUE\nPORT=9000\n");
    assert!(
        b.ok("read_file", json!({ "path": ".env" })).await.starts_with("EMPTY=\nKEY=[withheld]\nPORT=[withheld]\n")
    );
}

#[tokio::test]
async fn samples_certificates_and_code_are_shown() {
    let b = Bench::new();
    for (name, text) in [
        (".env.example", "KEY=yours"),
        ("env.rs", "const START: &str = \"-----BEGIN PRIVATE KEY-----\";"),
        ("config.env.js", "port = 1"),
        ("ca.pem", "-----BEGIN CERTIFICATE-----"),
        ("id_rsa.pub", "ssh-rsa AAAA"),
    ] {
        b.put(&format!("work/{name}"), text);
        assert_eq!(b.ok("read_file", json!({ "path": name })).await, text);
    }
}

#[tokio::test]
async fn a_diff_names_a_secret_file_that_is_added_or_removed() {
    let b = Bench::new();
    b.sh("git init -q && git commit -q --allow-empty -m first && echo plain > a.txt").await;
    SECRET_FILES.iter().for_each(|(name, text)| b.put(&format!("work/{name}"), text));
    for change in ["git add .", "git commit -qm second && git rm -qr ."] {
        b.sh(change).await;
        let diff = b.ok("git_diff", json!({})).await;
        assert!(diff.contains("plain") && !diff.contains("VALUE"), "{diff}");
        assert!(SECRET_FILES.iter().all(|(name, _)| diff.contains(name)), "{diff}");
    }
}
