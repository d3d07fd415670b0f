//! The tools, through their traits, on real folders and with real programs.

mod accepting;
mod advice;
mod catalog;
mod changes;
mod checks;
mod confined;
mod documents;
mod encodings;
mod files;
mod git;
mod inbox;
mod mcp;
mod picture;
mod remote;
mod samples;
mod search;
mod secret_files;
mod shell;
mod skills;
mod web;

use std::path::PathBuf;

use baton_bot_core::change::{Committed, LeftOut, Origin, Start};
use baton_bot_core::ids::{ProfileName, SessionId, SpaceId};
use baton_bot_core::ports::repositories::Repositories;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput, Tools};
use baton_bot_core::ports::workspaces::{Workspace, Workspaces};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Group, Options, ProfileOptions, Toolbox};

/// A folder with `baton.toml`, `data/` and a shared workspace `work/`.
struct Bench {
    tools: Toolbox,
    workspace: Workspace,
    session: SessionId,
    folder: TempDir,
}

impl Bench {
    fn new() -> Bench {
        Bench::with(|_, _| {})
    }

    fn with(adjust: impl FnOnce(&mut Options, &mut ProfileOptions)) -> Bench {
        let folder = tempfile::tempdir().unwrap();
        let mut options = Options {
            data_dir: folder.path().join("data"),
            hidden: vec![folder.path().join("baton.toml")],
            launcher: Some(baton_bot_tests::program::example("launcher")),
            ..Options::default()
        };
        let mut profile = ProfileOptions { workspace: Some(folder.path().join("work")), ..ProfileOptions::default() };
        profile.groups.insert(Group::Shell);
        adjust(&mut options, &mut profile);
        options.profiles.insert(ProfileName::initial(), profile);
        let workspace =
            Workspace { space: SpaceId::new("chat_1"), profile: ProfileName::initial(), ..Workspace::default() };
        let bench =
            Bench { tools: Toolbox::new(options).unwrap(), workspace, session: SessionId::new("chat/s1"), folder };
        bench.put("baton.toml", "PRIVATE");
        std::fs::create_dir(bench.path("work")).unwrap();
        bench
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    fn get(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    async fn call(&self, name: &str, arguments: Value) -> ToolOutput {
        let session = self.session.clone();
        let workspace = self.workspace.clone();
        let output = self.tools.run(&ToolJob { session, workspace, name: name.into(), arguments }).await;
        assert!(output.text.len() <= baton_bot_core::ports::tools::MAX_OUTPUT_BYTES);
        output
    }

    async fn ok(&self, name: &str, arguments: Value) -> String {
        let output = self.call(name, arguments.clone()).await;
        assert!(!output.failed, "{name} {arguments}: {}", output.text);
        output.text
    }

    async fn fails(&self, name: &str, arguments: Value, cause: &str) {
        let output = self.call(name, arguments.clone()).await;
        assert!(output.failed && output.text.contains(cause), "{name} {arguments}: {output:?}");
    }

    async fn read_file(&self, path: &str) -> String {
        self.ok("read_file", json!({ "path": path })).await
    }

    /// The output of a command that succeeds.
    async fn sh(&self, command: &str) -> String {
        self.ok("shell", json!({ "command": command })).await.trim_end_matches("[Exit code 0]").trim().to_owned()
    }
}

/// Waits for something that is bound to happen.
async fn until(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if happened().await {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    panic!("gave up waiting for {what}");
}

/// Serves on a free loopback port, which it returns.
async fn serve(routes: axum::Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, routes).into_future());
    port
}
