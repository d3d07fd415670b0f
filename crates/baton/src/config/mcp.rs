//! `[mcp.NAME]`, and the servers in another client's file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use baton_bot_tools::{McpServer, McpTransport, OAuthClient, Secret, Unusable};
use secrecy::ExposeSecret;

use super::environment::Environment;
use super::kinds::{Kind, Shape, any_text, list, name_of, path, secret, text, url};
use super::reader::{Field, Reader};
use super::source::read_text;
use super::table::{Key, Table};
use super::tools::{keep_if_secret, program, variables};

pub type McpServers = BTreeMap<String, Result<McpServer, Unusable>>;

/// Those of the JSON file, and over them those of the config itself.
pub fn servers(tables: &Field, file: &Key<PathBuf>) -> McpServers {
    let mut servers = from_file(file).unwrap_or_default();
    servers.extend(tables.named().into_iter().map(|(name, field)| (name.to_owned(), Ok(server(&field.to_table())))));
    for (name, server) in &servers {
        match server {
            Ok(_) | Err(Unusable::Disabled) => {}
            Err(why) => file.warn(format!("lists {name}, which is left out: {why}")),
        }
    }
    servers
}

/// A server, by its name.
pub fn named(servers: &McpServers) -> Kind<(String, McpServer)> {
    let servers = servers.clone();
    Kind::new(Shape::Text, move |field| {
        let name = name_of("MCP server", servers.keys()).read(field)?;
        let server = servers[&name].clone().map_err(|why| field.problem(format!("cannot use {name}: {why}")));
        server.ok().map(|server| (name, server))
    })
}

fn server(table: &Table) -> McpServer {
    let command = table.key("command", list(any_text()), "a program to start, or a list that also holds its arguments");
    let args = table.key("args", list(any_text()), "its arguments");
    let env = table.key("env", variables(), "its variables").or_empty();
    let folder = table.key("cwd", path(), "the folder that it runs in").default_is("`mcp/` in `data_dir`").get();
    let url = table.key("url", url(), "a server's address, in place of `command`");
    let headers = table.key("headers", variables(), "sent to that server").or_empty();
    let oauth = OAuthClient {
        id: table.key("client_id", text(), "for `baton mcp login`, where clients cannot register themselves").get(),
        secret: table
            .key("client_secret", secret(), "that client's secret")
            .get()
            .map(|it| Secret(it.expose_secret().into())),
        scopes: table
            .key("scopes", list(text()), "what a login asks for")
            .default_is("what the server names")
            .or_empty(),
    };
    let allow_tools =
        table.key("allow_tools", list(text()), "its tools that need no approval, by the server's own names").or_empty();
    if command.is_present() == url.is_present() {
        table.problem("needs either `command` or `url`");
    }
    let url = url.get().map(String::from).unwrap_or_default();
    keep_if_secret(table.reader, "", &url);
    let transport = match program(&command, &args, env) {
        Some(program) => McpTransport::Stdio { program, folder },
        None => McpTransport::Http { url: Secret(url), headers, oauth },
    };
    McpServer { transport, allow_tools: allow_tools.into_iter().collect() }
}

fn from_file(field: &Key<PathBuf>) -> Option<McpServers> {
    let failed = |cause: String| field.problem(format!("cannot be used: {cause}"));
    let path = field.get()?;
    let json = read_text(&path).map_err(|error| failed(error.to_string())).ok()?;
    let project = project_of(&path);
    let environment = with_clients_variables(field.reader, project);
    let fill = |name: &str, value: &str| {
        let filled = expand(&environment, value)?;
        keep_if_secret(field.reader, name, &filled);
        Ok(filled)
    };
    McpServer::from_json(&json, project, &fill).map_err(|error| failed(error.to_string())).ok()
}

/// Editors keep the file in a hidden folder of the project, such as `.vscode`.
fn project_of(file: &Path) -> &Path {
    let is_hidden = |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let folder = file.parent().unwrap_or(file);
    folder.parent().filter(|_| is_hidden(folder)).unwrap_or(folder)
}

fn with_clients_variables(reader: &Reader, project: &Path) -> Environment {
    let mut environment = reader.environment.clone();
    for name in ["workspaceFolder", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "extensionPath"] {
        environment.set(name, project.display().to_string());
    }
    environment.set("userHome", environment.home().unwrap_or_default().display().to_string());
    ["/", "pathSeparator"].into_iter().for_each(|name| environment.set(name, "/".into()));
    environment
}

/// Takes `${NAME}`, editors' `${env:NAME}`, opencode's `{env:NAME}`, and a whole `$NAME` that is set, as Gemini CLI does.
fn expand(environment: &Environment, value: &str) -> Result<String, String> {
    if value.contains("${input:") {
        return Err("asks an editor for a value. Write `${NAME}` in its place".into());
    }
    match value.strip_prefix('$').and_then(|name| environment.get(name)) {
        Some(whole) => Ok(whole.to_owned()),
        None => environment.expand(&value.replace("${env:", "${").replace("{env:", "${")),
    }
}
