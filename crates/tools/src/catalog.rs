//! The table of built-in tools.

use baton_bot_core::ports::tools::{ToolOutput, ToolSpec};
use baton_bot_core::schema::Schema;
use futures::future::BoxFuture;
use serde_json::{Map, json};

use crate::files::{EditFile, ReadFile, WriteFile};
use crate::git::diff::GitDiff;
use crate::outputs::ReadOutput;
use crate::search::{ListFiles, SearchFiles};
use crate::shell::{RunCommand, ShellJob};
use crate::skills::ReadSkill;
use crate::tool::{Call, Tool};
use crate::web::{WebFetch, WebSearch};
use crate::{Failure, ProfileOptions, WebOptions};

/// In the order in which models see them.
static TOOLS: &[Entry] = &[
    Entry::of::<ReadFile>(),
    Entry::of::<WriteFile>(),
    Entry::of::<EditFile>(),
    Entry::of::<ListFiles>(),
    Entry::of::<SearchFiles>(),
    Entry::of::<GitDiff>(),
    Entry::of::<WebFetch>(),
    Entry::of::<WebSearch>(),
    Entry::of::<RunCommand>(),
    Entry::of::<ShellJob>(),
    Entry::of::<ReadSkill>(),
    Entry::of::<ReadOutput>(),
];

type Running<'a> = BoxFuture<'a, Result<ToolOutput, Failure>>;

/// A [`Tool`] without its type.
pub struct Entry {
    pub name: &'static str,
    is_offered: fn(&ProfileOptions, &WebOptions) -> bool,
    /// Takes whether the profile asks for approvals.
    pub spec: fn(bool) -> ToolSpec,
    pub run: fn(Call<'_>) -> Running<'_>,
}

impl Entry {
    const fn of<T: Tool>() -> Entry {
        Entry { name: T::NAME, is_offered: T::is_offered, spec: spec::<T>, run: run::<T> }
    }
}

pub fn offered(profile: &ProfileOptions, web: &WebOptions) -> impl Iterator<Item = &'static Entry> {
    TOOLS.iter().filter(|tool| (tool.is_offered)(profile, web))
}

fn spec<T: Tool>(profile_asks: bool) -> ToolSpec {
    let properties = T::PARAMETERS.iter().map(|field| (field.name.to_owned(), json!({ "type": field.json_type })));
    let required = Vec::from_iter(T::PARAMETERS.iter().filter(|field| field.required).map(|field| field.name));
    let mut schema = json!({ "type": "object", "properties": Map::from_iter(properties) });
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    ToolSpec {
        name: T::NAME.to_owned(),
        description: T::DESCRIPTION.into(),
        parameters: Schema::new(&schema),
        read_only: T::READ_ONLY,
        trusted_only: T::TRUSTED_ONLY,
        needs_approval: T::NEEDS_APPROVAL && profile_asks,
        shows_files: T::SHOWS_FILES,
        shows_pages: T::SHOWS_PAGES,
        fetches: T::FETCHES,
    }
}

fn usage<T: Tool>() -> String {
    let described = T::PARAMETERS
        .iter()
        .map(|field| format!("{} ({}{})", field.name, field.json_type, if field.required { "" } else { ", optional" }));
    Vec::from_iter(described).join(", ")
}

fn run<T: Tool>(call: Call<'_>) -> Running<'_> {
    Box::pin(async move {
        let wrong =
            |error| Failure(format!("wrong arguments for {}: {error}. Call again with {}", T::NAME, usage::<T>()));
        T::deserialize(&call.job.arguments).map_err(wrong)?.run(call).await
    })
}
