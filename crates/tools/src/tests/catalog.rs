use baton_bot_core::ports::tools::ToolSpec;

use super::*;
use crate::Search;

#[tokio::test]
async fn models_see_only_names_and_types_and_each_tool_has_its_flags() {
    let b = Bench::with(|options, profile| {
        options.web.search = Some(Search::Searxng { url: "http://search.test".into() });
        profile.skills.push(options.data_dir.with_file_name("skills"));
    });
    let tools = b.tools.offer(&ProfileName::initial()).await.tools;
    let named =
        |has: fn(&ToolSpec) -> bool| Vec::from_iter(tools.iter().filter(|tool| has(tool)).map(|tool| &tool.name));
    assert_eq!(named(|tool| !tool.read_only), ["write_file", "edit_file", "shell", "shell_job"]);
    assert_eq!(named(|tool| tool.trusted_only), ["shell", "shell_job"]);
    assert_eq!(named(|tool| tool.needs_approval), ["shell"]);
    assert_eq!(named(|tool| tool.shows_files), ["read_file", "search_files", "git_diff", "shell", "shell_job"]);
    assert_eq!(named(|tool| tool.fetches && tool.shows_pages), ["web_fetch"]);

    let shell_job = tools.iter().find(|tool| tool.name == "shell_job").unwrap();
    let integer = json!({ "type": "integer" });
    let properties = json!({ "job": integer, "stop": { "type": "boolean" }, "wait_seconds": integer });
    assert_eq!(
        serde_json::from_str::<Value>(shell_job.parameters.json()).unwrap(),
        json!({ "type": "object", "properties": properties, "required": ["job"] })
    );
    let bytes = tools.iter().map(|tool| tool.name.len() + tool.description.len() + tool.parameters.json().len());
    assert_eq!(bytes.sum::<usize>(), 1881, "every request pays for these");
}
