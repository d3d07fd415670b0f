//! `baton export` and `baton import`.

use anyhow::{Context, Result};
use baton_bot_store::open;
use tokio::io::{BufReader, stdin, stdout};

use crate::config::Config;

/// Each read of stdin is a trip to another thread.
const READ_BYTES: usize = 1 << 20;

pub async fn export(config: &Config) -> Result<()> {
    let count = baton_bot_store::export(open(&config.store).await?.as_ref(), stdout()).await?;
    eprintln!("Exported {count} records.");
    Ok(())
}

pub async fn import(config: &Config) -> Result<()> {
    let store = open(&config.store).await?;
    let input = BufReader::with_capacity(READ_BYTES, stdin());
    let count =
        baton_bot_store::import(&*store, input).await.with_context(|| format!("cannot import {}", name_of_stdin()))?;
    eprintln!("Imported {count} records.");
    Ok(())
}

fn name_of_stdin() -> String {
    std::fs::canonicalize("/dev/stdin").map_or_else(|_| "standard input".into(), |file| file.display().to_string())
}
