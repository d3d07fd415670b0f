//! A session comes from a person's own machine, and a task goes there and back. It has one holder at a time.

use super::continuing::GO_ON;
use crate::base::ids::{BriefId, Commit, digest};
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::work::WorkEvent;
use crate::step::actor::{Context, Step};
use crate::step::sending::Response;
use crate::types::agent::Agent;
use crate::types::brief::BriefEntry;
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::laptop::{Hold, Pushed};
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::post::{Enclosure, Post};
use crate::types::provenance::Provenance;
use crate::types::roster::Child;
use crate::types::task::Ending;
use crate::types::task_request::TaskAction;
use crate::types::workspace::Workspace;

impl Context<'_> {
    /// The workspaces in which this person's tasks could start from a commit that they push.
    pub fn workspaces_open_to(&self, who: &Requester) -> Vec<Workspace> {
        let profiles = self.settings.profiles.keys().filter(|_| self.settings.delegation.worktree_isolation);
        let agents = profiles.filter_map(|profile| Agent::of(profile, self.settings));
        let is_open = |agent: &Agent| {
            agent.shared_folder(self.settings).is_some() && self.may_use(agent, std::slice::from_ref(who)).is_ok()
        };
        agents.filter(is_open).map(|agent| agent.workspace_in(&who.place.space())).collect()
    }
}

impl Step<'_, Place> {
    /// A session keeps it, so that it is erased like any other brief.
    pub(crate) fn take_push(&mut self, pushed: Pushed) {
        let session = self.session_about("");
        self.tell_session(&session, SessionInput::Pushed(pushed));
    }

    pub(super) fn pull(&mut self, child: &Child, hold: Hold) -> Response {
        if child.is_unfinished() {
            self.hush(child);
        }
        self.tell_session(&child.session, SessionInput::Held(Some(hold)));
        Response::Deferred
    }

    pub(super) fn act_on_held(
        &mut self,
        child: &Child,
        hold: &Hold,
        action: TaskAction,
        by: Requester,
    ) -> Result<Response, String> {
        let (number, holder) = (&child.number, text::inline(&hold.holder, 60));
        match action {
            TaskAction::HandBack { ticket, text, commit } if ticket == hold.ticket => {
                self.check_room(&child.parent, 1, Some(&child.requester))?;
                self.tell_session(&child.session, SessionInput::HandedBack { text, commit });
                self.reopen(child, GO_ON.into(), Material::default(), child.requester.clone(), None)?;
                Ok(Response::Text(format!("📥 {holder} has handed **{number}** back, and it goes on.")))
            }
            TaskAction::Take if self.cx.may_direct(&by, child.requester.user()) => {
                self.tell_session(&child.session, SessionInput::Held(None));
                Ok(Response::Text(format!(
                    "**{number}** is back from {holder}, without what was done there. `/agents retry {number} --continue` has it go on."
                )))
            }
            _ => Err(format!(
                "{holder} has pulled {number}. `baton push` hands it back, or its owner or an admin can `/agents take {number}`."
            )),
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn offer_push(&mut self, Pushed { from, mut brief, diff }: Pushed) {
        brief.id = BriefId::new(self.random(6));
        let entry = BriefEntry {
            id: brief.id.clone(),
            session: self.id().clone(),
            purpose: brief.purpose.clone(),
            from: from.title().into(),
            to: "whoever continues".into(),
            at: self.cx.now,
            digest: digest(&brief.text),
        };
        let code = match (&brief.commit, diff.is_empty()) {
            (Some(_), _) => " Tasks that are started there get its branch and its uncommitted changes.",
            (None, false) => " Its diff is only attached: no profile here has worktrees of that repository.",
            (None, true) => "",
        };
        let offer = format!(
            "📥 `/resume {}` goes on from a {} session that was pushed here: “{}”.{code}",
            brief.id,
            from.title(),
            text::inline(&brief.purpose, 120)
        );
        let file = (!diff.is_empty()).then(|| Enclosure::Text { name: "uncommitted.diff".into(), text: diff });
        let post =
            Post { file, ..Post::notice(offer) }.with_choices([("Resume".into(), format!("resume {}", brief.id))]);
        self.emit(SessionEvent::Briefed(brief));
        self.tell_space(&self.space.clone(), SpaceInput::Briefed(entry));
        self.say(post);
    }

    pub(crate) fn held(&mut self, hold: Option<Hold>) {
        if self.tracking().is_none_or(|tracking| tracking.hold.is_some() && hold.is_some()) {
            return;
        }
        self.emit(SessionEvent::Task(TaskChange::Held(hold.clone())));
        let Some(Hold { holder, .. }) = hold else { return };
        let why = format!(
            "{} has pulled it to their own machine, until `baton push` hands it back.",
            text::line(&holder, 60)
        );
        if self.is_unfinished_child() {
            self.halt(Ending::Stopped, why);
        } else {
            self.say(Post::notice(format!("📤 {}", text::inline(&why, 200))));
        }
    }

    pub(crate) fn handed_back(&mut self, text: &str, commit: Option<Commit>) {
        self.trace(Provenance::of_file());
        commit.into_iter().for_each(|commit| self.note_work(WorkEvent::BuildsOn(vec![commit])));
        let said = self.frame("what was said and done there", text);
        self.emit(SessionEvent::Noted(format!(
            "[A person took this task to their own machine, and hands it back.]\n{said}"
        )));
    }
}
