//! What a child is doing, in the words that its card shows.

use serde_json::Value;

use crate::types::transcript::ToolCall;

/// The words of a command that tell what it is for.
const PURPOSES: [(&[&str], &str); 4] = [
    (&["test", "tests", "pytest", "unittest", "nextest", "jest", "vitest", "rspec"], "running the tests"),
    (&["clippy", "lint", "eslint", "ruff", "mypy"], "running the linter"),
    (&["install"], "installing packages"),
    (&["build", "make", "tsc"], "building"),
];
/// Programs whose arguments are files or patterns, and so tell of no purpose.
const PLAIN_PROGRAMS: [&str; 14] =
    ["cat", "cp", "echo", "find", "git", "grep", "head", "ls", "mkdir", "mv", "rg", "rm", "tail", "test"];

impl ToolCall {
    pub(crate) fn activity(&self) -> String {
        let arguments: Value = serde_json::from_str(&self.arguments).unwrap_or_default();
        let given = |name: &str| arguments[name].as_str().filter(|text| !text.trim().is_empty());
        let file = given("path").and_then(|path| path.rsplit('/').next()).unwrap_or("a file");
        match self.name.as_str() {
            "read_file" => format!("reading {file}"),
            "write_file" => format!("writing {file}"),
            "edit_file" => format!("editing {file}"),
            "send_file" => format!("sending {file}"),
            "list_files" => "listing files".into(),
            "search_files" => "searching the files".into(),
            "read_output" => "reading a long result".into(),
            "git_diff" => "reading the changes".into(),
            "shell" => running(given("command").unwrap_or_default()),
            "shell_job" => "waiting for a command".into(),
            "web_search" => format!("searching for {}", given("query").unwrap_or("pages")),
            "web_fetch" => format!("reading {}", given("url").and_then(host).unwrap_or("a page")),
            "skill" => "reading a skill".into(),
            "delegate_task" => "delegating".into(),
            "ask_person" => "waiting for an answer".into(),
            "wait" => String::new(),
            "recall" => "looking back".into(),
            "read_chat" => "reading the chat".into(),
            other => format!("using {}", other.trim_start_matches("mcp_").replace('_', " ")),
        }
    }
}

fn host(address: &str) -> Option<&str> {
    address.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()
}

fn running(command: &str) -> String {
    let mut parts = command.split(['&', ';', '|', '\n']).map(str::trim);
    let first = parts.find(|part| !part.is_empty() && !part.starts_with("cd ")).unwrap_or_default();
    let words = first.split_whitespace().filter(|word| !word.contains('=')).take(3);
    let words = Vec::from_iter(words.filter_map(|word| word.rsplit('/').next()));
    let Some(program) = words.first() else { return "running a command".into() };
    let purpose = PURPOSES.iter().find(|(signs, _)| words.iter().any(|word| signs.contains(word)));
    match purpose.filter(|_| !PLAIN_PROGRAMS.contains(program)) {
        Some((_, purpose)) => (*purpose).into(),
        None => format!("running {program}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::transcript::CallId;

    #[test]
    fn a_call_is_told_in_words() {
        for (name, arguments, words) in [
            ("shell", r#"{"command": "cd app && CI=1 cargo test -q | tail"}"#, "running the tests"),
            ("shell", r#"{"command": "python -m pytest"}"#, "running the tests"),
            ("shell", r#"{"command": "ls tests"}"#, "running ls"),
            ("shell", "not JSON", "running a command"),
            ("edit_file", r#"{"path": "src/main.rs"}"#, "editing main.rs"),
            ("web_fetch", r#"{"url": "https://me:pw@a.test/page?key=1"}"#, "reading a.test"),
            ("mcp_hub_create_issue", "{}", "using hub create issue"),
        ] {
            assert_eq!(ToolCall { id: CallId(0), name: name.into(), arguments: arguments.into() }.activity(), words);
        }
    }
}
