//! What a profile may use: its tool settings.

use std::collections::BTreeMap;
use std::path::Path;

use baton_bot_core::secrets::names_a_secret;
use baton_bot_tools::{Allowance, Approval, Group, ProfileOptions, Program, Secret};
use url::Url;

use super::kinds::{Kind, Shape, at_least, choice, flag, folder, list, path, seconds};
use super::mcp::{self, McpServers};
use super::reader::{Field, Reader};
use super::table::Table;

type Variables = BTreeMap<String, Secret>;

pub fn profile(table: &Table, servers: &McpServers) -> ProfileOptions {
    let usual = ProfileOptions::default();
    let group = choice("group of tools", [("files", Group::Files), ("shell", Group::Shell), ("web", Group::Web)]);
    let approvals = [("ask", Approval::Ask), ("sandboxed", Approval::Sandboxed), ("never", Approval::Never)];
    let approval = choice("way to approve", approvals);
    ProfileOptions {
        workspace: table
            .key("workspace", folder(), "a folder shared by every space. It may not hold the config or `data_dir`")
            .default_is("each space's own `work/`")
            .get(),
        groups: table
            .key("tools", list(group), "groups of tools")
            .or(Vec::from_iter(usual.groups))
            .into_iter()
            .collect(),
        approval: table
            .key(
                "approval",
                approval,
                "before a shell command, or an MCP tool that is not read-only. \
                 `sandboxed` skips only a sandboxed shell",
            )
            .or(usual.approval),
        network: table.key("network", flag(), "whether the shell may use the network").or(usual.network),
        readable: table.key("readable", list(path()), "further folders that the shell may read").or_empty(),
        writable: table.key("writable", list(path()), "further folders that the shell may change").or_empty(),
        env: table.key("env", variables(), "variables for the shell, or for the outside agent").or_empty(),
        skills: table.key("skills", list(path()), "skills, or folders of skills").or_empty(),
        mcp: table.key("mcp", list(mcp::named(servers)), "names of MCP servers").or_empty().into_iter().collect(),
        timeout: table
            .key("tool_timeout_seconds", seconds(), "for an MCP call, or a shell command that names none")
            .or(usual.timeout),
        check_timeout: table.key("check_timeout_seconds", seconds(), "for one run of a check").or(usual.check_timeout),
        allowance: allowance(table),
        searcher: None,
        has_agent: table.child("command").is_present(),
        forge: None,
    }
}

fn allowance(table: &Table) -> Allowance {
    let usual = Allowance::default();
    Allowance {
        memory_mb: table.key("max_memory_mb", at_least(1), "for all of a command's processes").or(usual.memory_mb),
        processes: table.key("max_processes", at_least(1), "of one command, at once").or(usual.processes),
        file_mb: table.key("max_file_mb", at_least(1), "for a file that a command writes").or(usual.file_mb),
        terminals: table
            .key("terminals", flag(), "whether a command may open pseudo-terminals. Unset: while Baton's user has none")
            .get(),
        unix_sockets: table
            .key("unix_sockets", flag(), "whether a command may reach every Unix socket, those of services too")
            .or(usual.unix_sockets),
    }
}

/// `command` is a program, or a list of a program and its arguments. Those in `args` follow.
pub fn program(command: &Field, args: &Field, env: Variables) -> Option<Program> {
    let reader = command.reader;
    if args.is_present() {
        command.report_if_missing();
    }
    let mut words = command.list().into_iter();
    let first = command.expect(words.next(), "a program, or a list that starts with one")?;
    let written = first.text()?;
    let is_path = written.starts_with(['~', '.']);
    let command = if is_path { first.file_path()?.display().to_string() } else { written };
    let args: Vec<_> = words.chain(args.list()).filter_map(|word| word.any_text()).collect();
    for pair in args.windows(2).filter(|pair| pair[0].starts_with('-') && !pair[0].contains('=')) {
        keep_if_secret(reader, &pair[0], &pair[1]);
    }
    for word in &args {
        let (name, value) = word.split_once('=').unwrap_or(("", word));
        keep_if_secret(reader, name, value);
    }
    Some(Program { command, args, env })
}

pub fn variables() -> Kind<Variables> {
    let variable = |(name, field): (&str, Field)| {
        let value = field.any_text()?;
        field.warn_of_bare_variable();
        keep_if_secret(field.reader, name, &value);
        Some((name.to_owned(), Secret(value)))
    };
    Kind::new(Shape::Named(Box::new(Shape::Word)), move |field| {
        Some(field.entries().into_iter().filter_map(variable).collect())
    })
}

/// Tells a secret by its name, since blanking every value would also blank paths and plain words.
pub fn keep_if_secret(reader: &Reader, name: &str, value: &str) {
    let is_file = Path::new(value).is_absolute() && Path::new(value).exists();
    if names_a_secret(name) && !is_file {
        reader.keep_secret(name, value.trim().trim_start_matches("Bearer ").trim_start_matches("Basic "));
    } else if let Ok(url) = Url::parse(value) {
        let name = format!("the password for {}", url.host_str().unwrap_or_default());
        url.password().map(|password| reader.keep_secret(&name, password));
        url.query_pairs().for_each(|(name, value)| keep_if_secret(reader, &name, &value));
    }
}
