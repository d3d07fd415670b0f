//! The JSON in which other clients list their servers.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use crate::{McpServer, McpTransport, OAuthClient, OptionsError, Program, Secret};

/// Where clients keep the list. A plugin's file is the list itself.
const WRAPPERS: [&str; 7] = ["/mcpServers", "/servers", "/mcp/servers", "/mcp", "/mcp_servers", "/context_servers", ""];
const ADDRESS_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];

/// Fills the variables into a value. It is also given the value's name, if that has one.
pub type Fill<'a> = &'a dyn Fn(&str, &str) -> Result<String, String>;

/// Why an entry is left out. It quotes no value, as any may be a key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Unusable {
    #[error("it is turned off")]
    Disabled,
    #[error(
        "Baton speaks stdio and streamable HTTP, and this is SSE or a WebSocket. Such a server often has `/mcp` too"
    )]
    OldTransport,
    #[error("it has neither a `command` nor a `url`")]
    NoAddress,
    #[error("its `{0}` {1}")]
    Field(&'static str, String),
}

impl McpServer {
    /// A relative `cwd` starts from `project`.
    pub fn from_json(
        json: &str,
        project: &Path,
        fill: Fill<'_>,
    ) -> Result<BTreeMap<String, Result<McpServer, Unusable>>, OptionsError> {
        // The parser's own message may quote a key.
        let file: Value = jsonc_parser::parse_to_serde_value(json, &ParseOptions::default())
            .map_err(|error| OptionsError::McpJson { line: error.line_display(), column: error.column_display() })?;
        let is_server = |it: &Value| ADDRESS_KEYS.iter().chain(&["command"]).any(|key| it[key].is_string());
        let list = WRAPPERS.iter().find_map(|path| file.pointer(path).filter(|list| !is_server(list))?.as_object());
        let entries = list.into_iter().flatten().filter(|(_, entry)| entry.is_object());
        Ok(entries.map(|(name, json)| (name.clone(), Entry { json, fill }.server(project))).collect())
    }
}

struct Entry<'a> {
    json: &'a Value,
    fill: Fill<'a>,
}

impl Entry<'_> {
    fn server(&self, project: &Path) -> Result<McpServer, Unusable> {
        if self.json["disabled"] == true || self.json["enabled"] == false {
            return Err(Unusable::Disabled);
        }
        let allow_tools = self.words("alwaysAllow")?.into_iter().chain(self.words("autoApprove")?).collect();
        let mut words = self.words("command")?.into_iter();
        let transport = match words.next() {
            Some(command) => self.program(command, words.collect(), project)?,
            None => self.address()?,
        };
        Ok(McpServer { transport, allow_tools })
    }

    fn program(&self, command: String, mut args: Vec<String>, project: &Path) -> Result<McpTransport, Unusable> {
        if !self.json["envFile"].is_null() {
            return Err(Unusable::Field("envFile", "is not read. List those variables in `env`".into()));
        }
        args.extend(self.words("args")?);
        let env = self.table("env")?.into_iter().chain(self.table("environment")?).collect();
        let folder = self.words("cwd")?.pop().map(|folder| project.join(folder));
        Ok(McpTransport::Stdio { program: Program { command, args, env }, folder })
    }

    fn address(&self) -> Result<McpTransport, Unusable> {
        if [&self.json["type"], &self.json["transport"]].iter().any(|kind| *kind == "sse" || *kind == "ws") {
            return Err(Unusable::OldTransport);
        }
        let key = ADDRESS_KEYS.into_iter().find(|key| self.json[key].is_string()).ok_or(Unusable::NoAddress)?;
        let url = self.words(key)?.pop().filter(|url| !url.is_empty()).ok_or(Unusable::NoAddress)?;
        let client = Entry { json: &self.json["oauth"], fill: self.fill };
        let scopes = client.words("scopes")?.join(" ");
        let oauth = OAuthClient {
            id: client.words("clientId")?.pop(),
            secret: client.words("clientSecret")?.pop().map(Secret),
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
        };
        Ok(McpTransport::Http { url: Secret(url), headers: self.table("headers")?, oauth })
    }

    /// A list, a single value or nothing. An argument's name is the flag before it.
    fn words(&self, key: &'static str) -> Result<Vec<String>, Unusable> {
        let given = &self.json[key];
        let mut words = Vec::<String>::new();
        for item in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
            let flag = words.last().filter(|word| word.starts_with('-') && !word.contains('='));
            let word = self.text(key, flag.map_or(key, String::as_str), item)?;
            words.extend(word);
        }
        Ok(words)
    }

    fn table(&self, key: &'static str) -> Result<BTreeMap<String, Secret>, Unusable> {
        let mut table = BTreeMap::new();
        for (name, value) in self.json[key].as_object().into_iter().flatten() {
            table.extend(self.text(key, name, value)?.map(|value| (name.clone(), Secret(value))));
        }
        Ok(table)
    }

    fn text(&self, key: &'static str, name: &str, value: &Value) -> Result<Option<String>, Unusable> {
        match value {
            Value::Null => Ok(None),
            Value::String(text) => (self.fill)(name, text).map(Some).map_err(|why| Unusable::Field(key, why)),
            Value::Number(_) | Value::Bool(_) => Ok(Some(value.to_string())),
            Value::Array(_) | Value::Object(_) => Err(Unusable::Field(key, "should hold text".into())),
        }
    }
}
