//! The current folder may be a stranger's. Its `baton.toml` and `.env` can name programs to run and servers to send keys
//! to, so they count only once the user has agreed to their content.

use std::fs::{self, DirBuilder};
use std::io::{self, IsTerminal};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use baton_bot_core::ids::digest;

use super::environment::Environment;
use super::source::{ConfigError, ENV_FILE, FILE_NAME, Files};
use crate::prompt;

/// Whether a question may be put to whoever sits at the terminal.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    IfPossible,
    Never,
}

/// Whether the current folder's `files` may be used. With nobody to ask it fails, since going on without them would
/// quietly use another model or store.
pub fn obtain(files: &Files, environment: &Environment, asking: Asking) -> Result<bool, ConfigError> {
    let agreed = record_path(environment).and_then(|record| fs::read_to_string(record).ok());
    if environment.config_folder().is_some_and(|own| is_current_folder(&own)) || agreed == Some(fingerprint(files)) {
        return Ok(true);
    }
    let (names, way) = match files {
        Files { config: None, .. } => (format!("./{ENV_FILE}"), "export its variables"),
        Files { env: None, .. } => (format!("./{FILE_NAME}"), "name it once with `--config baton.toml`"),
        _ => (format!("./{FILE_NAME} and ./{ENV_FILE}"), "name it once with `--config baton.toml`"),
    };
    let state = if agreed.is_some() { "changed since you agreed" } else { "new to Baton" };
    let risk = format!("{names}: {state}. Such a file can run programs, and send your keys to any server");
    if asking == Asking::Never || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(ConfigError(format!(
            "{risk}. Read it. Then agree with `baton config check` in a terminal, or {way}"
        )));
    }
    let answer = prompt::ask(&format!("{risk}.\nHave you read it, and shall Baton use it? (yes, no)"), Some("no"));
    let agrees = answer.is_ok_and(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes"));
    if agrees && let Err(error) = record(files, environment) {
        eprintln!("Baton will ask again, as it cannot keep your answer: {error}");
    }
    Ok(agrees)
}

/// For a config that the user has named or had Baton write. Only the current folder's needs a record.
pub fn imply(path: &Path, files: &Files, environment: &Environment) {
    if path.ends_with(FILE_NAME) && is_current_folder(&path.with_file_name(".")) {
        // A service often has no home to write in, and names its config every time.
        let _ = record(files, environment);
    }
}

fn record(files: &Files, environment: &Environment) -> io::Result<()> {
    let path = record_path(environment).ok_or_else(|| io::Error::other("HOME is not set"))?;
    DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""))?;
    fs::write(path, fingerprint(files))
}

/// One record for each folder, since the same words name other programs elsewhere.
fn record_path(environment: &Environment) -> Option<PathBuf> {
    let folder = std::env::current_dir().ok()?;
    Some(environment.config_folder()?.join("agreed").join(digest(&folder.to_string_lossy())))
}

fn fingerprint(files: &Files) -> String {
    [&files.config, &files.env].map(|text| text.as_deref().map(digest).unwrap_or_default()).join(" ")
}

fn is_current_folder(folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| std::env::current_dir().is_ok_and(|current| current == folder))
}
