//! Work passes between the real binary, outside agents and a person's own clone.

mod real_agents;
mod vendors;

use std::fs;
use std::path::{Path, PathBuf};

use baton_bot_tests::{Place, ReservedPort, program};
use serde_json::json;
use tempfile::TempDir;

use crate::code::{git, project};
use crate::model::script;
use crate::site::{OWNER, Site};

/// A person's home, with a clone of the workspace.
struct Laptop {
    home: TempDir,
    clone: PathBuf,
    /// The address of the bot's API. Without one, it has the bot's config.
    api: Option<String>,
}

impl Laptop {
    fn beside(repository: &Path) -> Laptop {
        let home = tempfile::tempdir().unwrap();
        git(&home, &format!("clone -q {} shop", repository.display()));
        Laptop { clone: home.path().join("shop").canonicalize().unwrap(), home, api: None }
    }

    /// Runs `baton` in that folder as this user, checks its status, and returns what it printed.
    async fn baton(&self, site: &Site, folder: &Path, user: &str, words: &str, status: i32) -> String {
        let mut command = site.command(&program::baton(), words);
        command.current_dir(folder).env("HOME", self.home.path()).env("USER", user).env_remove("BATON_LOG");
        match &self.api {
            Some(url) => command.env("BATON_URL", url).env("BATON_TOKEN", format!("the-token-of-{user}")),
            None => command.env("BATON_CONFIG", site.home.path().join("baton.toml")),
        };
        command.stdin(std::process::Stdio::null());
        let mut process = site.spawn(command);
        assert_eq!(process.ended().await.code(), Some(status), "baton {words}: {}", process.printed());
        process.printed()
    }

    /// Pushes the clone's newest session, and resumes it in the chat. Returns what `push` printed.
    async fn push_and_resume(&self, site: &Site) -> String {
        site.chat.say(OWNER, "hello");
        site.chat.expect(OWNER, "heard: hello").await;
        let words = format!("push --chat telegram:{}", site.chat.address(OWNER).0);
        let printed = self.baton(site, &self.clone, "ana", &words, 0).await;
        let offer = site.chat.expect(OWNER, "that was pushed here").await;
        site.chat.press(OWNER, &offer, "Resume");
        site.chat.expect(OWNER, "have the pushed code").await;
        printed
    }

    /// Returns the folder and the session's id, from the command that it prints.
    async fn pull(&self, site: &Site, words: &str) -> (PathBuf, String) {
        let printed = self.baton(site, &self.clone, "ana", &format!("pull {words}"), 0).await;
        (printed.split('\'').nth(1).unwrap().into(), printed.split_whitespace().last().unwrap().into())
    }

    fn claude_sessions(&self, folder: &Path) -> PathBuf {
        self.home.path().join(".claude").join(baton_bot_core::session_files::project_folder(folder.to_str().unwrap()))
    }
}

#[tokio::test]
async fn a_session_is_pushed_with_its_diff_and_its_task_is_pulled_and_handed_back() {
    let (site, repository) = project("").await;
    let _bot = site.start("run");
    push_pull_and_hand_back(&site, &Laptop::beside(repository.path()), "ana", "ana has pulled it").await;
}

#[tokio::test]
async fn the_same_works_through_the_api_from_a_machine_with_no_config() {
    let (site, repository) = project("").await;
    let port = ReservedPort::any();
    let token = |name: &str, place: Place| {
        let (user, chat) = (site.chat.user_id(place.user), site.chat.address(place).0);
        format!("{name} = {{ token = 'the-token-of-{name}', user = 'telegram:{user}', chats = ['telegram:{chat}'] }}\n")
    };
    let tokens = token("ana", OWNER) + &token("bob", Place::direct(2));
    let config = site.home.path().join("baton.toml");
    let api = format!("[api]\nlisten = '{}'\n[api.tokens]\n{tokens}", port.address());
    let colleague = format!("allow_users = ['{}']\nadmins =", site.chat.user_id(2));
    fs::write(&config, fs::read_to_string(&config).unwrap().replace("admins =", &colleague) + &api).unwrap();
    let bot = site.start("run");
    bot.expect("the API is at").await;
    let laptop = Laptop { api: Some(format!("http://{}", port.address())), ..Laptop::beside(repository.path()) };
    push_pull_and_hand_back(&site, &laptop, "ana", "There is no task 1").await;

    let mut noise = vec![0; 7_000_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    fs::write(laptop.clone.join("noise.bin"), noise).unwrap();
    assert!(laptop.baton(&site, &laptop.clone, "ana", "push", 1).await.contains("the limit is 6 MB"));
    let elsewhere = laptop.baton(&site, laptop.home.path(), "ana", "pull 1 --to codex", 1).await;
    assert!(elsewhere.contains("needs a clone"), "{elsewhere}");
}

/// `holder` is what the chat calls Ana, and `refusal` what Bob is told when he pulls her task.
async fn push_pull_and_hand_back(site: &Site, laptop: &Laptop, holder: &str, refusal: &str) {
    let line = |id: &str, parent: &str, words: &str| {
        let message = json!({"role": "user", "content": words});
        json!({"type": "user", "uuid": id, "parentUuid": parent, "message": message}).to_string() + "\n"
    };
    let sessions = laptop.claude_sessions(&laptop.clone);
    fs::create_dir_all(&sessions).unwrap();
    let first = json!({"type": "user", "uuid": "1", "cwd": laptop.clone, "message": {"content": "It is CAUSE-91."}});
    fs::write(sessions.join("a.jsonl"), format!("{first}\n")).unwrap();
    fs::write(laptop.clone.join("draft.txt"), "FROM-THE-LAPTOP\n").unwrap();
    fs::write(laptop.clone.join(".env"), "PASSWORD=not-for-the-chat\n").unwrap();
    let status = git(&laptop.clone, "status --porcelain");

    let printed = laptop.push_and_resume(site).await;
    assert!(printed.contains("+FROM-THE-LAPTOP") && printed.contains("too large: .env"), "{printed}");
    assert!(!site.model.request("CAUSE-91", 0).await.to_string().contains("not-for-the-chat"));

    let write = json!(["write_file", {"path": "chat.txt", "content": "FROM-THE-CHAT"}]);
    site.chat.command(OWNER, &format!("delegate go on {}", script(json!([write, {"held": "Back again."}]))));
    site.model.request("FROM-THE-CHAT", 0).await;
    let (folder, id) = laptop.pull(site, "1 --to claude-code").await;
    assert_eq!(fs::read_to_string(folder.join("draft.txt")).unwrap(), "FROM-THE-LAPTOP\n");
    assert_eq!(fs::read_to_string(folder.join("chat.txt")).unwrap(), "FROM-THE-CHAT");
    assert!(!folder.join(".env").exists());
    assert_eq!(git(&laptop.clone, "status --porcelain"), status);

    assert!(laptop.baton(site, &laptop.clone, "bob", "pull 1 --to codex", 1).await.contains(refusal));
    assert!(site.baton("agents", 0).await.contains(&format!("pulled by {holder}")));
    site.chat.command(OWNER, "agents steer 1 --reopen more");
    site.chat.expect(OWNER, &format!("{holder} has pulled 1")).await;

    let file = laptop.claude_sessions(&folder).join(format!("{id}.jsonl"));
    fs::write(&file, fs::read_to_string(&file).unwrap() + &line("later", "the last", "FINDING-AT-HOME")).unwrap();
    fs::write(folder.join("home.txt"), "made at home\n").unwrap();
    site.model.release();
    laptop.baton(site, &folder, "ana", "push", 0).await;
    site.model.request("FINDING-AT-HOME", 0).await;
    assert!(site.chat.expect(OWNER, "Back again.").await.text.contains("3 files changed"));

    let (folder, _) = laptop.pull(site, "1 --to codex").await;
    assert!(folder.join("home.txt").exists());
    site.chat.command(OWNER, "agents take 1");
    site.chat.expect(OWNER, &format!("is back from {holder}")).await;
    assert!(laptop.baton(site, &folder, "ana", "push", 1).await.contains("no longer held"));
}

#[tokio::test]
async fn what_is_no_session_or_too_large_is_not_pushed() {
    let site = Site::new().await;
    fs::write(site.home.path().join("notes.jsonl"), "# Notes").unwrap();
    assert!(site.baton("push notes.jsonl", 1).await.contains("it is not JSON Lines"));
    fs::File::create(site.home.path().join("huge.jsonl")).unwrap().set_len(200_000_001).unwrap();
    assert!(site.baton("push huge.jsonl", 1).await.contains("over the limit of 200 MB"));
}
