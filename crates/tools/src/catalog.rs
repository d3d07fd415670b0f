//! The built-in tools as models see them. Every word here is paid for in every request.

use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::schema::Schema;
use serde_json::{Map, json};

use crate::{Approval, Group, ProfileOptions, WebOptions};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    ReadFile,
    WriteFile,
    EditFile,
    ListFiles,
    SearchFiles,
    GitDiff,
    WebFetch,
    WebSearch,
    Shell,
    ShellJob,
    Skill,
    ReadOutput,
}

impl Tool {
    /// Those that a profile has, in a fixed order.
    pub fn of(profile: &ProfileOptions, web: &WebOptions) -> Vec<Tool> {
        use Tool::*;
        let has = |group| profile.groups.contains(&group);
        let sets: [(bool, &[Tool]); _] = [
            (has(Group::Files), &[ReadFile, WriteFile, EditFile, ListFiles, SearchFiles, GitDiff]),
            (has(Group::Web), &[WebFetch]),
            (has(Group::Web) && web.search.is_some(), &[WebSearch]),
            (has(Group::Shell), &[Shell, ShellJob]),
            (!profile.skills.is_empty(), &[Skill]),
            (!profile.groups.is_empty() || !profile.mcp.is_empty() || !profile.skills.is_empty(), &[ReadOutput]),
        ];
        sets.into_iter().filter(|(offered, _)| *offered).flat_map(|(_, tools)| tools).copied().collect()
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The name, the description and the parameters. Each of those is `NAME`, then `?` if optional, then any `:TYPE`.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Tool::ReadFile => ("read_file", "Read a workspace file.", "path line?:integer offset?:integer"),
            Tool::WriteFile => ("write_file", "Create or replace a file.", "path content"),
            Tool::EditFile => ("edit_file", "Replace text that occurs once in a file.", "path old new"),
            Tool::ListFiles => ("list_files", "List files.", "path?"),
            Tool::SearchFiles => ("search_files", "Find lines by regex.", "pattern path?"),
            Tool::GitDiff => ("git_diff", "Changes since HEAD or base.", "base? path?"),
            Tool::WebFetch => ("web_fetch", "Read a web page.", "url"),
            Tool::WebSearch => ("web_search", "Search the web.", "query"),
            Tool::Skill => ("skill", "Read a skill's instructions before using it, or one of its files.", "name file?"),
            Tool::Shell => (
                "shell",
                "Run a shell command in the workspace. The directory carries over; variables do not. \
                 What it starts ends with it, unless background is true.",
                "command timeout_seconds?:integer background?:boolean",
            ),
            Tool::ShellJob => {
                ("shell_job", "Get a background job's new output, or stop it.", "job:integer stop?:boolean")
            }
            Tool::ReadOutput => ("read_output", "Page a long result.", "id offset?:integer"),
        }
    }

    pub fn spec(self, approval: Approval, sandboxed: bool) -> ToolSpec {
        let (name, description, parameters) = self.words();
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for parameter in parameters.split(' ') {
            let (name, kind) = parameter.split_once(':').unwrap_or((parameter, "string"));
            properties.insert(name.trim_end_matches('?').to_owned(), json!({ "type": kind }));
            required.extend((!name.ends_with('?')).then_some(name));
        }
        let asks = approval == Approval::Ask || (approval == Approval::Sandboxed && !sandboxed);
        ToolSpec {
            name: name.to_owned(),
            description: description.into(),
            parameters: Schema::new(&json!({ "type": "object", "properties": properties, "required": required })),
            read_only: !matches!(self, Tool::WriteFile | Tool::EditFile | Tool::Shell | Tool::ShellJob),
            trusted_only: matches!(self, Tool::Shell | Tool::ShellJob),
            needs_approval: self == Tool::Shell && asks,
        }
    }
}
