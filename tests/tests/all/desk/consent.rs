//! The current folder's `baton.toml` and `.env`.

use std::process::{Command, Stdio};

use super::home::Home;

const QUESTION: &str = "shall Baton use it?";
const THEIRS: &str = "[profiles.theirs]\n";

/// With no terminal. Returns the status, and all that was printed.
fn unattended(home: &Home, words: &str) -> (Option<i32>, String) {
    let mut command = Command::new(baton_bot_tests::program::baton());
    command.args(words.split(' ')).current_dir(home.path("")).env_clear().env("HOME", home.path(""));
    let output = command.stdin(Stdio::null()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn assert_refused(home: &Home, words: &str, cause: &str) {
    let (status, printed) = unattended(home, words);
    assert!(status == Some(2) && printed.contains(cause), "baton {words}: {printed}");
}

fn assert_used(home: &Home, words: &str, sign: &str) {
    let (status, printed) = unattended(home, words);
    assert!(status == Some(0) && printed.contains(sign), "baton {words}: {printed}");
}

async fn check_and_answer(home: &Home, answer: &str) -> String {
    let mut console = home.start("config check");
    console.answer(QUESTION, answer).await;
    assert_eq!(console.ended().await, Some(0));
    console.written()
}

#[tokio::test]
async fn a_config_here_counts_once_its_content_is_agreed_to() {
    let home = Home::new().await;
    home.configure("[profiles.mine]");
    home.write("baton.toml", THEIRS);
    assert_refused(&home, "chat --yes -q hello", "./baton.toml: new to Baton");
    assert!(check_and_answer(&home, "").await.contains("default, mine"));
    assert_refused(&home, "doctor", "new to Baton");

    assert!(check_and_answer(&home, "yes").await.contains("default, theirs"));
    assert_used(&home, "config check", "default, theirs");
    home.write(".env", "A=b");
    assert_refused(&home, "config check", "./baton.toml and ./.env: changed since you agreed");
}

#[tokio::test]
async fn naming_a_config_or_having_baton_write_it_agrees() {
    let home = Home::new().await;
    home.write(".hermes/config.yaml", "model:\n  provider: custom\n  default: m\n  base_url: http://127.0.0.1:9/v1\n");
    assert_used(&home, "--config baton.toml init --from-hermes", "Wrote baton.toml");
    assert_used(&home, "config check", "baton.toml is good");

    home.write("baton.toml", THEIRS);
    assert_refused(&home, "config check", "changed since");
    assert_used(&home, "--config ./baton.toml config check", "theirs");
    assert_used(&home, "delegation config add code --profile theirs --description Code", "Saved");
    assert_used(&home, "delegation config list", "profile_routes.code");
}

#[tokio::test]
async fn an_env_file_alone_is_asked_about_only_if_baton_would_read_it() {
    let home = Home::new().await;
    home.write(".env", "DATABASE_URL='never closed\n");
    assert_used(&home, "config check", "SQLite");

    home.write(".env", "export REDIS_URL=redis://db.test\n");
    assert_refused(&home, "config check", "./.env: new to Baton");
    assert_refused(&home, "init --provider local --platform none", "./.env: new to Baton");
    assert!(check_and_answer(&home, "no").await.contains("SQLite"));
    assert!(check_and_answer(&home, "y").await.contains("Redis"));
    assert_used(&home, "config check", "Redis");
}
