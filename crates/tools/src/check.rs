//! Runs a child's checks.

use std::path::Path;
use std::time::Instant;

use baton_bot_core::check::{Check, CheckRun};
use baton_bot_core::ids::Commit;
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::text;

use crate::command::Command;
use crate::layout::Layout;
use crate::scratch::Scratch;

const OUTPUT_BYTES: usize = 6_000;

/// A folder with exactly the files of one commit.
pub struct Checkout<'a> {
    pub folder: &'a Path,
    pub commit: &'a str,
}

/// In order, until one fails. With no checkout they run in the workspace itself.
pub async fn run(
    layout: &Layout,
    workspace: &Workspace,
    checks: &[Check],
    checkout: Option<Checkout<'_>>,
) -> Result<Vec<CheckRun>, DiskError> {
    let mut runs = Vec::new();
    for Check { command, profile } in checks {
        let workspace = Workspace { profile: profile.clone(), ..workspace.clone() };
        let profile = layout.profile(profile)?;
        let (root, jail) = match &checkout {
            Some(checkout) => (checkout.folder.to_owned(), layout.borrowers_jail(&workspace, checkout.folder)?),
            None => (layout.ready(&workspace).await?, layout.jail(&workspace)?),
        };
        // A child could leave settings in a home that it has used.
        let scratch = Scratch::in_home(layout, &workspace).await?;
        let began = Instant::now();
        let running = Command { line: command.clone(), profile, root, scratch: scratch.0.clone(), jail };
        let (mut output, exit_code) = running.run(layout, profile.check_timeout).await?;
        if exit_code.is_none() {
            output += &format!("\n[Killed after {} s (`check_timeout_seconds`)]", profile.check_timeout.as_secs());
        }
        runs.push(CheckRun {
            command: command.clone(),
            exit_code,
            took: began.elapsed(),
            commit: checkout.as_ref().map(|checkout| Commit::new(checkout.commit)),
            output: if exit_code == Some(0) { "" } else { text::end(&output, OUTPUT_BYTES) }.into(),
        });
        if exit_code != Some(0) {
            break;
        }
    }
    Ok(runs)
}
