//! `baton backup`, `baton export` and `baton import`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use baton_bot_store::{Options, open};
use tokio::io::{BufReader, stdin, stdout};

use crate::config::Config;

/// Each read of stdin is a trip to another thread.
const READ_BYTES: usize = 1 << 20;

pub fn back_up(config: &Config, copy: &Path) -> Result<()> {
    let Options::Sqlite(file) = &config.store else {
        bail!("Redis makes its own copy as of one instant: run `redis-cli --rdb {}`", copy.display())
    };
    baton_bot_store::back_up(file, copy).context("no backup was made")?;
    eprintln!("Wrote {}. To restore it, stop Baton and put it in the place of {}.", copy.display(), file.display());
    Ok(())
}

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
