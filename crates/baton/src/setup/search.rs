//! Chooses a search engine where the model's provider has none, and tries it.

use anyhow::{Context, Result};
use baton_bot_core::ids::ProfileName;
use clap::builder::PossibleValuesParser;

use super::{Attempt, Draft, choose, secret, until_good};
use crate::{checkup, prompt};

const NONE: &str = "none";
const ENGINES: [&str; 4] = ["searxng", "brave", "tavily", NONE];

#[derive(clap::Args)]
#[group(id = "search_flags")]
pub struct Flags {
    /// Who searches the web, if not the model's provider. A key is read from BRAVE_API_KEY or TAVILY_API_KEY
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(ENGINES))]
    search: Option<String>,
    /// The address of that SearXNG
    #[arg(long, value_name = "URL", requires = "search")]
    search_url: Option<String>,
}

pub async fn add(flags: &Flags, draft: Draft, may_ask: bool) -> Result<Draft> {
    if flags.search.is_none() && draft.read()?.tools.profiles[&ProfileName::initial()].searcher.is_some() {
        println!("The model's provider also searches the web, for about a cent a search.");
        return Ok(draft);
    }
    let flagged = flags.search.as_deref().or((!may_ask).then_some(NONE));
    until_good(flagged.is_some(), async |attempt| {
        let mut draft = draft.clone();
        let engine = match flagged {
            Some(name) => name.to_owned(),
            None => choose("This model's server cannot search the web. Who shall?", &ENGINES, NONE)?,
        };
        if engine == NONE && flags.search.is_none() {
            println!("The bot can read pages, but not search for them. `[web]` in the config adds that.");
            return Ok(Some(draft));
        }
        describe(&engine, flags, &mut draft, attempt)?;
        let config = draft.read()?;
        Ok((checkup::report(&checkup::search(&config).await, &config)? == 0).then_some(draft))
    })
    .await
}

fn describe(engine: &str, flags: &Flags, draft: &mut Draft, attempt: Attempt) -> Result<()> {
    draft.line("\n[web]");
    draft.set("search", engine);
    if engine == "searxng" {
        let url = match attempt {
            Attempt::Flagged => flags.search_url.clone().context("--search-url is needed")?,
            _ => prompt::ask("Its address", Some("http://127.0.0.1:8888"))?,
        };
        draft.set("url", &url);
    } else if engine != NONE {
        let variable = format!("{}_API_KEY", engine.to_uppercase());
        secret(draft, &variable, "Its API key", attempt)?;
        draft.set_to_variable("api_key", &variable);
    }
    Ok(())
}
