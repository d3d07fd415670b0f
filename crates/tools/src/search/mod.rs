//! Listing and searching a workspace.

mod findings;
mod pattern;

use std::io;
use std::ops::ControlFlow;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton_bot_core::encoding::text_of;
use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::DiskError;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};

use self::findings::{Findings, Omission};
use self::pattern::Pattern;
use crate::files::on_existing;
use crate::folder::Folder;
use crate::tool::{Call, Tool, arguments};
use crate::walk::{Entry, Kind, walk};
use crate::{Failure, Group, ProfileOptions, WebOptions};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const LINE_BYTES: usize = 64_000_000;
/// How much of a matching line is shown.
const EXCERPT_BYTES: usize = 300;

arguments! {
    pub struct ListFiles {
        path: Option<String>,
    }
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const DESCRIPTION: &str = "List files.";
    const READ_ONLY: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        stoppable(call, |folder, stop| self.list(folder, stop)).await
    }
}

impl ListFiles {
    fn list(self, folder: &Folder, stop: &Stop) -> Result<String, DiskError> {
        let mut findings = Findings::default();
        let path = self.path.unwrap_or_default();
        let flow = walk(folder, &path, |Entry { name, kind }| {
            match kind {
                Kind::Unreadable => findings.leave_out(&name, Omission::Unreadable),
                Kind::Ignored => findings.add(&format!("{name} (ignored)"))?,
                Kind::File | Kind::Folder => findings.add(&name)?,
            }
            stop.flow()
        })
        .map_err(on_existing(folder, &path))?;
        Ok(findings.finish(flow, "No files"))
    }
}

arguments! {
    pub struct SearchFiles {
        pattern: String,
        path: Option<String>,
    }
}

impl Tool for SearchFiles {
    const NAME: &str = "search_files";
    const DESCRIPTION: &str = "Find lines by regex.";
    const READ_ONLY: bool = true;
    const SHOWS_FILES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        stoppable(call, |folder, stop| self.search(folder, stop)).await
    }
}

impl SearchFiles {
    fn search(self, folder: &Folder, stop: &Stop) -> Result<String, DiskError> {
        let pattern = Pattern::new(&self.pattern, stop)?;
        let mut searcher =
            SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LINE_BYTES)).build();
        let mut findings = Findings::default();
        let path = self.path.unwrap_or_default();
        let flow = walk(folder, &path, |Entry { name, kind }| {
            match kind {
                Kind::File => FileSearch { name: &name, pattern: &pattern, findings: &mut findings }.run(
                    folder,
                    &mut searcher,
                    stop,
                ),
                Kind::Ignored if name != ".git/" => findings.leave_out(&name, Omission::Ignored),
                Kind::Unreadable => findings.leave_out(&name, Omission::Unreadable),
                Kind::Ignored | Kind::Folder => {}
            }
            findings.flow()?;
            stop.flow()
        })
        .map_err(on_existing(folder, &path))?;
        Ok(findings.finish(flow, "No matches"))
    }
}

struct FileSearch<'a> {
    name: &'a str,
    pattern: &'a Pattern<'a>,
    findings: &'a mut Findings,
}

impl FileSearch<'_> {
    fn run(mut self, folder: &Folder, searcher: &mut Searcher, stop: &Stop) {
        let searched = folder.view(self.name).and_then(|view| {
            if view.is_secret {
                self.findings.leave_out(self.name, Omission::Secret);
            }
            searcher.search_reader(self.pattern, view.content, &mut self)
        });
        if searched.is_err() && !stop.is_asked() {
            self.findings.leave_out(self.name, Omission::Unreadable);
        }
        if self.pattern.met_invalid_text.take() {
            self.findings.leave_out(self.name, Omission::NotUtf8);
        }
        if self.pattern.may_have_missed.take() {
            self.findings.leave_out(self.name, Omission::LongLines);
        }
    }
}

impl Sink for FileSearch<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        let number = line.line_number().unwrap_or_default();
        let excerpt = excerpt(line.bytes().trim_ascii_end(), self.pattern.latest.get());
        Ok(self.findings.add(&format!("{}:{number}: {excerpt}", self.name)).is_continue())
    }

    fn binary_data(&mut self, _: &Searcher, _offset: u64) -> io::Result<bool> {
        self.findings.leave_out(self.name, Omission::Binary);
        Ok(false)
    }
}

/// The line, or of a long one the part around the match.
fn excerpt(line: &[u8], match_start: usize) -> String {
    let whole_character = |at: usize| at + line[at..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
    let start = match_start.saturating_sub(EXCERPT_BYTES / 3).min(line.len().saturating_sub(EXCERPT_BYTES));
    let start = if start == 0 { 0 } else { whole_character(start) };
    let end = whole_character(line.len().min(start + EXCERPT_BYTES));
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), text_of(&line[start..end]), cut(end < line.len()))
}

/// Asks work on another thread to end.
#[derive(Default)]
struct Stop(AtomicBool);

impl Stop {
    fn is_asked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.is_asked() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

struct StopOnDrop(Arc<Stop>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

/// Stops `work` at the time limit, or when the call is dropped.
async fn stoppable(
    call: Call<'_>,
    work: impl FnOnce(&Folder, &Stop) -> Result<String, DiskError> + Send + 'static,
) -> Result<ToolOutput, Failure> {
    let stop = Arc::<Stop>::default();
    let guard = StopOnDrop(stop.clone());
    let mut working = pin!(call.in_workspace(move |folder| work(folder, &stop)));
    if let Ok(outcome) = tokio::time::timeout(TIME_LIMIT, &mut working).await {
        return outcome;
    }
    drop(guard);
    working.await
}
