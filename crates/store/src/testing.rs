//! A real Redis for one test.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::RedisOptions;

const PATIENCE: Duration = Duration::from_secs(30);

/// A `redis-server` on a free loopback port, with its data in a temporary folder. Dropping it kills it.
///
/// The variable `BATON_TEST_REDIS_SERVER` names another program, such as `valkey-server`.
///
/// # Panics
///
/// If the server does not start.
pub struct RedisServer {
    port: u16,
    flags: Vec<String>,
    folder: TempDir,
    process: Option<Child>,
}

impl RedisServer {
    /// One that keeps its data across [`Self::kill`] and [`Self::restart`].
    pub fn start() -> Self {
        Self::with_config("appendonly yes", &[])
    }

    /// As [`Self::start`], with the data of an RDB file.
    pub fn from_dump(file: &Path) -> Self {
        let mut server = Self::with_config("", &[]);
        std::fs::copy(file, server.folder().join("dump.rdb")).expect("a dump to copy");
        server.restart();
        assert_eq!(server.ask("CONFIG SET appendonly yes"), "+OK");
        server
    }

    /// `config` is added to its configuration file, with `{port}` and `{spare}` standing for its port and another.
    pub fn with_config(config: &str, flags: &[&str]) -> Self {
        // Another test may take a port between our finding it and the server binding it.
        let mut log = String::new();
        for _ in 0..5 {
            let [port, spare] = free_ports();
            let folder = tempfile::tempdir().expect("a temporary folder");
            let config = format!("bind 127.0.0.1\nport {port}\nsave \"\"\n{config}\n");
            let config = config.replace("{port}", &port.to_string()).replace("{spare}", &spare.to_string());
            std::fs::write(folder.path().join("redis.conf"), config).expect("a writable folder");
            let flags = flags.iter().map(|flag| flag.to_string()).collect();
            let mut server = RedisServer { port, flags, folder, process: None };
            match server.launch() {
                Ok(()) => return server,
                Err(output) => log = output,
            }
        }
        panic!("Redis did not start:\n{log}");
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn options(&self) -> RedisOptions {
        RedisOptions::new(self.url())
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Sends one command without a password or TLS, and returns the answer as Redis wrote it.
    pub fn ask(&self, command: &str) -> String {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).expect("a running server");
        socket.write_all(format!("{command}\r\nECHO end-of-answer\r\n").as_bytes()).expect("a running server");
        let mut answer = String::new();
        let mut chunk = [0; 4096];
        while !answer.contains("end-of-answer") {
            let length = socket.read(&mut chunk).expect("an answer");
            assert!(length > 0, "Redis hung up after {command}: {answer}");
            answer.push_str(&String::from_utf8_lossy(&chunk[..length]));
        }
        answer.trim_end_matches("$13\r\nend-of-answer\r\n").trim_end().to_owned()
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// On the same port, with the same data and an empty script cache.
    pub fn restart(&mut self) {
        self.kill();
        self.launch().unwrap_or_else(|log| panic!("Redis did not restart:\n{log}"));
    }

    fn launch(&mut self) -> Result<(), String> {
        let program = std::env::var("BATON_TEST_REDIS_SERVER").unwrap_or_else(|_| "redis-server".into());
        let log = self.folder().join("redis.log");
        let process = Command::new(&program)
            .arg(self.folder().join("redis.conf"))
            .args(&self.flags)
            .current_dir(self.folder())
            .stdin(Stdio::null())
            .stdout(std::fs::File::create(&log).expect("a writable folder"))
            .spawn()
            .unwrap_or_else(|error| panic!("{program}: {error}. `scripts/test` obtains it."));
        let process = self.process.insert(process);
        let began = Instant::now();
        loop {
            let output = std::fs::read_to_string(&log).unwrap_or_default();
            if output.contains("Ready to accept") || output.contains("+monitor") {
                return Ok(());
            }
            if !matches!(process.try_wait(), Ok(None)) || began.elapsed() > PATIENCE {
                return Err(output);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

fn free_ports() -> [u16; 2] {
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").expect("a free port"));
    listeners.each_ref().map(|listener| listener.local_addr().expect("a bound socket").port())
}
