//! Done means checked. A child's answer is held while Baton runs its checks, and a failure goes back to it.

use super::change::few;
use crate::base::ids::EffectId;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::step::actor::{Context, Step};
use crate::step::rights::AccessLevel;
use crate::types::agent::Agent;
use crate::types::change::is_test;
use crate::types::check::{Check, CheckRun, CheckedWork};
use crate::types::job::Job;
use crate::types::person::Requester;
use crate::types::provenance::Provenance;
use crate::types::settings::CommandTerms;
use crate::types::task::{Ending, Outcome};
use crate::types::transcript::CallId;

/// Stands for the checks in a request for approval. A model's calls count from 1.
pub(crate) const CHECK_CALL: CallId = CallId(0);
/// How often a failure goes back to the child.
const MAX_RETURNS: u32 = 3;
/// A person must be able to read what they approve.
const MAX_COMMAND_CHARS: usize = 1_000;

const ONLY_THE_COMMIT: &str = " The check sees no ignored or secret file, and no uncommitted edit that you were given.";

/// `None` for one that is blank.
pub(super) fn read_check(given: Option<String>) -> Result<Option<String>, String> {
    match given.as_deref().map(str::trim).filter(|command| !command.is_empty()) {
        Some(command) if command.chars().count() > MAX_COMMAND_CHARS => {
            Err(format!("A check has at most {MAX_COMMAND_CHARS} characters. Put a longer one in a script."))
        }
        command => Ok(command.map(str::to_owned)),
    }
}

impl Context<'_> {
    fn terms_of(&self, check: &Check) -> CommandTerms {
        self.settings.profiles.get(&check.profile).map(|profile| profile.commands).unwrap_or_default()
    }

    /// Whether a task's own check needs an approval, or why it may not run at all. It is a shell command like any other.
    pub(super) fn may_give_check(&self, agent: &Agent, people: &[Requester]) -> Result<bool, String> {
        if self.least_access_level(people) != AccessLevel::Trusted {
            return Err("A check is a shell command, so it is for trusted people only.".into());
        }
        let outside = self.settings.profiles.get(&agent.profile).filter(|profile| profile.outside);
        let shell = agent.tools(self.settings).find(|tool| tool.name == "shell");
        let asks = shell.map(|shell| shell.needs_approval).or(outside.map(|profile| profile.commands.need_approval));
        asks.ok_or_else(|| format!("A check is a shell command, and the profile `{}` has no shell.", agent.profile))
    }

    /// The same for a profile's check, which runs what the child wrote.
    fn may_run_profiles_check(&self, check: &Check, people: &[Requester]) -> Result<bool, String> {
        match self.terms_of(check) {
            CommandTerms { are_sandboxed: true, .. } => Ok(false),
            terms if self.least_access_level(people) == AccessLevel::Trusted => Ok(terms.need_approval),
            _ => Err("This machine has no sandbox, so checks are for trusted people only.".into()),
        }
    }
}

impl Session {
    fn own_check(&self) -> Option<Check> {
        let command = self.child.as_ref()?.assignment.task.check.clone()?;
        Some(Check { command, profile: self.agent.profile.clone() })
    }

    /// That of its profile, or else of the profile whose workspace it is in. One that goes on with a task keeps it.
    fn profiles_check(&self, cx: &Context<'_>) -> Option<Check> {
        let agents = self.child.iter().map(|child| &child.assignment.task.agent).chain([&self.agent]);
        agents.flat_map(|agent| [&agent.profile].into_iter().chain(&agent.folder_of)).find_map(|profile| {
            Some(Check { command: cx.settings.profiles.get(profile)?.check.clone()?, profile: profile.clone() })
        })
    }

    /// A task's own never takes the place of its profile's.
    pub(super) fn checks(&self, cx: &Context<'_>) -> Vec<Check> {
        let mut checks = Vec::from_iter(self.own_check().into_iter().chain(self.profiles_check(cx)));
        checks.dedup_by(|a, b| a.command == b.command);
        checks
    }

    /// Whether its checks still need an approval, or why these people may not have them run.
    pub(super) fn may_check(&self, cx: &Context<'_>, people: &[Requester]) -> Result<bool, String> {
        let mut needs_approval = false;
        for check in self.checks(cx) {
            let asks = match self.profiles_check(cx).as_ref() == Some(&check) {
                true => cx.may_run_profiles_check(&check, people)?,
                false => cx.may_give_check(&self.agent, people)?,
            };
            needs_approval |= asks && !self.work().is_some_and(|work| work.is_approved(&check.command));
        }
        Ok(needs_approval)
    }

    /// An outside agent need not tell all that it does. In format 1, one may have worked before a fallback.
    fn may_have_changed_files(&self, cx: &Context<'_>) -> bool {
        self.work().is_some_and(|work| work.has_acted)
            || self.agent.is_outside(cx.settings)
            || !self.failed_models().is_empty()
    }

    /// For its assignment.
    pub(super) fn describe_checks(&self, cx: &Context<'_>) -> Option<String> {
        let commands = Vec::from_iter(self.checks(cx).into_iter().map(|check| check.command));
        let when =
            if self.own_check().is_some() { "When you answer" } else { "If you change files, then when you answer" };
        (!commands.is_empty()).then(|| {
            format!(
                "{when}, Baton checks your work with this. You are done only if it passes:\n{}",
                commands.join("\n")
            )
        })
    }
}

impl Step<'_, Session> {
    /// The child says that it is done.
    pub(super) fn check_work(&mut self, answer: String) {
        let checks = self.checks(&self.cx);
        let even_unchanged = self.own_check().is_some();
        if checks.is_empty() || !(even_unchanged || self.may_have_changed_files(&self.cx)) {
            return self.end_child(Outcome { text: answer, ..Outcome::new(Ending::Done, "") });
        }
        match self.may_check(&self.cx, self.people()) {
            Err(why) => return self.end_unchecked(answer, &why),
            Ok(true) => {
                let commands = Vec::from_iter(checks.into_iter().map(|check| check.command));
                let what = format!("{}\n# Its check. One approval holds for all its runs.", commands.join("\n"));
                self.note_work(WorkEvent::Asked(commands));
                if self.passes_with_task(&what) {
                    self.note_work(WorkEvent::Approved);
                    return self.check_work(answer);
                }
                self.ask_approval(CHECK_CALL, what);
            }
            Ok(false) => {
                let activity = format!("check: {}", checks[0].command);
                self.report_progress(&activity);
                self.log(activity);
                let work = CheckedWork { checks, message: self.commit_message(), even_unchanged };
                let effect = self.effect(Job::Check { session: self.id().clone(), workspace: self.workspace(), work });
                self.emit(SessionEvent::Checking(Some(effect)));
            }
        }
        self.emit(SessionEvent::AnswerHeld(Some(answer)));
    }

    fn release_answer(&mut self) -> Option<String> {
        let answer = self.held_answer().cloned()?;
        self.emit(SessionEvent::Checking(None));
        self.emit(SessionEvent::AnswerHeld(None));
        Some(answer)
    }

    pub(crate) fn check_decided(&mut self, refusal: Option<String>) {
        let Some(answer) = self.checking().is_none().then(|| self.release_answer()).flatten() else { return };
        match refusal {
            Some(why) => self.end_unchecked(answer, &why),
            None => {
                self.note_work(WorkEvent::Approved);
                self.check_work(answer);
            }
        }
    }

    fn end_unchecked(&mut self, text: String, why: &str) {
        self.end_child(Outcome { text, ..Outcome::new(Ending::Incomplete, format!("Its check was not run: {why}")) });
    }

    pub(crate) fn work_checked(&mut self, effect: EffectId, runs: Result<Vec<CheckRun>, String>) {
        let Some(answer) = (self.checking() == Some(effect)).then(|| self.release_answer()).flatten() else { return };
        let runs = match runs {
            Ok(runs) => runs,
            Err(why) => return self.end_unchecked(answer, &format!("{why}.")),
        };
        runs.iter().for_each(|run| self.log(run.summary()));
        let failure = runs.iter().find(|run| !run.has_passed()).cloned();
        self.note_work(WorkEvent::Checked(runs));
        match failure {
            Some(failure) => self.check_failed(answer, &failure),
            None if self.has_unread_steer() => self.keep_answer(answer),
            None => self.end_child(Outcome { text: answer, ..Outcome::new(Ending::Done, "") }),
        }
    }

    fn check_failed(&mut self, answer: String, failure: &CheckRun) {
        self.trace(Provenance::of_file());
        let failures = self.work().map_or(0, |work| work.failures);
        let limit = self.child_limit().or_else(|| self.turn.as_ref()?.limit.clone());
        let (ending, why) = match limit {
            Some(limit) => (Ending::Limited, format!("Its check fails. {limit}")),
            None if failures > MAX_RETURNS => (Ending::Incomplete, format!("Its check failed {failures} times.")),
            None => {
                let output = self.frame("the end of its output", &failure.output);
                let seen = failure.commit.as_ref().map_or("", |_| ONLY_THE_COMMIT);
                return self.emit(SessionEvent::Noted(format!(
                    "[You are not done. {}]\n{output}\n[Mend the cause without weakening a test, then give your whole \
                     answer again.{seen} If the cause lies outside your goal, change nothing and say so.]",
                    failure.summary()
                )));
            }
        };
        self.end_child(Outcome { text: answer, ..Outcome::new(ending, why) });
    }

    /// Adds what people need in order to weigh the result.
    pub(super) fn vouch_for(&self, outcome: &mut Outcome) {
        let Some(work) = self.work() else { return };
        let checks = self.checks(&self.cx);
        outcome.checks = work.checks_of(outcome.change.as_ref());
        outcome.remarks.extend(outcome.checks.iter().map(CheckRun::summary));
        if outcome.checks.len() < work.checks.len() {
            outcome.fall_short("Its files changed after its check.");
        }
        if outcome.change.is_some() && outcome.checks.is_empty() && !checks.is_empty() {
            outcome.remarks.push("This commit has not been checked.".into());
        }
        let changed = match &outcome.change {
            Some(change) => &change.files[..],
            None if self.workspace().worktree.is_none() && !checks.is_empty() => &self.deeds.changed,
            None => &[],
        };
        let words = Vec::from_iter(checks.iter().flat_map(|check| check.command.split([' ', ';', '&', '"', '\''])));
        let is_named = |path: &str| words.iter().any(|word| word.trim_start_matches("./") == path);
        let tests = Vec::from_iter(changed.iter().filter(|path| is_test(path)));
        let named = Vec::from_iter(changed.iter().filter(|path| is_named(path) && !is_test(path)));
        for (what, paths) in [("tests", tests), ("files that its check names", named)] {
            outcome.remarks.extend((!paths.is_empty()).then(|| format!("It changed {what}: {}", few(paths))));
        }
    }
}
