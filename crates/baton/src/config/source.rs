//! Where the config comes from: a file, or else the usual variables.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use baton_bot_models::Provider;

use super::consent::{self, Asking};
use super::dotenv;
use super::environment::Environment;

pub const FILE_NAME: &str = "baton.toml";
pub const ENV_FILE: &str = ".env";

/// Table, key, and the variable that stands in for it when there is no file.
const STAND_INS: &[(&str, &str, &str)] = &[
    ("store", "url", "REDIS_URL"),
    ("telegram", "token", "TELEGRAM_BOT_TOKEN"),
    ("discord", "token", "DISCORD_BOT_TOKEN"),
    ("slack", "bot_token", "SLACK_BOT_TOKEN"),
    ("slack", "app_token", "SLACK_APP_TOKEN"),
];

/// The keys that a platform logs in with, each with its usual variable.
pub fn tokens_of(platform: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    STAND_INS.iter().filter(move |(table, ..)| *table == platform).map(|(_, key, variable)| (*key, *variable))
}

/// One line for each problem: `FILE:LINE: CAUSE`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

impl ConfigError {
    pub fn about(path: &Path, cause: impl std::fmt::Display) -> Self {
        ConfigError(format!("{}: {cause}", path.display()))
    }

    /// Problems at byte offsets in `text`.
    pub(super) fn at(path: &Path, text: &str, problems: impl IntoIterator<Item = (usize, String)>) -> Self {
        let line = |at| 1 + text.bytes().take(at).filter(|byte| *byte == b'\n').count();
        let lines = problems.into_iter().map(|(at, cause)| format!("{}:{}: {cause}", path.display(), line(at)));
        ConfigError(lines.collect::<Vec<_>>().join("\n"))
    }
}

/// The text of a config and of the `.env` beside it, where they exist.
#[derive(Default)]
pub(super) struct Files {
    pub config: Option<String>,
    pub env: Option<String>,
}

impl Files {
    fn read(path: &Path) -> Result<Files, ConfigError> {
        Ok(Files { config: Some(read_text(path)?), env: read_env(&path.with_file_name(ENV_FILE))? })
    }
}

#[derive(Clone, Default)]
pub struct Source {
    /// `None`: there is no file, and `text` is made from the variables.
    pub path: Option<PathBuf>,
    pub text: String,
    pub environment: Environment,
    /// Nobody named it: it was found in the current folder.
    pub is_local: bool,
}

impl Source {
    /// The file that was named, or `baton.toml` here if the user agrees, or that in the user's config folder.
    pub fn find(named: Option<&Path>, environment: Environment) -> Result<Source, ConfigError> {
        Source::search(named, environment, Asking::IfPossible)
    }

    /// The same config as it is now. It asks nothing.
    pub fn find_again(&self) -> Result<Source, ConfigError> {
        Source::search(self.path.as_deref().filter(|_| !self.is_local), Environment::of_process(), Asking::Never)
    }

    fn search(named: Option<&Path>, environment: Environment, asking: Asking) -> Result<Source, ConfigError> {
        if let Some(path) = named {
            let files = Files::read(path)?;
            consent::imply(path, &files, &environment);
            return Source::of(path, files, environment);
        }
        let local = Path::new(FILE_NAME);
        if local.is_file() {
            let files = Files::read(local)?;
            if consent::obtain(&files, &environment, asking)? {
                return Ok(Source { is_local: true, ..Source::of(local, files, environment)? });
            }
        }
        if let Some(own) = environment.config_folder().map(|folder| folder.join(FILE_NAME)).filter(|own| own.exists()) {
            return Source::of(&own, Files::read(&own)?, environment);
        }
        // The `.env` of a config that was declined is declined with it.
        let environment = if local.is_file() { environment } else { with_local_env(environment, asking)? };
        Ok(Source { text: stand_in(&environment), environment, ..Source::default() })
    }

    fn of(path: &Path, files: Files, environment: Environment) -> Result<Source, ConfigError> {
        Ok(Source {
            path: Some(path.to_owned()),
            text: files.config.unwrap_or_default(),
            environment: environment.with_file(&path.with_file_name(ENV_FILE), &files.env.unwrap_or_default()),
            is_local: false,
        })
    }

    /// What relative paths in the config start from.
    pub(super) fn folder(&self) -> PathBuf {
        let path = self.path.as_deref().unwrap_or(Path::new(FILE_NAME));
        std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).parent().map(Path::to_owned).unwrap_or_default()
    }

    /// The files that may hold secrets.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.path.iter().cloned().chain([self.folder().join(ENV_FILE)]).filter(|path| path.is_file()).collect()
    }

    pub fn error(&self, problems: Vec<(usize, String)>) -> ConfigError {
        let Some(path) = &self.path else {
            let lines =
                problems.iter().map(|(_, cause)| format!("the environment, as there is no {FILE_NAME}: {cause}"));
            return ConfigError(lines.collect::<Vec<_>>().join("\n"));
        };
        ConfigError::at(path, &self.text, problems)
    }
}

/// The user agrees to what they have had Baton write.
pub fn agree_to_written(path: &Path, text: &str) -> Result<(), ConfigError> {
    let files = Files { config: Some(text.to_owned()), env: read_env(&path.with_file_name(ENV_FILE))? };
    consent::imply(path, &files, &Environment::of_process());
    Ok(())
}

/// Adds `./.env`, if the user agrees. One that is only some other program's is passed over unasked.
pub fn with_local_env(environment: Environment, asking: Asking) -> Result<Environment, ConfigError> {
    let path = Path::new(ENV_FILE);
    let Some(text) = read_env(path)? else { return Ok(environment) };
    let mut names = dotenv::parse(&text).into_iter().filter_map(|line| line.binding);
    let matters = names.any(|(name, _)| is_read_without_config(&name) && environment.get(&name).is_none());
    if matters && consent::obtain(&Files { config: None, env: Some(text.clone()) }, &environment, asking)? {
        return Ok(environment.with_file(path, &text));
    }
    Ok(environment)
}

fn is_read_without_config(variable: &str) -> bool {
    let is_a_providers = |provider: &Provider| {
        provider.key_variables().contains(&variable)
            || variable == format!("{}_BASE_URL", provider.name().to_uppercase())
    };
    STAND_INS.iter().any(|(_, _, stand_in)| *stand_in == variable)
        || Provider::ALL.iter().any(is_a_providers)
        || ["BATON_", "OLLAMA_", "LLAMA_", "HF_ENDPOINT", "MODEL_API_KEY", "XDG_"]
            .iter()
            .any(|start| variable.starts_with(start))
}

pub(super) fn read_env(path: &Path) -> Result<Option<String>, ConfigError> {
    // A Python environment is often a folder of this name.
    path.is_file().then(|| read_text(path)).transpose()
}

/// The text of a config that reads the variables that are set.
fn stand_in(environment: &Environment) -> String {
    let mut text = String::new();
    for keys in STAND_INS.chunk_by(|one, next| one.0 == next.0) {
        if keys.iter().any(|(_, _, variable)| environment.get(variable).is_some()) {
            let _ = writeln!(text, "[{}]", keys[0].0);
            for (_, key, variable) in keys {
                let _ = writeln!(text, "{key} = \"${{{variable}}}\"");
            }
        }
    }
    text
}

/// Without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, ConfigError> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err(ConfigError::about(path, "save it as UTF-8"))
        }
        Err(error) => Err(ConfigError::about(path, format!("cannot be read: {error}"))),
    }
}
