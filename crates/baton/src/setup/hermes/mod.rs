//! Converts the settings of Hermes Agent: `config.yaml`, `.env`, `SOUL.md`, `memories/`, `skills/` and `profiles/`.

mod belongings;
mod home;
mod models;
mod platforms;
mod providers;

use std::path::Path;

use anyhow::{Result, ensure};
use baton_bot_core::settings::Backend;
use baton_bot_core::text;
use serde_json::Value;
use toml_edit::{Array, DocumentMut};

use self::home::{Home, entries, items, read_yaml, take, take_text};
use self::models::Server;
use super::Draft;
use super::draft::literal;
use crate::config::routes::{descend, target_key};
use crate::config::{is_name, read_text};

/// Keys of `delegation` that mean the same in both programs.
const SHARED_KEYS: [&str; 5] = [
    "max_concurrent_children",
    "max_spawn_depth",
    "orchestrator_enabled",
    "oneshot_max_children",
    "worktree_isolation",
];

struct Conversion {
    document: DocumentMut,
    draft: Draft,
    left_out: Vec<String>,
}

/// `path` is Hermes's folder or its config file. Also returns a line for each thing that was left out.
pub fn convert(path: &Path, draft: Draft) -> Result<(Draft, Vec<String>)> {
    let file = if path.is_dir() { path.join("config.yaml") } else { path.to_owned() };
    ensure!(file.is_file() || path.join(".env").is_file(), "there is no {}", file.display());
    let mut home = Home::read(&file)?;
    let mut conversion = Conversion { document: DocumentMut::new(), draft, left_out: Vec::new() };
    let main = conversion.profile("default", "main", &mut home, None)?;
    for (name, mut entry) in entries(take(&mut home.config, "model_aliases")) {
        let name = conversion.free_name("models", &name);
        conversion.model(&name, &mut entry, &mut home, main.as_ref());
    }
    conversion.other_profiles(&home, main.as_ref())?;
    conversion.delegation(&mut home, main.as_ref());
    let zone = [home.variable("HERMES_TIMEZONE"), take_text(&mut home.config, &["timezone"])];
    zone.iter().flatten().take(1).for_each(|zone| conversion.set_if_valid(&[], "time_zone", zone));
    ["telegram", "discord", "slack"].iter().for_each(|name| conversion.platform(name, &mut home));
    home.remains().into_iter().for_each(|remains| conversion.leave_out(remains));
    let Conversion { document, mut draft, left_out } = conversion;
    draft.text +=
        &format!("# Converted from Hermes Agent, which has no admins: name yours with `admins = [ID]`.\n\n{document}");
    Ok((draft, left_out))
}

impl Conversion {
    /// Returns the server of the profile's model.
    fn profile(&mut self, name: &str, model: &str, home: &mut Home, main: Option<&Server>) -> Result<Option<Server>> {
        let table = ["profiles", name];
        let mut entry = take(&mut home.config, "model");
        let server = self.model(model, &mut entry, home, main);
        home.config["model"] = entry;
        if server.is_some() {
            self.set(&table, "model", model);
        }
        let chosen = take_text(&mut home.config, &["display.personality"]);
        let soul = home.folder.join("SOUL.md");
        let listed = ["agent.personalities", "personalities"].map(|path| entries(take(&mut home.config, path)));
        let soul =
            soul.is_file().then(|| read_text(&soul)).transpose()?.map(|soul| (format!("{name}-soul"), soul.into()));
        for (own_name, prompt) in soul.clone().into_iter().chain(listed.into_iter().flatten()) {
            let in_use = Some(&own_name) == chosen.as_ref() || soul.as_ref().is_some_and(|soul| soul.0 == own_name);
            if let Some(added) = self.personality(&own_name, prompt).filter(|_| in_use) {
                self.set(&table, "personality", &added);
            }
        }
        let description = take_text(&mut read_yaml(&home.folder.join("profile.yaml"))?, &["description"]);
        self.set(&table, "description", &description.unwrap_or(format!("Hermes's profile {name}")));
        self.memories(name, home)?;
        self.skills(name, home);
        self.mcp_servers(name, home);
        self.working_folder(name, home);
        Ok(server)
    }

    /// Returns its name here. Profiles often repeat each other's.
    fn personality(&mut self, name: &str, mut prompt: Value) -> Option<String> {
        let parts = [("system_prompt", ""), ("tone", "Tone: "), ("style", "Style: ")]
            .map(|(key, label)| take_text(&mut prompt, &[key]).map(|text| format!("{label}{text}")));
        let parts = prompt.as_str().map(str::to_owned).into_iter().chain(parts.into_iter().flatten());
        let prompt = Vec::from_iter(parts).join("\n").replace("\r\n", "\n");
        let prompt = Some(prompt.trim()).filter(|prompt| !prompt.is_empty())?;
        let known = self.document.get("personalities").and_then(|all| all.get(name)?.as_str());
        let name =
            if known == literal(prompt).as_str() { name.to_owned() } else { self.free_name("personalities", name) };
        self.set(&["personalities"], &name, prompt);
        Some(name)
    }

    fn other_profiles(&mut self, root: &Home, main: Option<&Server>) -> Result<()> {
        let folders = std::fs::read_dir(root.folder.join("profiles")).into_iter().flatten().flatten();
        let mut folders: Vec<_> = folders.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        folders.sort();
        for folder in folders {
            let name = self.free_name("profiles", &folder.file_name().unwrap_or_default().to_string_lossy());
            let mut home = Home::read(&folder.join("config.yaml"))?;
            self.profile(&name, &self.free_name("models", &format!("{name}-model")), &mut home, main)?;
            home.remains().into_iter().for_each(|remains| self.leave_out(format!("in the profile {name}, {remains}")));
        }
        Ok(())
    }

    fn delegation(&mut self, home: &mut Home, main: Option<&Server>) {
        let table = ["delegation"];
        let mut from = take(&mut home.config, "delegation");
        if from["max_spawn_depth"].as_str().and_then(|depth| depth.parse::<u64>().ok()).is_some_and(|depth| depth > 3) {
            self.leave_out("delegation.max_spawn_depth above 3".into());
            from["max_spawn_depth"] = "3".into();
        }
        SHARED_KEYS.iter().for_each(|key| self.carry(&mut from, key, &table, key));
        if let Some(mode) = take_text(&mut from, &["gateway_mode"]) {
            self.set_if_valid(&table, "gateway_mode", &mode);
        }
        self.carry(&mut from, "max_iterations", &["budgets", "child"], "steps");
        let seconds = take_text(&mut from, &["child_timeout_seconds"]).and_then(|seconds| seconds.parse::<f64>().ok());
        if let Some(seconds) = seconds.filter(|seconds| *seconds > 0.0) {
            self.put(&["budgets", "child"], "minutes", (seconds / 60.0).into());
        }
        let name = self.free_name("models", "children");
        if from.is_object() && self.model(&name, &mut from, home, main).is_some() {
            self.set(&table, "model", &name);
        }

        let own = take(&mut from, "fallback_providers");
        let lists = [own, take(&mut home.config, "fallback_providers"), take(&mut home.config, "fallback_model")];
        let mut fallbacks = Array::new();
        for mut entry in lists.into_iter().flat_map(items) {
            let name = self.free_name("models", "fallback");
            fallbacks.extend(self.model(&name, &mut entry, home, main).map(|_| name));
        }
        if !fallbacks.is_empty() {
            self.put(&table, "fallback_providers", fallbacks.into());
            self.leave_out("falling back in a chat: only children do so here, and `/handoff fallback` switches".into());
        }

        let chosen = take_text(&mut from, &["backend"]);
        for backend in [Backend::ModelMap, Backend::ProfileRoutes] {
            let routes = entries(take(&mut from, backend.name()));
            let added = routes.into_iter().filter_map(|(name, route)| self.route(backend, &name, route, home, main));
            if added.count() > 0 && chosen.as_deref() == Some(backend.name()) {
                self.set(&table, "backend", backend.name());
            }
        }
        home.config["delegation"] = from;
    }

    fn route(
        &mut self,
        backend: Backend,
        name: &str,
        mut route: Value,
        home: &mut Home,
        main: Option<&Server>,
    ) -> Option<()> {
        let description = take_text(&mut route, &["description"]).unwrap_or(name.to_owned());
        let key = target_key(backend);
        let section = if backend == Backend::ModelMap { "models" } else { "profiles" };
        let named =
            route[key].as_str().or(route.as_str()).filter(|target| self.has(section, target)).map(str::to_owned);
        let target = named.or_else(|| {
            let model = Some(self.free_name("models", name)).filter(|_| backend == Backend::ModelMap)?;
            self.model(&model, &mut route, home, main).map(|_| model)
        });
        let Some(target) = target.filter(|_| is_name(name)) else {
            self.leave_out(format!("the route {name}, which needs a plain name and a {key}"));
            return None;
        };
        let table = ["delegation", backend.name(), name];
        self.set(&table, "description", &description);
        self.set(&table, key, &target);
        Some(())
    }

    fn has(&self, section: &str, name: &str) -> bool {
        self.document.get(section).is_some_and(|section| section.get(name).is_some())
    }

    /// A name like `wanted` that people can type and that `section` does not have yet.
    fn free_name(&self, section: &str, wanted: &str) -> String {
        let plain = wanted.replace(|c: char| !is_name(&c.to_string()), "-");
        numbered(&plain, '-').find(|name| is_name(name) && !self.has(section, name)).unwrap_or_default()
    }

    fn put(&mut self, table: &[&str], key: &str, value: toml_edit::Value) {
        if let Some(table) = descend(&mut self.document, table) {
            table.insert(key, value.into());
        }
    }

    fn set(&mut self, table: &[&str], key: &str, text: &str) {
        self.put(table, key, literal(text));
    }

    /// Leaves it out, with the config's own reason, if the config would refuse it.
    fn set_if_valid(&mut self, table: &[&str], key: &str, text: &str) {
        let before = self.document.clone();
        self.set(table, key, text);
        let mut trial = self.draft.clone();
        trial.text = self.document.to_string();
        let refusal = trial.read().err().map(|error| error.to_string()).unwrap_or_default();
        let path = format!("`{}`", [table, &[key]].concat().join("."));
        if let Some(cause) = refusal.lines().find_map(|line| Some(&line[line.find(&path)?..])) {
            self.document = before;
            self.leave_out(format!("{text}, since {cause}"));
        }
    }

    /// Moves a number or a flag over. Anything else stays, and so is listed.
    fn carry(&mut self, from: &mut Value, path: &str, table: &[&str], key: &str) {
        let text = path.split('.').fold(&*from, |table, key| &table[key]).as_str().unwrap_or_default();
        let value = match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => true.into(),
            "false" | "no" | "off" => false.into(),
            number => match number.replace('_', "").parse::<i64>() {
                Ok(number) if number > 0 => number.into(),
                _ => return,
            },
        };
        take(from, path);
        self.put(table, key, value);
    }

    fn set_secret(&mut self, table: &[&str], key: &str, usual: &str, secret: &str) {
        let reference = self.secret(usual, secret);
        self.put(table, key, reference);
    }

    /// Keeps it in the variable `usual`, or in a numbered one if that holds another secret. Returns what reads it.
    fn secret(&mut self, usual: &str, secret: &str) -> toml_edit::Value {
        let fits = |name: &String| self.draft.secrets.get(name).is_none_or(|held| held == secret);
        let variable = numbered(usual, '_').find(fits).unwrap_or_default();
        let reference = format!("${{{variable}}}").into();
        self.draft.secrets.insert(variable, secret.to_owned());
        reference
    }

    fn leave_out(&mut self, what: String) {
        self.left_out.push(text::line(&what, 1000));
    }
}

/// `name`, `name-2`, `name-3`…
fn numbered(name: &str, joint: char) -> impl Iterator<Item = String> {
    [name.to_owned()].into_iter().chain((2..).map(move |number| format!("{name}{joint}{number}")))
}
