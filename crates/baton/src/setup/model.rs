//! Chooses the model, and tries it.

use anyhow::{Context, Result};
use baton_bot_models::Provider;
use clap::builder::PossibleValuesParser;

use super::{Attempt, Draft, choose, secret, until_good};
use crate::config::{LOCAL_MODEL, usual_model};
use crate::{checkup, prompt, wiring};

/// Holds the key for a server that is not a provider's own.
const OWN_KEY: &str = "MODEL_API_KEY";

#[derive(clap::Args)]
#[group(id = "model_flags")]
pub struct Flags {
    /// Who runs the model. `local` finds or sets up one on this machine
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(choices()))]
    provider: Option<String>,
    /// The provider's id of the model
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// The model's server. Its key is read from MODEL_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl Flags {
    /// Whether they choose the model, as a script's do.
    pub fn choose(&self) -> bool {
        self.provider.is_some() || self.base_url.is_some()
    }
}

fn choices() -> Vec<&'static str> {
    Provider::ALL.map(Provider::name).into_iter().chain([LOCAL_MODEL]).collect()
}

pub async fn add(flags: &Flags, draft: Draft, may_install: bool) -> Result<Draft> {
    let flagged = flags.provider.as_deref().or(flags.base_url.as_ref().map(|_| Provider::Compatible.name()));
    let at_hand = Provider::ALL.into_iter().find(|provider| key_at_hand(*provider, &draft).is_some());
    until_good(flagged.is_some(), async |attempt| {
        let mut draft = draft.clone();
        let name = match flagged {
            Some(name) => name.to_owned(),
            None => choose("Who runs the model?", &choices(), at_hand.map_or(LOCAL_MODEL, Provider::name))?,
        };
        match Provider::ALL.into_iter().find(|provider| provider.name() == name) {
            Some(provider) => describe(provider, flags, &mut draft, attempt)?,
            None => draft.line("\n# With no [models.NAME] and no provider's key set, a model on this machine is used."),
        }
        let mut config = draft.read()?;
        wiring::prepare(&mut config, &draft.environment, may_install).await?;
        Ok((checkup::report(&checkup::models(&config).await, &config)? == 0).then_some(draft))
    })
    .await
}

fn key_at_hand(provider: Provider, draft: &Draft) -> Option<&'static str> {
    provider.key_variables().iter().copied().find(|variable| draft.environment.get(variable).is_some())
}

fn describe(provider: Provider, flags: &Flags, draft: &mut Draft, attempt: Attempt) -> Result<()> {
    let answer = |flag: &str, given: &Option<String>, question, usual: Option<&str>| match given {
        Some(given) => Ok(given.clone()),
        None if attempt == Attempt::Flagged => usual.map(str::to_owned).with_context(|| format!("{flag} is needed")),
        None => Ok(prompt::ask(question, usual)?),
    };
    let own_key = key_at_hand(provider, draft).or(provider.key_variables().first().copied());
    let own_key = own_key.filter(|_| flags.base_url.is_none());

    draft.line("\n# Add more, and `/handoff NAME` or `/model NAME` switches between them.\n[models.main]");
    draft.set("provider", provider.name());
    if own_key.is_none() {
        let usual = provider.usual_url().map(String::from);
        draft.set("base_url", &answer("--base-url", &flags.base_url, "Its server's address", usual.as_deref())?);
    }
    draft.set("model", &answer("--model", &flags.model, "The model's id", usual_model(provider))?);

    let goes_without = attempt == Attempt::Flagged || provider == Provider::Ollama;
    if own_key.is_none() && goes_without && draft.environment.get(OWN_KEY).is_none() {
        return Ok(());
    }
    let (variable, question) = own_key.map_or((OWN_KEY, "Its API key, if it needs one"), |key| (key, "Your API key"));
    if !secret(draft, variable, question, attempt)?.is_empty() {
        draft.set_to_variable("api_key", variable);
    }
    Ok(())
}
