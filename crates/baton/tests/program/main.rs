//! The command line, through the real binary.
#![cfg(test)]

mod local_model;
mod terminal;

use std::io::Write;
use std::process::{Command, Stdio};

use tokio::net::TcpSocket;

/// An empty home, with no config or key, and with ports of its own for local servers.
struct Machine {
    home: tempfile::TempDir,
    ollama_port: u16,
    llama_port: u16,
    /// Hold those ports without listening, so that they refuse connections and no other test gets them.
    ollama_socket: Option<TcpSocket>,
    llama_socket: Option<TcpSocket>,
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Machine {
    fn new() -> Machine {
        let [(ollama_port, ollama_socket), (llama_port, llama_socket)] = [(); 2].map(|()| {
            let socket = TcpSocket::new_v4().unwrap();
            socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
            (socket.local_addr().unwrap().port(), Some(socket))
        });
        Machine { home: tempfile::tempdir().unwrap(), ollama_port, llama_port, ollama_socket, llama_socket }
    }

    fn ollama_host(&self) -> String {
        format!("127.0.0.1:{}", self.ollama_port)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (mut command, home) = (Command::new(env!("CARGO_BIN_EXE_baton")), self.home.path());
        let is_config = |name: &str| {
            name.starts_with("BATON_") || ["_API_KEY", "_TOKEN", "REDIS_URL"].iter().any(|end| name.ends_with(end))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_config(name)) {
            command.env_remove(name);
        }
        command.args(arguments).current_dir(home).env("XDG_CONFIG_HOME", home).env("XDG_DATA_HOME", home);
        command.env("OLLAMA_HOST", self.ollama_host()).env("OLLAMA_MODELS", home.join("models"));
        command.env("LLAMA_ARG_PORT", self.llama_port.to_string());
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
