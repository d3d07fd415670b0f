//! A real Gitea, with the user `acme` and its empty private repository `shop`.

use std::fs;
use std::net::TcpStream;
use std::process::Stdio;

use baton_bot_tests::{ReservedPort, eventually};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

pub struct Gitea {
    pub url: String,
    pub token: String,
    _server: Child,
    _port: ReservedPort,
    _home: TempDir,
}

impl Gitea {
    pub async fn start() -> Gitea {
        let (home, port) = (tempfile::tempdir().unwrap(), ReservedPort::any());
        let url = format!("http://{}", port.address());
        let config = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = {url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [cron.update_checker]\nENABLED = false\n[oauth2]\nENABLED = false\n",
            port.number()
        );
        fs::write(home.path().join("app.ini"), config).unwrap();
        let gitea = |words: &str| {
            let mut command = Command::new("gitea");
            command.arg("--work-path").arg(home.path()).arg("--config").arg(home.path().join("app.ini"));
            command.args(words.split(' ')).env("HOME", home.path()).kill_on_drop(true);
            command
        };
        let mut printed = String::new();
        for words in [
            "migrate",
            "admin user create --username acme --email acme@example.com --random-password --must-change-password=false",
            "admin user generate-access-token --username acme --scopes write:repository,write:user --raw",
        ] {
            let output = gitea(words).output().await.expect("scripts/test --all obtains gitea");
            assert!(output.status.success(), "gitea {words}: {output:?}");
            printed = String::from_utf8(output.stdout).unwrap();
        }
        // Its log shares stdout, and is written by another thread.
        let is_token = |word: &&str| word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let token = printed.split_whitespace().find(is_token).expect(&printed).to_owned();
        let server = gitea("web").stdout(Stdio::null()).spawn().unwrap();
        eventually(|| TcpStream::connect(port.address()).ok(), || "Gitea does not listen".into()).await;
        let gitea = Gitea { url, token, _server: server, _port: port, _home: home };
        gitea.post("user/repos", json!({"name": "shop", "private": true})).await.unwrap();
        gitea
    }

    /// For the test's own git.
    pub fn remote(&self) -> String {
        format!("{}/acme/shop.git", self.url.replace("//", &format!("//acme:{}@", self.token)))
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ask(Method::GET, path, Value::Null).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        self.ask(Method::POST, path, body).await
    }

    async fn ask(&self, method: Method, path: &str, body: Value) -> Result<Value, String> {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.request(method, format!("{}/api/v1/{path}", self.url)).bearer_auth(&self.token);
        let response = request.json(&body).send().await.unwrap();
        match response.status().is_success() {
            true => Ok(response.json().await.unwrap_or_default()),
            false => Err(response.text().await.unwrap()),
        }
    }
}
