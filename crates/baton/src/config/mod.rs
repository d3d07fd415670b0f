//! The config file, read into what each crate needs. [`table`] says how to add a key.

mod changes;
mod consent;
mod dotenv;
mod environment;
mod kinds;
mod mcp;
mod models;
mod platforms;
mod profiles;
mod programs;
mod reader;
pub mod routes;
mod rules;
pub mod schema;
mod source;
mod store;
mod suggest;
mod table;
mod team;
#[cfg(test)]
mod tests;
mod tools;
mod tuning;
mod web;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_acp::AgentOptions;
use baton_bot_core::ids::{FolderId, ModelName, ProfileName};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use baton_bot_models::{ModelOptions, Provider};
use baton_bot_tools::{OptionsError, Toolbox};
use jiff::tz::TimeZone;

pub use self::consent::Asking;
pub use self::environment::Environment;
use self::kinds::{Kind, Shape, address, code, name_of, path, tables};
pub use self::models::usual_model;
use self::reader::Reader;
pub use self::reader::is_name;
pub use self::source::{ConfigError, FILE_NAME, Source, agree_to_written, read_text, tokens_of, with_local_env};
pub use self::suggest::{nearest, suggestion};
use self::table::Table;

/// The name of the model that is found on this machine when there is no other.
pub const LOCAL_MODEL: &str = "local";

pub struct Config {
    pub data_dir: PathBuf,
    pub store: baton_bot_store::Options,
    pub lease: Duration,
    /// Where probes and metrics are served.
    pub http: Option<SocketAddr>,
    pub api: baton_bot_api::Options,
    pub models: BTreeMap<ModelName, ModelOptions>,
    /// [`LOCAL_MODEL`] is a guess until [`Config::set_local_model`].
    pub needs_local_model: bool,
    pub tools: baton_bot_tools::Options,
    /// The profiles that are outside agents.
    pub agents: BTreeMap<ProfileName, AgentOptions>,
    pub bots: Vec<Arc<dyn Adapter>>,
    /// Its profiles have no tools or skills yet: finding those takes I/O.
    pub settings: Settings,
    /// To blank wherever they turn up.
    pub secrets: Vec<String>,
    /// The names of those that are too ordinary to mask.
    pub weak_secrets: BTreeSet<String>,
    /// What can be used, and is probably not what was meant. Each is `FILE:LINE: CAUSE`.
    pub warnings: Vec<String>,
}

/// What copying from a page or a chat has put into the line at `at`, which the parser's own words would not reveal.
fn pasting_fault(text: &str, at: usize) -> Option<&'static str> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next()?;
    if line.trim_start().starts_with("```") {
        Some("this line is a Markdown fence. Delete it")
    } else if line.contains(['“', '”', '„', '‘', '’']) {
        Some("this line has curly quotes. Type straight ones")
    } else if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        Some("this line has a no-break or other special space. Type its spaces again")
    } else {
        None
    }
}

impl Config {
    /// Reports all problems at once. It connects to nothing.
    pub fn read(source: &Source) -> Result<Config, ConfigError> {
        let document = toml_edit::Document::parse(source.text.as_str()).map_err(|error| {
            // The error's own display would quote the line, and any token on it.
            let at = error.span().map_or(0, |span| span.start);
            let cause = pasting_fault(&source.text, at).unwrap_or(error.message().trim());
            source.error(vec![(at, format!("not TOML: {cause}"))])
        })?;
        let reader = Reader::new(source);
        let config = Config::from_root(&reader.root(document.as_table()), source);
        let mut problems = reader.problems.take();
        if !problems.is_empty() {
            problems.sort();
            problems.dedup();
            // A line of the `.env` that was skipped may be why a variable is missing.
            let lines = [&[source.error(problems).0], source.environment.warnings()].concat();
            return Err(ConfigError(lines.join("\n")));
        }
        let mut secrets = reader.secrets.take();
        secrets.sort();
        secrets.dedup();
        let redactor = Redactor::new(secrets.clone());
        let own = reader.warnings.take().into_iter().map(|warning| source.error(vec![warning]).to_string());
        let warnings = source.environment.warnings().iter().cloned().chain(own);
        let warnings = warnings.map(|warning| redactor.text(&warning).into_owned()).collect();
        Ok(Config { secrets, weak_secrets: reader.weak_secrets.take(), warnings, ..config })
    }

    fn from_root(root: &Table, source: &Source) -> Config {
        let root = &root.under("Top level");
        let data_dir = data_dir(root);
        let time_zone = root
            .key("time_zone", time_zone(), "for people who have not named their own, such as `Europe/Berlin`")
            .or(Settings::default().time_zone);

        let mut listed = models::read(&root.key("models", tables(), "models, by name"));
        if listed.is_empty() {
            listed = models::from_keys(root.reader);
        }
        let needs_local_model = listed.is_empty();
        if needs_local_model {
            let guess = Provider::Ollama
                .usual_url()
                .map(|url| ModelOptions::new(Provider::Ollama, crate::local::DEFAULT_MODEL, url));
            listed.push((ModelName::new(LOCAL_MODEL), guess));
        }
        let names: Vec<_> = listed.iter().map(|(name, _)| name.clone()).collect();
        let mut models = listed.into_iter().filter_map(|(name, options)| Some((name, options?))).collect();

        let transcriber = root.key("transcriber", name_of("model", &names), "the model for voice notes").get();

        let personalities = root.key("personalities", profiles::personalities(), "system prompts, by name").or_empty();
        let profile_tables =
            root.key("profiles", tables(), "agents, by name. New sessions start on `default`, which always exists");
        let mcp_tables = root.key("mcp", tables(), "MCP servers, by name");
        let mcp_file = root.key("mcp_file", path(), "another client's JSON file, whose servers join those in `[mcp]`");
        let servers = mcp::servers(&mcp_tables, &mcp_file);
        let mut profiles = profiles::read(&profile_tables, &names, &personalities, &servers);
        let web = web::read(&root.table("web", "searching and fetching"), &names, &models, &mut profiles);

        let profile_names = Vec::from_iter(profiles.settings.keys().cloned());
        let table = root.table("delegation", "how children are started and routed");
        let mut delegation = rules::delegation(&table, &names, &profile_names);
        let parent = &profiles.settings[&ProfileName::initial()].model;
        delegation.model = models::for_children(&table, &names, &mut models, parent);

        let budgets = rules::budgets(&root.table("budgets", "what may be spent"));
        let reserved = root.table("reserved", "what only some people and chats may use");
        let reserved = team::reserved(&reserved, &names, &profile_names, &delegation);
        let limits = rules::limits(&root.table("limits", "how large things may grow"));

        let (bots, mut platforms): (_, BTreeMap<_, _>) = platforms::read(root, &profile_names)
            .into_iter()
            .map(|(bot, rules)| (bot.clone(), (bot.id().clone(), rules)))
            .unzip();
        // Only `baton chat` receives there, but every process must know it: sessions and their children move.
        platforms.insert(baton_bot_terminal::platform_id(), baton_bot_terminal::platform());

        let store_table = root.table("store", "where everything is kept");
        let store = store::options(&store_table, &data_dir);
        let lease = store::lease(&store_table);
        let http = root
            .table("http", "probes and metrics")
            .key("listen", address(9090), "an address and port, such as `127.0.0.1:9090`")
            .get();

        let tools = baton_bot_tools::Options {
            data_dir: data_dir.clone(),
            profiles: profiles.tools,
            web,
            hidden: source.files().into_iter().chain(mcp_file.get()).chain(store::key_file(&store)).collect(),
            blocked_ports: store::ports(&store),
            launcher: None,
        };
        if let Err(ref error @ OptionsError::Exposed { ref profile, .. }) = Toolbox::new(tools.clone()).map(drop) {
            profile_tables.child(profile.as_str()).child("workspace").problem(format!("is unsafe: {error}"));
        }

        let api = programs::read(root, &platforms, &delegation, &tools);

        let settings = Settings {
            models: models.iter().map(|(name, options)| (name.clone(), options.info.clone())).collect(),
            personalities,
            profiles: profiles.settings,
            delegation,
            budgets,
            reserved,
            platforms,
            limits,
            transcriber,
            time_zone,
            dashboard: api.public_url.as_ref().map(|url| format!("{url}/dashboard/")),
        };
        Config {
            data_dir,
            store,
            lease,
            http,
            api,
            models,
            needs_local_model,
            tools,
            agents: profiles.agents,
            bots,
            settings,
            secrets: Vec::new(),
            weak_secrets: BTreeSet::new(),
            warnings: Vec::new(),
        }
    }

    /// Lets sessions work on a folder that holds nothing of Baton's own.
    pub fn admit_project(&mut self, folder: &Path, source: &Source) -> Result<FolderId, OptionsError> {
        let mut tools = self.tools.clone();
        for profile in tools.profiles.values_mut() {
            profile.workspace.get_or_insert_with(|| folder.to_owned());
        }
        // A project's own `.env` is a secret file like any other, unless Baton's keys came from it.
        if source.path.is_none() && source.environment == Environment::of_process() {
            tools.hidden.retain(|hidden| !source.files().contains(hidden));
        }
        Toolbox::new(tools.clone())?;
        self.tools.hidden = tools.hidden;
        Ok(profiles::folder_id(folder))
    }

    pub fn api_setup(&self) -> baton_bot_api::SetupHandle {
        baton_bot_api::SetupHandle::new(
            self.api.clone(),
            self.settings.clone(),
            self.tools.clone(),
            self.secrets.clone(),
        )
    }

    pub fn set_local_model(&mut self, options: ModelOptions) {
        self.settings.models.insert(ModelName::new(LOCAL_MODEL), options.info.clone());
        self.models.insert(ModelName::new(LOCAL_MODEL), options);
    }
}

fn data_dir(root: &Table) -> PathBuf {
    let key = root
        .key("data_dir", path(), "the SQLite store, each space's files, children's logs")
        .default_is("`~/.local/share/baton`");
    key.get().or_else(|| root.reader.environment.data_folder()).or_else(|| key.needed()).unwrap_or_default()
}

fn time_zone() -> Kind<TimeZone> {
    Kind::new(Shape::Text, |field| {
        field.expect(TimeZone::get(&field.text()?).ok(), "a time zone such as Europe/Berlin")
    })
    .shown(|zone| zone.iana_name().map(code).unwrap_or_default())
}
