//! `baton config check`: says what a good config amounts to.

use std::io::{self, Write};

use baton_bot_store::Options;

use crate::config::{Config, Source};

pub fn run(source: &Source, config: &Config) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match &source.path {
        Some(path) if !config.warnings.is_empty() => writeln!(out, "{} can be used, but:", path.display())?,
        Some(path) => writeln!(out, "{} is good.", path.display())?,
        None => writeln!(out, "There is no config file, so the environment stands in for one.")?,
    }
    config.warnings.iter().try_for_each(|warning| writeln!(out, "Warning:   {warning}"))?;
    let models = config.models.iter().map(|(name, model)| format!("{name} ({}, {})", model.provider.name(), model.id));
    let models = if config.needs_local_model { "one on this machine, found at the start".into() } else { list(models) };
    writeln!(out, "Models:    {models}")?;
    writeln!(out, "Profiles:  {}", list(config.settings.profiles.keys()))?;
    writeln!(out, "Platforms: {}", list(config.bots.iter().map(|bot| bot.id())))?;
    writeln!(out, "Store:     {}", if matches!(config.store, Options::Redis(_)) { "Redis" } else { "SQLite" })?;
    writeln!(out, "Data:      {}", config.data_dir.display())
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}
