//! The log, with every configured secret masked.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use baton_bot_core::secrets::Redactor;
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

use crate::config::Environment;

const MAX_FILE_BYTES: u64 = 5_000_000;

#[derive(Clone)]
pub struct Log(Arc<Mutex<Sink>>);

struct Sink {
    to: Box<dyn Write + Send>,
    redactor: Redactor,
}

impl Log {
    pub fn to(output: impl Write + Send + 'static) -> Log {
        Log(Arc::new(Mutex::new(Sink { to: Box::new(output), redactor: Redactor::default() })))
    }

    /// Appends to a file, which starts again if earlier runs have made it large.
    pub fn to_file(path: &Path) -> io::Result<Log> {
        let file = crate::data_dir::private_file().append(true).open(path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            file.set_len(0)?;
        }
        Ok(Log::to(file))
    }

    pub fn mask(&self, secrets: &[String]) {
        self.0.lock().redactor = Redactor::new(secrets.to_vec());
    }

    /// Makes this the process's log. `usual` holds unless `BATON_LOG` names a level.
    pub fn install(&self, usual: LevelFilter, environment: &Environment) -> Result<()> {
        let level = environment.get("BATON_LOG").map_or(Ok(usual), str::parse).context("BATON_LOG is not a level")?;
        let filter = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("baton", level);
        let log = self.clone();
        let lines = fmt::layer().with_writer(move || log.clone());
        let lines = match environment.get("BATON_LOG_FORMAT") {
            Some("json") => lines.json().boxed(),
            _ => lines.with_target(false).boxed(),
        };
        Ok(tracing_subscriber::registry().with(lines).with(filter).try_init()?)
    }
}

/// Each write is one whole event, so no secret is split between two.
impl Write for Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let Sink { to, redactor } = &mut *self.0.lock();
        to.write_all(redactor.text(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().to.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_in_an_event_is_masked() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let log = Log::to_file(file.path()).unwrap();
        log.mask(&["123:token".into()]);
        let subscriber = tracing_subscriber::registry().with(fmt::layer().with_writer(move || log.clone()));
        tracing::subscriber::with_default(subscriber, || tracing::error!(url = "/bot123:token/getMe", "failed"));
        assert!(std::fs::read_to_string(file.path()).unwrap().contains("/bot[secret withheld]/getMe"));
    }
}
