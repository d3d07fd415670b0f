//! A config and its secrets, not yet on the disk.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use toml_edit::Value;

use crate::config::{Asking, Config, ConfigError, Environment, FILE_NAME, Source, agree_to_written, with_local_env};

const HEADING: &str = "\
# Baton's config. `baton doctor` tries it, and `baton config schema` describes every key.
# ${NAME} reads the environment, and then the file .env beside this one.
";

#[derive(Clone)]
pub struct Draft {
    path: PathBuf,
    pub environment: Environment,
    pub text: String,
    /// By the variable that `text` reads each from.
    pub secrets: BTreeMap<String, String>,
}

impl Draft {
    /// Fails at once where saving would overwrite something, or where another config would be read instead.
    pub fn new(named: Option<&Path>, environment: Environment) -> Result<Draft> {
        let usual = || Some(environment.config_folder()?.join(FILE_NAME));
        let path = named.map(Path::to_owned).or_else(usual).context("HOME is not set, so name a file with --config")?;
        let preferred = named.is_none().then(|| PathBuf::from(FILE_NAME));
        let mut in_the_way = preferred.into_iter().chain([path.clone(), path.with_file_name(".env")]);
        if let Some(taken) = in_the_way.find(|path| path.symlink_metadata().is_ok()) {
            bail!(
                "{} exists, and is never overwritten. Move it, or use --config with another folder.",
                taken.display()
            );
        }
        let environment = with_local_env(environment, Asking::IfPossible)?;
        Ok(Draft { path, environment, text: HEADING.into(), secrets: BTreeMap::new() })
    }

    pub fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    pub fn set(&mut self, key: &str, text: &str) {
        self.line(&format!("{key} = {}", literal(text)));
    }

    pub fn set_to_variable(&mut self, key: &str, variable: &str) {
        self.line(&format!("{key} = \"${{{variable}}}\""));
    }

    pub fn read(&self) -> Result<Config, ConfigError> {
        let mut environment = self.environment.clone();
        self.secrets.iter().for_each(|(variable, secret)| environment.set(variable, secret.clone()));
        Config::read(&Source { path: Some(self.path.clone()), text: self.text.clone(), environment, is_local: false })
    }

    /// Writes only a config that can be read, and returns it.
    pub fn save(&self) -> Result<Config> {
        let config = self.read()?;
        if !self.secrets.is_empty() {
            let line = |(variable, secret): (&String, &String)| {
                format!("{variable}=\"{}\"\n", secret.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
            };
            create(&self.path.with_file_name(".env"), &String::from_iter(self.secrets.iter().map(line)))?;
        }
        create(&self.path, &self.text)?;
        agree_to_written(&self.path, &self.text)?;
        let process = Environment::of_process();
        for (variable, secret) in &self.secrets {
            if process.get(variable).is_some_and(|set| set != secret) {
                println!("{variable} has another value in your environment, which would win. Unset it.");
            }
        }
        Ok(config)
    }
}

/// A string that the config's reader takes as it stands.
pub fn literal(text: &str) -> Value {
    text.replace("${", "$${").into()
}

/// A new file that only its owner can read.
fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
        File::options().write(true).create_new(true).mode(0o600).open(path)?.write_all(text.as_bytes())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}
