//! A child's change: what it is told of its worktree, the commit that ends it, and its diff.

use crate::base::{secrets, text};
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::state::session::{Phase, Session};
use crate::step::actor::Step;
use crate::types::change::{Change, Committed, LeftOut, Start};
use crate::types::job::Job;
use crate::types::post::{Enclosure, Post};
use crate::types::reply_to::ReplyTo;
use crate::types::review::review_choices;
use crate::types::task::{Ending, Outcome};

const SUBJECT_CHARS: usize = 72;
const GOAL_BYTES: usize = 2_000;
/// So much is one message on every platform.
const SHOWN_DIFF_BYTES: usize = 1_600;
/// As for any tool's result.
const MODELS_DIFF_BYTES: usize = 24_000;

/// The first few paths, for a person.
pub(super) fn few(paths: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    first(5, paths)
}

fn first(most: usize, paths: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let paths = paths.into_iter().map(|path| text::line(path.as_ref(), 120)).collect();
    text::fitting(paths, most, |_| 1, |others| format!("and {others} more")).join(", ")
}

impl LeftOut {
    fn reason(self) -> &'static str {
        match self {
            LeftOut::Secret => "shaped like a secret",
            LeftOut::Filtered => "under a git filter such as LFS or git-crypt",
            LeftOut::TooLarge => "over 100 MB",
            LeftOut::Repository => "a repository of its own",
            LeftOut::Ignored => "ignored by git",
        }
    }
}

impl Committed {
    pub(super) fn left_out_remarks(&self) -> impl Iterator<Item = String> {
        self.left_out.chunk_by(|a, b| a.0 == b.0).map(|paths| {
            format!("Not committed, being {}: {}", paths[0].0.reason(), few(paths.iter().map(|(_, path)| path)))
        })
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = vec![match &self.change {
            Some(Change { branch, stat, commit, .. }) => format!("Branch {branch}: {stat} (commit {})", commit.short()),
            None if self.is_removed => "It changed nothing, so its worktree was removed.".into(),
            None => "Nothing was committed. Its worktree holds files or commits of its own, and stays until it is discarded.".into(),
        }];
        remarks.extend(self.left_out_remarks());
        if !self.mixed.is_empty() {
            remarks.push(format!("It built on uncommitted edits, so its commit has those too: {}", few(&self.mixed)));
        }
        if !self.unresolved.is_empty() {
            remarks.push(format!("Conflict markers are in: {}", few(&self.unresolved)));
        }
        remarks
    }
}

impl Session {
    pub(super) fn commit_message(&self) -> String {
        let Some(child) = &self.child else { return String::new() };
        let goal = secrets::scrub(&text::clip(child.assignment.task.goal.trim(), GOAL_BYTES)).replace('\0', "");
        let subject = text::line(goal.lines().next().unwrap_or_default(), SUBJECT_CHARS);
        let mut paragraphs = if subject == goal { vec![subject] } else { vec![subject, goal] };
        paragraphs.extend(child.assignment.people.first().map(|who| {
            let name = text::line(&who.person.name.replace(['<', '>'], ""), 60);
            let plain = |word: &str| word.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
            // No platform tells a person's address.
            format!("Co-authored-by: {name} <{}@{}.invalid>", plain(&who.user().id), plain(who.user().realm.as_str()))
        }));
        paragraphs.join("\n\n")
    }
}

impl Step<'_, Session> {
    pub(super) fn note_work(&mut self, event: WorkEvent) {
        self.emit(SessionEvent::Work(event));
    }

    pub(crate) fn explain_start(&mut self, start: &Start) {
        if !self.is_working_child() {
            return;
        }
        let lists = [
            ("Uncommitted edits from the workspace, which are no part of your change, are in", &start.inherited),
            ("Uncommitted edits that you were not given, being secret or too large, are in", &start.withheld),
            ("Others' commits were merged into your branch, and changed", &start.brought_in),
            ("Those commits conflict. Resolve git's conflict markers in", &start.conflicts),
            ("You lack", &start.gaps),
        ];
        let notes = lists.iter().filter(|(_, paths)| !paths.is_empty());
        let notes = Vec::from_iter(notes.map(|(what, paths)| format!("{what}: {}.", first(30, *paths))));
        if !notes.is_empty() {
            self.emit(SessionEvent::Noted(format!("[About your files. {}]", notes.join("\n"))));
        }
        start.gaps.iter().for_each(|gap| self.emit(SessionEvent::Remarked(format!("It started without {gap}."))));
    }

    pub(super) fn close_worktree(&mut self, outcome: Outcome) {
        let message = self.commit_message();
        self.effect(Job::CloseWorktree { session: self.id().clone(), workspace: self.workspace(), message });
        self.emit(SessionEvent::Phase(Phase::Closing(outcome)));
    }

    pub(crate) fn worktree_closed(&mut self, committed: Result<Committed, String>) {
        let Some(Phase::Closing(mut outcome)) = self.phase().cloned() else { return };
        match committed {
            Ok(committed) => {
                outcome.remarks.extend(committed.remarks());
                outcome.change = committed.change;
            }
            Err(why) => {
                outcome.remarks.push(format!("Its worktree was left as it is: {why}"));
                outcome.fall_short("Its work is not on its branch.");
            }
        }
        outcome.commits = match &outcome.change {
            Some(change) => vec![change.commit.clone()],
            None => self.work().map(|work| work.builds_on.clone()).unwrap_or_default(),
        };
        outcome.change.iter().for_each(|change| self.note_work(WorkEvent::Committed(change.clone())));
        self.report_end(outcome);
    }

    pub(super) fn change(&self) -> Result<Change, String> {
        let child = self.child.as_ref().ok_or("That is no child.")?;
        let number = &child.assignment.number;
        child.work.change.clone().ok_or_else(|| match &child.workspace.worktree {
            None => format!("{number} has no branch: it works in the workspace itself. See `worktree_isolation`."),
            Some(_) if matches!(child.phase, Phase::Ended) => format!("{number} committed no change."),
            Some(_) => format!("{number} has no change yet. That is committed when it ends."),
        })
    }

    pub(crate) fn fetch_diff(&mut self, asker: ReplyTo) {
        match self.change() {
            Ok(change) => drop(self.effect(Job::Diff { workspace: self.workspace(), change, asker })),
            Err(why) => self.answer(&asker, Err(why)),
        }
    }

    pub(crate) fn show_diff(&mut self, patch: Result<String, String>, change: &Change, asker: &ReplyTo) {
        let Some(number) = self.child.as_ref().map(|child| child.assignment.number.clone()) else { return };
        let (place, patch) = match (asker, patch) {
            (_, Err(why)) => return self.answer(asker, Err(format!("There is no diff: {}", text::inline(&why, 300)))),
            (ReplyTo::Call(..) | ReplyTo::Program(_), Ok(patch)) => {
                return self.answer(asker, Ok(text::clip(&patch, MODELS_DIFF_BYTES).into()));
            }
            (ReplyTo::Person(place), Ok(patch)) => (place, patch),
        };
        let heading = format!("**{number}** · {} · commit {}", change.stat, change.commit.short());
        let shown = text::block(&patch.replace('\t', "    "));
        let post = if shown.len() <= SHOWN_DIFF_BYTES {
            Post::notice(format!("{heading}\n{shown}"))
        } else {
            let name = format!("{}.diff", change.branch.replace('/', "-"));
            Post { file: Some(Enclosure::Text { name, text: patch + "\n" }), ..Post::notice(heading) }
        };
        let is_open = self.work().is_some_and(|work| work.awaits_review());
        self.post(
            place,
            post.with_choices(review_choices(self.id(), &change.commit).into_iter().skip(1).filter(|_| is_open)),
        );
    }
}

impl Outcome {
    /// The child said that it was done, and it is not.
    pub(super) fn fall_short(&mut self, why: &str) {
        if self.ending == Ending::Done {
            self.ending = Ending::Incomplete;
            self.why = why.into();
        }
    }
}
