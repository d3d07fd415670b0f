//! Tries each part of a config against the real thing, for `baton doctor` and `baton init`.

mod models;
mod records;
mod search;
mod store;
mod tools;

use std::io::{self, Write};

use baton_bot_core::ports::adapter::{Finding, Rejected};
use baton_bot_core::secrets::Redactor;
use baton_bot_core::text;
use futures::future::join_all;

pub use self::models::models;
pub use self::search::search;
pub use self::store::store;
pub use self::tools::{WORKTREES, is_installed, is_repository, tools};
use crate::config::Config;

/// Servers write part of every finding.
const MAX_LINE_CHARS: usize = 600;

/// What was found out about one thing.
pub struct Section {
    title: String,
    findings: Vec<Finding>,
}

impl Section {
    fn of(title: impl Into<String>, finding: Finding) -> Self {
        Section { title: title.into(), findings: vec![finding] }
    }
}

fn advice(problem: impl ToString, fix: impl ToString) -> Rejected {
    Rejected { problem: problem.to_string(), fix: fix.to_string() }
}

pub async fn platforms(config: &Config) -> Vec<Section> {
    let sections = config.bots.iter().map(async |bot| {
        let mut findings = bot.diagnose().await;
        let works = matches!(findings.first(), Some(Finding::Fine(_)));
        if let Some(rules) = config.settings.platforms.get(&bot.id().platform()).filter(|_| works) {
            findings.extend(bot.diagnose_access(rules).await);
        }
        Section { title: bot.id().to_string(), findings }
    });
    join_all(sections).await
}

pub fn config(config: &Config) -> Vec<Section> {
    let warn = |warning| Finding::Warning(advice(warning, "Correct that line, unless it is what you meant."));
    let findings = Vec::from_iter(config.warnings.iter().map(warn));
    Vec::from_iter((!findings.is_empty()).then(|| Section { title: "config".into(), findings }))
}

pub fn secrets(config: &Config) -> Vec<Section> {
    let weak = |name: &String| {
        Finding::Warning(advice(
            format!("{name} is weak: it cannot be told from ordinary text, so it is not masked"),
            "Unless it is a placeholder, give it a random value of 16 characters or more.",
        ))
    };
    let findings = Vec::from_iter(config.weak_secrets.iter().map(weak));
    Vec::from_iter((!findings.is_empty()).then(|| Section { title: "secrets".into(), findings }))
}

/// Prints to stdout with the config's secrets masked, and returns the number of failures.
pub fn report(sections: &[Section], config: &Config) -> io::Result<usize> {
    let redactor = Redactor::new(config.secrets.clone());
    let mut out = io::stdout().lock();
    let safe = |words: &str| text::line(&redactor.text(words), MAX_LINE_CHARS);
    for Section { title, findings } in sections {
        writeln!(out, "{title}")?;
        for finding in findings {
            match finding {
                Finding::Fine(fact) => writeln!(out, "  ok       {}", safe(fact))?,
                Finding::Warning(Rejected { problem, fix }) | Finding::Failure(Rejected { problem, fix }) => {
                    let mark = if matches!(finding, Finding::Warning(_)) { "warning" } else { "FAILED" };
                    writeln!(out, "  {mark:<8} {}\n           Fix: {}", safe(problem), safe(fix))?;
                }
            }
        }
    }
    let findings = sections.iter().flat_map(|section| &section.findings);
    Ok(findings.filter(|finding| matches!(finding, Finding::Failure(_))).count())
}
