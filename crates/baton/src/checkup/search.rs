//! Searches the web once with each thing that a profile would search with.

use std::collections::BTreeMap;

use baton_bot_core::ports::adapter::Finding;
use baton_bot_tools::{Group, Toolbox};
use futures::future::join_all;

use super::{Section, advice};
use crate::config::Config;

const SET_UP: &str =
    "Under [web], set `search` to searxng, brave or tavily, or `model` to one whose provider searches.";

pub async fn search(config: &Config) -> Vec<Section> {
    let Ok(toolbox) = Toolbox::new(config.tools.clone()) else { return Vec::new() };
    let mut alike = BTreeMap::new();
    for (name, profile) in &config.tools.profiles {
        if profile.groups.contains(&Group::Web) && !profile.has_agent {
            alike.entry(format!("{:?}", profile.searcher)).or_insert((profile, Vec::new())).1.push(name.as_str());
        }
    }
    let trials = alike.into_values().map(async |(profile, names)| {
        let finding = match toolbox.try_search(profile).await {
            None => Finding::Warning(advice("There is no `web_search`, so only known pages can be read", SET_UP)),
            Some(Ok(_)) if profile.searcher.is_none() => Finding::Fine("The engine answers".into()),
            Some(Ok(cost)) => Finding::Fine(format!("The model's provider searches ({})", cost.summary())),
            // Nobody asked for it, and all else works.
            Some(Err(why)) if profile.searcher.is_some() => {
                Finding::Warning(advice(why, format!("Allow web search in the provider's console. Or: {SET_UP}")))
            }
            Some(Err(why)) => Finding::Failure(advice(why, "Check `url` and `api_key` under [web].")),
        };
        Section::of(format!("web search for {}", names.join(", ")), finding)
    });
    join_all(trials).await
}
