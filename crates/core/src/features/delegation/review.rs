//! A person accepts a child's change, sends it back or discards it. The child's session sees to it that this happens once.

use super::change::few;
use crate::base::ids::ProfileName;
use crate::base::{secrets, text};
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::state::session::{Phase, Session, Waiting};
use crate::step::actor::Step;
use crate::types::change::Change;
use crate::types::inputs::session::SessionInput;
use crate::types::job::Job;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::review::{Decision, Fate, Landing, Obstacle, Review, Settled, review_choices};
use crate::types::settings::OnAccept;
use crate::types::task::Number;

/// GitHub takes 65,536 characters for a whole description.
const SECTION_BYTES: usize = 20_000;

impl Obstacle {
    /// As plain text.
    fn describe(&self, into: &str) -> String {
        match self {
            Obstacle::Conflicts(files) => format!("It conflicts with {into} in: {}", few(files)),
            Obstacle::Uncommitted(files) => {
                format!("Uncommitted work in the workspace is in its way. Commit or stash: {}", few(files))
            }
            Obstacle::Filtered(files) => {
                format!("{into} has a git filter, such as LFS or git-crypt, on: {}", few(files))
            }
            Obstacle::CheckFailed(run) => format!("{into} has moved, and the merge fails its check. {}", run.summary()),
            Obstacle::CheckNotAllowed => {
                format!("{into} has moved, and its check is not approved to run on the merge.")
            }
            Obstacle::Failed(why) => format!("The cause: {why}."),
        }
    }

    /// What sending it back says, where no more needs saying.
    fn comment(&self) -> Option<&'static str> {
        match self {
            Obstacle::Conflicts(_) => Some("Resolve the conflicts."),
            Obstacle::CheckFailed(_) | Obstacle::CheckNotAllowed => Some("Make the merge pass."),
            _ => None,
        }
    }
}

impl Session {
    pub(crate) fn is_settling(&self) -> bool {
        self.work().is_some_and(|work| work.settling.is_some())
    }

    fn own_number(&self) -> Number {
        self.child.as_ref().map(|child| child.assignment.number.clone()).unwrap_or_default()
    }

    /// What people and models wrote stands in blocks, where it pings nobody and closes no issue.
    fn pull_request_body(&self, by: &Requester) -> String {
        let Some(child) = &self.child else { return String::new() };
        let conclusion = child.tracking.conclusion.as_ref();
        let facts = conclusion.map(|it| format!("The task's state: {}\n{}", it.ending.word(), it.notes.join("\n")));
        let sections = [
            ("Goal", child.assignment.task.goal.clone()),
            ("Result", conclusion.map(|conclusion| conclusion.result.clone()).unwrap_or_default()),
            ("Check and review", format!("{}\nAccepted by {}", facts.unwrap_or_default(), by.person.name)),
        ];
        let section = |(heading, words): (&str, String)| {
            format!("## {heading}\n\n{}", text::block(&secrets::scrub(&text::clip(&words, SECTION_BYTES))))
        };
        sections.map(section).join("\n\n")
    }
}

impl Step<'_, Session> {
    pub(crate) fn review_change(&mut self, by: Requester, decision: Decision) {
        let number = self.own_number();
        let job = match decision {
            _ if self.is_settling() => Err(format!("{number} is already being accepted or discarded.")),
            _ if !matches!(self.phase(), Some(Phase::Ended)) => Err(format!("{number} has not finished.")),
            Decision::Accept { commit } => self.acceptance(&by, commit),
            Decision::Discard if self.workspace().worktree.is_none() => Err(format!("{number} has no worktree.")),
            Decision::Discard => {
                Ok(Job::Discard { workspace: self.workspace(), commit: self.change().ok().map(|it| it.commit) })
            }
        };
        let job = match job {
            Ok(job) => job,
            Err(why) => return self.post(&by.place, Post::failure(why)),
        };
        if matches!(&job, Job::Accept { landing: Landing::Merge { checks: Some(all), .. }, .. } if !all.is_empty()) {
            let notice = format!("Merging {number}. If its base has moved, the check runs on the merge first.");
            self.post(&by.place, Post::notice(notice));
        }
        self.effect(job);
        self.note_work(WorkEvent::Settling(Some(by)));
    }

    fn acceptance(&self, by: &Requester, shown: Option<String>) -> Result<Job, String> {
        let number = self.own_number();
        let change = self.change()?;
        if shown.is_some_and(|shown| !change.commit.as_str().starts_with(&shown)) {
            let commit = change.commit.short();
            return Err(format!("{number} has gone on to commit {commit} since then. Accept its latest result."));
        }
        if let Some(review) = self.work().and_then(|work| work.review()) {
            return Err(format!("{number} was already {}.", text::inline(&review.fate.words(), 300)));
        }
        let title = self.commit_message().lines().next().unwrap_or_default().to_owned();
        let landing = match self.forge_owner() {
            Some(profile) => Landing::PullRequest { profile, title, body: self.pull_request_body(by) },
            None => {
                let may_check = self.may_check(&self.cx, std::slice::from_ref(by)) == Ok(false);
                let message = format!("Merge {}\n\n{title}", change.branch);
                Landing::Merge { message, checks: may_check.then(|| self.checks(&self.cx)) }
            }
        };
        Ok(Job::Accept { workspace: self.workspace(), change, landing })
    }

    /// Its own profile, or that whose workspace it is in, if that wants pull requests.
    fn forge_owner(&self) -> Option<ProfileName> {
        let workspace = self.workspace();
        let wants_one = |name: &ProfileName| {
            self.cx.settings.profiles.get(name).is_some_and(|profile| profile.on_accept == OnAccept::PullRequest)
        };
        [workspace.profile].into_iter().chain(workspace.folder_of).find(wants_one)
    }

    pub(crate) fn change_settled(&mut self, settled: Result<Settled, Obstacle>) {
        let Some(by) = self.work().and_then(|work| work.settling.clone()) else { return };
        self.note_work(WorkEvent::Settling(None));
        let change = self.change().ok().filter(|_| self.work().is_some_and(|work| work.awaits_review()));
        let post = match (settled, change) {
            (Ok(settled), Some(change)) => self.conclude_review(&by, settled, change),
            (Ok(_), None) => Post::notice(format!("🗑 What was left of **{}** is removed.", self.own_number())),
            (Err(obstacle), change) => self.report_obstacle(&obstacle, &change.unwrap_or_default()),
        };
        let is_elsewhere = by.place.channel() != self.home.channel();
        if is_elsewhere {
            self.post(&by.place, post.clone());
        }
        self.post(&if is_elsewhere { self.home.clone() } else { by.place }, post);
    }

    fn conclude_review(&mut self, by: &Requester, Settled { fate, checks, kept }: Settled, change: Change) -> Post {
        let number = self.own_number();
        let name = text::inline(&by.person.name, 60);
        let commit = change.commit.short();
        let mut lines = vec![match &fate {
            Fate::Merged { into } => {
                format!("🔀 {name} accepted **{number}**. Commit {commit} is merged into {}.", text::inline(into, 100))
            }
            Fate::PullRequest { url } => format!("🔀 {name} accepted **{number}**. Commit {commit} is in <{url}>"),
            Fate::Discarded => {
                format!(
                    "🗑 {name} discarded **{number}**. Until git prunes it, `git branch saved {commit}` brings it back."
                )
            }
        }];
        lines.extend(checks.iter().map(|run| text::inline(&run.summary(), 800)));
        if !kept.is_empty() {
            let kept = text::inline(&few(&kept), 800);
            lines.push(format!(
                "Its worktree stays until `/agents discard {number}`, for what was not committed: {kept}"
            ));
        }
        self.queue(Waiting { text: format!("[Your change was {}.]", fate.words()), ..Waiting::default() });
        if let Some(parent) = self.child.as_ref().map(|child| child.assignment.parent.clone()) {
            self.tell_session(&parent, SessionInput::Reviewed { number, branch: change.branch, fate: fate.clone() });
        }
        self.note_work(WorkEvent::Reviewed(Review { commit: change.commit, by: by.person.name.clone(), fate }));
        Post::notice(lines.join("\n"))
    }

    fn report_obstacle(&mut self, obstacle: &Obstacle, change: &Change) -> Post {
        let mut why = obstacle.describe(change.into.as_deref().unwrap_or("its base"));
        let mut text = format!("Nothing was changed for **{}**. {}", self.own_number(), text::inline(&why, 900));
        if let Obstacle::CheckFailed(run) = obstacle {
            text.extend(run.shown_output().map(|end| format!("\n{end}")));
            why = format!("{why}\n{}", run.output);
        }
        let [_, accept, (label, send_back)] = review_choices(self.id(), &change.commit);
        let choices = match obstacle.comment() {
            Some(comment) => {
                self.trace(Provenance::of_file());
                let text = self.frame("why your change could not be merged", &why);
                self.queue(Waiting { text, ..Waiting::default() });
                vec![(label, format!("{send_back} {comment}"))]
            }
            None => vec![accept, (label, send_back)],
        };
        Post::failure(text).with_choices(choices)
    }

    /// As a parent.
    pub(crate) fn child_reviewed(&mut self, number: &Number, branch: String, fate: &Fate) {
        let text = format!("[The change of child {number} was {}.]", fate.words());
        self.queue(Waiting { text, ..Waiting::default() });
        self.emit(SessionEvent::ChildReviewed { branch, fate: fate.words() });
    }
}
