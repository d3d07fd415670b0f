//! `baton doctor`: tries everything in the config, and says how to mend what fails.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use baton_bot_core::text;

use crate::config::{Config, Source};
use crate::{checkup, data_dir, local};

pub async fn run(source: &Source, mut config: Config) -> Result<ExitCode> {
    data_dir::prepare(&config.data_dir)?;
    if config.needs_local_model {
        match local::running(&source.environment).await? {
            Some(found) => config.set_local_model(found),
            None => {
                config.models.clear();
                writeln!(io::stdout(), "No model is configured or running. The first start sets up a local one.")?;
            }
        }
    }
    let (platforms, store, tools, models, search) = tokio::join!(
        checkup::platforms(&config),
        checkup::store(&config),
        checkup::tools(&config, &source.environment),
        checkup::models(&config),
        checkup::search(&config),
    );
    let sections = Vec::from_iter(
        [checkup::config(&config), platforms, models, search, store, tools, checkup::secrets(&config)]
            .into_iter()
            .flatten(),
    );
    let failures = checkup::report(&sections, &config)?;
    let verdict = if failures == 0 { "Nothing".into() } else { text::count(failures, "check", "checks") };
    writeln!(io::stdout(), "\n{verdict} failed.")?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
