//! What a profile of Hermes's has besides its model: memories, skills, MCP servers and a working folder.

use anyhow::Result;
use baton_bot_core::secrets::names_a_secret;
use serde_json::Value;
use toml_edit::Array;

use super::Conversion;
use super::home::{Home, entries, items, take, take_text};
use crate::config::read_text;
use crate::setup::draft::literal;

const MEMORIES: [(&str, &str); 2] = [("USER.md", "What you know of the user"), ("MEMORY.md", "Your notes")];
/// The `terminal.cwd` values that stand for wherever Hermes was started.
const ANYWHERE: [&str; 3] = [".", "auto", "cwd"];

impl Conversion {
    /// Hermes puts its memories in the prompt of every chat, and here a personality goes there.
    pub fn memories(&mut self, profile: &str, home: &Home) -> Result<()> {
        let mut parts = Vec::new();
        for (file, heading) in MEMORIES {
            let path = home.folder.join("memories").join(file);
            let text = path.is_file().then(|| read_text(&path)).transpose()?.unwrap_or_default().replace("\r\n", "\n");
            let notes = text.split("\n§\n").map(str::trim).filter(|note| !note.is_empty());
            let notes = String::from_iter(notes.map(|note| format!("\n- {note}")));
            parts.extend((!notes.is_empty()).then(|| format!("{heading}:{notes}")));
        }
        if parts.is_empty() {
            return Ok(());
        }
        let chosen = self.document["profiles"][profile].get("personality").and_then(|name| name.as_str());
        let prompt = chosen.and_then(|name| self.document["personalities"][name].as_str());
        parts.splice(..0, prompt.map(|prompt| prompt.replace("$${", "${")));
        let name = self.free_name("personalities", &format!("{profile}-memories"));
        self.set(&["personalities"], &name, &parts.join("\n\n"));
        self.set(&["profiles", profile], "personality", &name);
        Ok(())
    }

    /// They are read where they are.
    pub fn skills(&mut self, profile: &str, home: &mut Home) {
        let own = std::path::absolute(home.folder.join("skills")).ok().filter(|folder| folder.is_dir());
        let external = items(take(&mut home.config, "skills.external_dirs"));
        let external = external.iter().filter_map(|folder| folder.as_str().map(str::to_owned));
        let folders = own.map(|folder| folder.display().to_string()).into_iter().chain(external);
        let folders = Array::from_iter(folders.map(|folder| literal(&folder)));
        if !folders.is_empty() {
            self.put(&["profiles", profile], "skills", folders.into());
        }
    }

    pub fn mcp_servers(&mut self, profile: &str, home: &mut Home) {
        let mut names = Array::new();
        for (listed, mut entry) in entries(take(&mut home.config, "mcp_servers")) {
            let name = self.free_name("mcp", &listed);
            match self.mcp_server(&name, &mut entry, home) {
                Ok(()) => {
                    names.push(name);
                    let unread = entries(entry).into_iter().filter(|(_, value)| !value.is_null());
                    let unread = Vec::from_iter(unread.map(|(key, _)| key)).join(", ");
                    self.left_out.extend((!unread.is_empty()).then(|| format!("of the MCP server {listed}: {unread}")));
                }
                Err(why) => self.leave_out(format!("the MCP server {listed}: {why}")),
            }
        }
        if !names.is_empty() {
            self.put(&["profiles", profile], "mcp", names.into());
        }
    }

    fn mcp_server(&mut self, name: &str, entry: &mut Value, home: &mut Home) -> Result<(), String> {
        if take_text(entry, &["enabled"]).is_some_and(|flag| matches!(flag.as_str(), "false" | "no" | "off")) {
            return Err("it is turned off".into());
        }
        if take_text(entry, &["transport"]).as_deref() == Some("sse") {
            return Err("Baton speaks stdio and streamable HTTP, and not SSE".into());
        }
        let mut fill = |value: &Value| {
            home.missing.clear();
            let filled = home.expand(value.as_str().unwrap_or_default());
            filled.ok_or_else(|| format!(".env has no {}", home.missing.join(" or ")))
        };
        let words = ["command", "args"].into_iter().flat_map(|key| items(take(entry, key)));
        let words = words.map(|word| fill(&word)).collect::<Result<Vec<_>, _>>()?;
        let url = Some(fill(&take(entry, "url"))?).filter(|url| !url.is_empty());
        let section = if url.is_some() { "headers" } else { "env" };
        let values = entries(take(entry, section)).into_iter().map(|(key, value)| Ok((key, fill(&value)?)));
        let values = values.collect::<Result<Vec<_>, String>>()?;

        let variable =
            |key: &str| format!("MCP_{name}_{key}").to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut written = |key: &str, value: &str| {
            let is_from_env = home.variables.names().any(|name| {
                names_a_secret(name) && home.variables.get(name).is_some_and(|secret| value.contains(secret))
            });
            let is_secret = names_a_secret(key) || is_from_env || (value.contains("://") && value.contains(['@', '?']));
            if is_secret && !value.is_empty() {
                self.secret(&variable(key.trim_start_matches('-')), value)
            } else {
                literal(value)
            }
        };
        let flags = ["ARGUMENT"].into_iter().chain(
            words
                .iter()
                .map(|word| if word.starts_with('-') { word.split('=').next().unwrap_or(word) } else { "ARGUMENT" }),
        );
        let (key, start) = match &url {
            Some(url) => ("url", written("URL", url)),
            None if words.is_empty() => return Err("it has neither a command nor a url".into()),
            None => ("command", Array::from_iter(flags.zip(&words).map(|(flag, word)| written(flag, word))).into()),
        };
        let values = Vec::from_iter(values.iter().map(|(key, value)| (key, written(key, value))));
        self.put(&["mcp", name], key, start);
        values.into_iter().for_each(|(key, value)| self.put(&["mcp", name, section], key, value));
        if take_text(entry, &["auth"]).as_deref() == Some("oauth") {
            self.leave_out(format!("the login to the MCP server {name}: run `baton mcp login {name}`"));
        }
        Ok(())
    }

    pub fn working_folder(&mut self, profile: &str, home: &mut Home) {
        // In a container or over SSH, it is no folder of this machine.
        if home.config["terminal"]["backend"].as_str().is_some_and(|backend| backend != "local") {
            return;
        }
        let folders = [
            take_text(&mut home.config, &["terminal.cwd"]),
            home.variable("TERMINAL_CWD"),
            home.variable("MESSAGING_CWD"),
        ];
        if let Some(folder) = folders.into_iter().flatten().find(|folder| !ANYWHERE.contains(&folder.as_str())) {
            self.set_if_valid(&["profiles", profile], "workspace", &folder);
        }
    }
}
