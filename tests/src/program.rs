//! The workspace's own programs, for tests in packages for which Cargo does not build them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::Value;

/// The `baton` binary, built from the sources as they are now.
pub fn baton() -> PathBuf {
    // An example among the targets gives dependencies the features that tests have, so that none is built twice.
    static BATON: LazyLock<PathBuf> = LazyLock::new(|| build("baton", &["--bin", "baton", "--example", "launcher"]));
    BATON.clone()
}

/// An example, built from the sources as they are now.
pub fn example(name: &'static str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<&str, PathBuf>> = Mutex::new(BTreeMap::new());
    BUILT.lock().unwrap().entry(name).or_insert_with(|| build(name, &["--example", name])).clone()
}

/// After `cargo test --workspace` there is nothing left to do.
fn build(name: &str, targets: &[&str]) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--workspace", "--message-format=json-render-diagnostics"]).args(targets);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Cargo set these for the test. Some build scripts watch them, and would run again.
    let is_the_tests = |variable: &str| variable.starts_with("CARGO_PKG_") || variable.starts_with("CARGO_MANIFEST_");
    for (variable, _) in std::env::vars().filter(|(variable, _)| is_the_tests(variable)) {
        cargo.env_remove(variable);
    }
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut artifacts = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let program = artifacts.find(|artifact| artifact["target"]["name"] == name && artifact["executable"].is_string());
    program.unwrap()["executable"].as_str().unwrap().into()
}
