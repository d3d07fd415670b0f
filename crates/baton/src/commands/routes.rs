//! `baton delegation config`: lists and changes routes.

use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use baton_bot_core::agent::Agent;
use baton_bot_core::settings::{Backend, Delegation};
use clap::{Args, Subcommand};

use crate::config::{Config, Source, agree_to_written, nearest, routes, suggestion};
use crate::prompt::ask;

#[derive(Subcommand)]
pub enum Action {
    /// Show the routes
    List,
    /// Add a route; asks for what the flags leave out
    Add(Change),
    /// Change a route; asks when no flag is given
    Edit(Change),
    /// Remove a route
    Remove {
        /// The route, or BACKEND.ROUTE where both backends have one of that name
        name: Option<String>,
    },
}

#[derive(Args, Default)]
pub struct Change {
    /// The route's name
    name: Option<String>,
    /// What an agent reads when it picks a route
    #[arg(long)]
    description: Option<String>,
    /// The model that it leads to, for the backend model_map: a name, or an id on the default model's server
    #[arg(long, conflicts_with = "profile")]
    model: Option<String>,
    /// The profile that it leads to, for the backend profile_routes
    #[arg(long)]
    profile: Option<String>,
}

impl Change {
    fn target(&self) -> Option<(Backend, String)> {
        let model = self.model.clone().map(|model| (Backend::ModelMap, model));
        model.or(self.profile.clone().map(|profile| (Backend::ProfileRoutes, profile)))
    }
}

#[derive(Clone)]
struct Route {
    backend: Backend,
    name: String,
    description: String,
    target: String,
}

pub fn run(action: Option<Action>, source: &Source, config: &Config) -> Result<()> {
    let all = all_routes(&config.settings.delegation);
    let Some(action) = action else {
        list(&all, config)?;
        return if std::io::stdin().is_terminal() { menu(source, config) } else { Ok(()) };
    };
    let route = match action {
        Action::List => return list(&all, config),
        Action::Add(change) => added(change, &all, config)?,
        Action::Edit(change) => edited(change, &all, config)?,
        Action::Remove { name } => {
            let route = find(name, None, &all)?;
            return save(source, routes::remove(&source.text.replace("\r\n", "\n"), route.backend, &route.name)?);
        }
    };
    let (text, target) = with_target(source.text.replace("\r\n", "\n"), &route, config)?;
    save(source, routes::set(&text, route.backend, &route.name, &route.description, &target)?)?;
    if config.settings.delegation.backend != route.backend {
        eprintln!("Agents are offered it after `/delegation {0}`, or with `backend = \"{0}\"`.", route.backend.name());
    }
    Ok(())
}

/// The config's text and the name of the route's target in it. A raw id becomes a model that is named after the route.
fn with_target(text: String, route: &Route, config: &Config) -> Result<(String, String)> {
    let names = || config.models.keys().map(|name| name.as_str());
    // A slip in a name is refused when the config is saved.
    if route.backend != Backend::ModelMap || nearest(&route.target, names()).is_some() {
        return Ok((text, route.target.clone()));
    }
    if let Some((name, _)) = config.models.iter().find(|(_, model)| model.id == route.target) {
        return Ok((text, name.to_string()));
    }
    let mut name = route.name.clone();
    while names().any(|taken| taken == name) {
        name.push('_');
    }
    let usual = Agent::initial(&config.settings).model;
    let text = routes::add_model(&text, &name, &route.target, usual.as_str())?;
    let text = text.context("a raw id needs a server: put the default model under [models] first")?;
    eprintln!("{} becomes the model `{name}`, on the server of `{usual}`.", route.target);
    Ok((text, name))
}

fn menu(source: &Source, config: &Config) -> Result<()> {
    let action = match ask("add, edit, remove or quit", Some("quit"))?.chars().next() {
        Some('a') => Action::Add(Change::default()),
        Some('e') => Action::Edit(Change::default()),
        Some('r') => Action::Remove { name: None },
        _ => return Ok(()),
    };
    run(Some(action), source, config)
}

fn all_routes(delegation: &Delegation) -> Vec<Route> {
    let models =
        delegation.model_map.iter().map(|(name, to)| (Backend::ModelMap, name, &to.description, to.target.as_str()));
    let profiles = delegation.profile_routes.iter();
    let profiles = profiles.map(|(name, to)| (Backend::ProfileRoutes, name, &to.description, to.target.as_str()));
    let route = |(backend, name, description, target): (_, _, &String, &str)| Route {
        backend,
        name: ToString::to_string(name),
        description: description.clone(),
        target: target.to_owned(),
    };
    models.chain(profiles).map(route).collect()
}

fn list(all: &[Route], config: &Config) -> Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "Backend: {}", config.settings.delegation.backend.name())?;
    for Route { backend, name, description, target } in all {
        writeln!(out, "{}.{name} -> {} {target}: {description}", backend.name(), routes::target_key(*backend))?;
    }
    if all.is_empty() {
        writeln!(out, "There is no route yet. Add one with `baton delegation config add`.")?;
    }
    Ok(())
}

fn added(change: Change, all: &[Route], config: &Config) -> Result<Route> {
    let name = change.name.clone().map_or_else(|| ask("Name of the route", None), Ok)?;
    let (backend, target) = match change.target() {
        Some(given) => given,
        None => {
            let to_profile = ask("Does it lead to a model or a profile", Some("model"))?.starts_with('p');
            let backend = if to_profile { Backend::ProfileRoutes } else { Backend::ModelMap };
            (backend, ask_target(backend, None, config)?)
        }
    };
    if all.iter().any(|route| route.backend == backend && route.name == name) {
        bail!("the route {name} exists. Change it with `baton delegation config edit {name}`");
    }
    let description = change.description.map_or_else(|| ask("When should an agent pick it", None), Ok)?;
    Ok(Route { backend, name, description, target })
}

fn edited(change: Change, all: &[Route], config: &Config) -> Result<Route> {
    let (backend, target) = change.target().unzip();
    let old = find(change.name, backend, all)?;
    if target.is_none() && change.description.is_none() {
        let target = ask_target(old.backend, Some(&old.target), config)?;
        return Ok(Route { target, description: ask("Description", Some(&old.description))?, ..old });
    }
    Ok(Route {
        target: target.unwrap_or(old.target),
        description: change.description.unwrap_or(old.description),
        ..old
    })
}

fn ask_target(backend: Backend, default: Option<&str>, config: &Config) -> Result<String> {
    let names: Vec<_> = match backend {
        Backend::ProfileRoutes => config.settings.profiles.keys().map(|name| name.as_str()).collect(),
        _ => config.settings.models.keys().map(|name| name.as_str()).collect(),
    };
    Ok(ask(&format!("Which {} ({})", routes::target_key(backend), names.join(", ")), default)?)
}

fn find(name: Option<String>, backend: Option<Backend>, all: &[Route]) -> Result<Route> {
    let name = name.map_or_else(|| ask("Which route", None), Ok)?;
    let among = || all.iter().filter(|route| backend.is_none_or(|backend| backend == route.backend));
    let mut found =
        among().filter(|route| route.name == name || format!("{}.{}", route.backend.name(), route.name) == name);
    match (found.next(), found.next()) {
        (Some(route), None) => Ok(route.clone()),
        (Some(_), Some(_)) => bail!("both backends have that route: say model_map.{name} or profile_routes.{name}"),
        (None, _) => {
            let place = backend.map(|backend| format!(" in {}", backend.name())).unwrap_or_default();
            bail!("there is no route {name}{place}. {}", suggestion(&name, among().map(|route| &route.name)))
        }
    }
}

/// Writes the text only if it is a good config, and all at once, with the file's line endings and permissions.
fn save(source: &Source, text: String) -> Result<()> {
    let path = source.path.as_deref().context("routes live in a config file: create baton.toml, which may be empty")?;
    let text = if source.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    Config::read(&Source { text: text.clone(), ..source.clone() }).context("nothing was changed")?;
    let real = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(Path::new("/")))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&real)?;
    agree_to_written(path, &text)?;
    eprintln!("Saved {}. A running bot loads it on SIGHUP: `kill -HUP PID`.", real.display());
    Ok(())
}
