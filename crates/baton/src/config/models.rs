//! `[models.NAME]`, and the models that stand in when there is none.

use std::collections::BTreeMap;

use baton_bot_core::ids::ModelName;
use baton_bot_core::settings::{LongPrompt, ModelInfo, Price};
use baton_bot_models::{Defaults, ModelOptions, Provider, Timeouts};
use secrecy::SecretString;
use url::Url;

use super::kinds::{self, Kind, amount, at_least, choice, flag, grouped, seconds, secret, text, url, word};
use super::reader::{Field, Reader};
use super::suggest::nearest;
use super::table::{Key, Table};
use super::tuning;

pub type Models = BTreeMap<ModelName, ModelOptions>;

/// For each key that may be in the environment, in order of preference: a capable model at a middling price.
const USUAL_MODELS: [(Provider, &str); 4] = [
    (Provider::Anthropic, "claude-sonnet-5-5"),
    (Provider::OpenAi, "gpt-6.1-sol"),
    (Provider::Gemini, "gemini-3.8-flash"),
    (Provider::OpenRouter, "anthropic/claude-sonnet-5.5"),
];

pub fn usual_model(provider: Provider) -> Option<&'static str> {
    USUAL_MODELS.into_iter().find(|(known, _)| *known == provider).map(|(_, id)| id)
}

/// In the order written. `None` has been reported.
pub fn read(field: &Field) -> Vec<(ModelName, Option<ModelOptions>)> {
    field.named().into_iter().map(|(name, field)| (ModelName::new(name), model(&field.to_table()))).collect()
}

/// A model for each provider whose key is set, named after the provider.
pub fn from_keys(reader: &Reader) -> Vec<(ModelName, Option<ModelOptions>)> {
    let usual = |(provider, id): (Provider, &str)| {
        let api_key = Some(usual_key(reader, provider)?);
        // With OPENAI_BASE_URL or the like, the key is meant for that server.
        let elsewhere = reader.environment.get(&format!("{}_BASE_URL", provider.name().to_uppercase()));
        let base_url = elsewhere.map_or(provider.usual_url(), |url| url.parse().ok())?;
        Some((
            ModelName::new(provider.name()),
            Some(ModelOptions { api_key, ..ModelOptions::new(provider, id, base_url) }),
        ))
    };
    USUAL_MODELS.into_iter().filter_map(usual).collect()
}

fn usual_key(reader: &Reader, provider: Provider) -> Option<SecretString> {
    provider.key_variables().iter().find_map(|name| Some(reader.keep_secret(name, reader.environment.get(name)?)))
}

fn model(table: &Table) -> Option<ModelOptions> {
    let id = table.key("model", word(), "the provider's id").required().get();
    let endpoint = Endpoint {
        provider: table
            .key("provider", provider(), "whose API it speaks")
            .default_is("`openai-compatible`, if `base_url` is set"),
        base_url: table
            .key("base_url", url(), "a bare host gets the provider's usual path")
            .default_is("the provider's"),
        api_key: table
            .key("api_key", secret(), "which is used only with the provider's own server")
            .default_is("the provider's usual variable"),
    };
    let context_tokens = table
        .key("context_tokens", at_least(512), "the window")
        .default_is(format!("published; else {}", by_distance(|usual| usual.context_tokens)))
        .get();
    let max_output_tokens = table
        .key("max_output_tokens", at_least(1), "a longer reply counts as cut off")
        .default_is("[the provider's](models.md#keys-of-modelsname)")
        .get();
    let sees_images = table.key("vision", flag(), "whether images are sent").or(Defaults::SEES_IMAGES);
    let price = table
        .key("price", kinds::table(), "in dollars for a million tokens")
        .default_is("published; else [reported or estimated](models.md#prices)")
        .to_optional_table()
        .and_then(|table| price(&table));
    let max_concurrent =
        table.key("max_concurrent", at_least(1), "requests at once, in one process").default_is("no limit").get();
    let connect = table.key("connect_timeout_seconds", seconds(), "until the server accepts").or(Defaults::CONNECT);
    let first_byte = table
        .key("first_byte_timeout_seconds", seconds(), "until the model has written anything")
        .default_is(by_distance(|usual| usual.first_byte.as_secs()))
        .get();
    let stall = table
        .key("stall_timeout_seconds", seconds(), "between two pieces of a reply")
        .default_is(by_distance(|usual| usual.stall.as_secs()))
        .get();
    let tuning = tuning::read(table);

    let usual = endpoint.options(id.as_deref().unwrap_or_default(), None)?;
    let info = ModelInfo {
        context_tokens: context_tokens.unwrap_or(usual.info.context_tokens),
        sees_images,
        price: price.or(usual.info.price),
    };
    let timeouts = Timeouts {
        connect,
        first_byte: first_byte.unwrap_or(usual.timeouts.first_byte),
        stall: stall.unwrap_or(usual.timeouts.stall),
    };
    Some(ModelOptions { info, timeouts, max_output_tokens, max_concurrent, tuning, ..usual })
}

/// Describes a default that differs for a server on this machine.
fn by_distance(number: fn(Defaults) -> u64) -> String {
    format!("{}; local {}", grouped(number(Defaults::HOSTED)), grouped(number(Defaults::LOCAL)))
}

fn price(table: &Table) -> Option<Price> {
    let input = table.key("input", amount(), "for tokens read").required().get();
    let cached_input =
        table.key("cached_input", amount(), "for those that came from a prompt cache").default_is("as `input`").get();
    let output = table.key("output", amount(), "for tokens written").required().get();
    let cache_write = table
        .key("cache_write", amount(), "for those that are written to a prompt cache")
        .default_is("as `input`")
        .get();
    let long_prompt = table
        .key("long_prompt", kinds::table(), "a surcharge on requests that read many tokens")
        .to_optional_table()
        .and_then(|table| long_prompt(&table));
    let plain = Price::of([input?, cached_input.or(input)?, output?]);
    Some(Price { cache_write: cache_write.or(input)?, long_prompt, ..plain })
}

fn long_prompt(table: &Table) -> Option<LongPrompt> {
    let above_tokens = table.key("above_tokens", at_least(1), "where it begins").required().get();
    let input_factor = table.key("input_factor", amount(), "multiplies the price of all that is read").or(1.0);
    let output_factor = table.key("output_factor", amount(), "multiplies the price of what is written").or(1.0);
    Some(LongPrompt { above_tokens: above_tokens?, input_factor, output_factor })
}

fn provider() -> Kind<Provider> {
    choice("provider", Provider::ALL.map(|provider| (provider.name(), provider)))
}

/// The keys that say where a model is.
struct Endpoint<'a> {
    provider: Key<'a, Provider>,
    base_url: Key<'a, Url>,
    api_key: Key<'a, SecretString>,
}

impl Endpoint<'_> {
    fn is_written(&self) -> bool {
        self.provider.is_present() || self.base_url.is_present() || self.api_key.is_present()
    }

    /// What the keys leave open comes from `parent` or the provider's habits, but an API key only ever goes to the
    /// server that it was set for.
    fn options(&self, id: &str, parent: Option<&ModelOptions>) -> Option<ModelOptions> {
        let provider = self.provider.get();
        let base_url = self.base_url.get();
        let api_key = self.api_key.get();
        if provider.is_some() != self.provider.is_present() || base_url.is_some() != self.base_url.is_present() {
            return None;
        }
        let provider = match (provider, &base_url, parent) {
            (Some(provider), ..) => provider,
            (None, None, Some(parent)) => parent.provider,
            (None, Some(_), _) => Provider::Compatible,
            (None, None, None) => self.provider.needed()?,
        };
        let inherited = parent.filter(|parent| parent.provider == provider).map(|parent| parent.base_url.clone());
        let base_url = base_url.or(inherited).or(provider.usual_url()).or_else(|| self.base_url.needed())?;
        let same_server = |other: &Url| other.origin() == base_url.origin();
        let at_home = provider.usual_url().as_ref().is_some_and(same_server);
        let api_key = api_key
            .or_else(|| parent.filter(|parent| same_server(&parent.base_url))?.api_key.clone())
            .or_else(|| usual_key(self.api_key.reader, provider).filter(|_| at_home));
        let lacks_key = at_home && api_key.is_none() && !self.api_key.is_present();
        if lacks_key && let Some(variable) = provider.key_variables().first() {
            self.api_key.problem(format!("is missing, and {variable} is not set"));
        }
        Some(ModelOptions { api_key, ..ModelOptions::new(provider, id, base_url) })
    }
}

/// `delegation.model`: a name, or a raw id, which is added to `models`.
pub fn for_children(table: &Table, names: &[ModelName], models: &mut Models, parent: &ModelName) -> Option<ModelName> {
    let model = table
        .key("model", text(), "a model's name, or a raw id, which becomes the model `delegate`")
        .default_is("the parent's");
    let endpoint = Endpoint {
        provider: table.key("provider", provider(), "for a raw id").default_is("that of `default`'s model"),
        base_url: table.key("base_url", url(), "for a raw id").default_is("that of `default`'s model"),
        api_key: table
            .key("api_key", secret(), "for a raw id")
            .default_is("that of `default`'s model, on the same server"),
    };
    let own_endpoint = endpoint.is_written();
    let written = if own_endpoint { model.needed()? } else { model.get()? };
    if !own_endpoint && let Some(name) = nearest(&written, names.iter().map(ModelName::as_str)) {
        if name != written {
            model.problem(format!("names no model. Did you mean `{name}`? For a raw id, also set `provider`"));
        }
        return Some(ModelName::new(name));
    }
    let parent = models.get(parent)?;
    let mut options = endpoint.options(&written, Some(parent))?;
    if options.base_url == parent.base_url {
        options.timeouts = parent.timeouts;
        options.tuning.headers = parent.tuning.headers.clone();
    }
    // Not the id itself, since models get to see these names.
    let name =
        (1..).map(|n| ModelName::new(format!("delegate{}", "_".repeat(n - 1)))).find(|name| !names.contains(name))?;
    models.insert(name.clone(), options);
    Some(name)
}
