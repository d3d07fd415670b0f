//! The real binary, with a config, a stand-in for one platform and a model of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use baton_bot_tests::{Place, Platform, Telegram, eventually, program};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::model::Model;

/// The one person whom the config lets in.
pub const OWNER: Place = Place::direct(1);

pub struct Site {
    pub chat: Box<dyn Platform>,
    pub home: tempfile::TempDir,
    pub model: Model,
}

impl Site {
    pub async fn new() -> Site {
        Site::on(Telegram::start(None).await).await
    }

    pub async fn on(chat: impl Platform + 'static) -> Site {
        let site = Site { chat: Box::new(chat), home: tempfile::tempdir().unwrap(), model: Model::start().await };
        site.configure("");
        site
    }

    /// `more` follows the platform's own keys.
    pub fn configure(&self, more: &str) {
        let (url, owner) = (&self.model.url, self.chat.user_id(OWNER.user));
        let model = format!("[models.main]\nbase_url = '{url}'\nmodel = 'm'\nprice = {{ input = 2, output = 10 }}\n");
        let rest = "[http]\nlisten = '127.0.0.1:0'\n[delegation]\ngateway_mode = 'post'\n";
        let config = format!("data_dir = 'data'\n{model}{rest}{}admins = ['{owner}']\n{more}", self.chat.config());
        fs::write(self.home.path().join("baton.toml"), config).unwrap();
    }

    /// Starts `baton` with these words.
    pub fn start(&self, words: &str) -> Process {
        self.spawn(self.command(&program::baton(), words))
    }

    pub fn command(&self, program: &Path, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(&self.home).env_clear().env("BATON_LOG", "debug");
        command.env("BATON_CONFIG", "baton.toml");
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn spawn(&self, mut command: Command) -> Process {
        let output = tempfile::NamedTempFile::new_in(&self.home).unwrap().keep().unwrap();
        let child = command.stdout(output.0.try_clone().unwrap()).stderr(output.0).kill_on_drop(true).spawn().unwrap();
        Process { child, output: output.1 }
    }

    /// Runs `baton` to its end, checks its status, and returns what it printed.
    pub async fn baton(&self, words: &str, status: i32) -> String {
        let mut process = self.start(words);
        assert_eq!(process.ended().await.code(), Some(status), "baton {words}: {}", process.printed());
        process.printed()
    }
}

pub struct Process {
    child: Child,
    output: PathBuf,
}

impl Process {
    /// For a process that was given a pipe as its stdin.
    pub async fn type_line(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    /// Both stdout and stderr.
    pub fn printed(&self) -> String {
        fs::read_to_string(&self.output).unwrap()
    }

    /// Waits for a line with these words, and returns the rest of it.
    pub async fn expect(&self, words: &str) -> String {
        let rest = || Some(self.printed().split_once(words)?.1.split_once('\n')?.0.to_owned());
        eventually(rest, || format!("no {words:?} in {}", self.printed())).await
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap(), signal).unwrap();
    }

    pub async fn ended(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap(), || format!("it runs on: {:?}", fs::read_to_string(&self.output)))
            .await
    }
}
