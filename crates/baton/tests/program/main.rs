//! The command line, through the real binary.
#![cfg(test)]

mod local_model;
mod small_model;
mod terminal;

use std::io::Write;
use std::process::{Command, Stdio};

use baton_bot_tests::ReservedPort;

/// An empty home, with no config or key, and with ports of its own for local servers.
struct Machine {
    home: tempfile::TempDir,
    ollama_port: ReservedPort,
    llama_port: ReservedPort,
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Machine {
    fn new() -> Machine {
        Machine {
            home: tempfile::tempdir().unwrap(),
            ollama_port: ReservedPort::any(),
            llama_port: ReservedPort::any(),
        }
    }

    /// Writes the user's own config, and returns its path.
    fn configure(&self, text: &str) -> std::path::PathBuf {
        let file = self.home.path().join("baton/baton.toml");
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text).unwrap();
        file
    }

    fn ollama_host(&self) -> String {
        self.ollama_port.address().to_string()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_baton"));
        let home = self.home.path();
        let is_config = |name: &str| {
            name.starts_with("BATON_") || ["_API_KEY", "_TOKEN", "REDIS_URL"].iter().any(|end| name.ends_with(end))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_config(name)) {
            command.env_remove(name);
        }
        command.args(arguments).current_dir(home).env("XDG_CONFIG_HOME", home).env("XDG_DATA_HOME", home);
        command.env("OLLAMA_HOST", self.ollama_host()).env("OLLAMA_MODELS", home.join("models"));
        command.env("LLAMA_ARG_PORT", self.llama_port.number().to_string());
        command
    }

    fn baton(&self, arguments: &[&str], typed: &str) -> Ran {
        run(&mut self.command(arguments), typed)
    }
}

fn run(command: &mut Command, typed: &str) -> Ran {
    let mut running = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    running.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let ended = running.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: ended.status.code(), out: text(ended.stdout), err: text(ended.stderr) }
}
