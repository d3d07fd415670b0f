//! Who may see a task, and who may act on it. Every way in asks here.

use crate::base::ids::{PlaceId, SpaceId, UserId};
use crate::step::actor::Context;
use crate::step::rights::AccessLevel;
use crate::types::board::WaitingChat;
use crate::types::effect::Envelope;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::person::Requester;
use crate::types::review::Decision;
use crate::types::settings::ChatSetup;
use crate::types::spending::SpendingRecord;
use crate::types::task::Number;
use crate::types::task_record::{TaskRecord, Wait};
use crate::types::task_request::{Caller, TaskAction, TaskError, TaskFilter};

/// What rights over a task depend on, whether its record or its place's roster is at hand.
pub(crate) struct Ownership<'a> {
    pub number: &'a Number,
    pub owner: &'a UserId,
    pub place: &'a PlaceId,
}

impl<'a> Context<'a> {
    pub(crate) fn setup_of(&self, place: &PlaceId) -> Option<&'a ChatSetup> {
        let setups = &self.settings.platforms.get(&place.adapter.platform())?.setups;
        setups.get(&place.chat).or_else(|| setups.get(&self.access.origin(place).chat))
    }

    /// The chats of this place's team, its own first.
    pub fn team_of(&self, place: &PlaceId) -> Vec<SpaceId> {
        let mut chats = vec![self.access.origin(place).space()];
        let team = self.setup_of(place).and_then(|setup| setup.team.as_ref());
        chats.extend(team.into_iter().flat_map(|team| self.chats_of_team(team)));
        chats
    }

    pub fn chats_of_team(&self, team: &str) -> Vec<SpaceId> {
        let mut chats = Vec::new();
        for (name, platform) in &self.settings.platforms {
            let members = platform.setups.iter().filter(|(_, setup)| setup.team.as_deref() == Some(team));
            chats.extend(members.map(|(chat, _)| self.access.space_of(name, chat)));
        }
        chats
    }

    /// All who read `place` may know what goes on in that chat. A direct chat shares nothing, whatever the config says.
    fn is_open_to(&self, place: &PlaceId, space: &SpaceId, group: bool) -> bool {
        self.team_of(place).iter().position(|chat| chat == space).is_some_and(|nth| nth == 0 || group)
    }

    /// The caller may see all of that chat's work, whoever owns it.
    fn oversees(&self, caller: &Caller, space: &SpaceId, group: bool) -> bool {
        match caller {
            Caller::Operator => true,
            Caller::Chat(place) => self.is_open_to(place, space, group),
            Caller::Person(who) => self.is_open_to(&who.place, space, group) || (group && self.is_admin(who)),
            Caller::Token { who, chats } => chats.contains(space) && (group || who.place.space() == *space),
        }
    }

    pub fn is_let_in(&self, caller: &Caller) -> bool {
        caller.person().is_none_or(|who| self.access_level(who) != AccessLevel::Stranger)
    }

    /// The caller may read all that was said in that chat.
    pub fn may_read(&self, caller: &Caller, space: &SpaceId, group: bool) -> bool {
        self.is_let_in(caller) && self.oversees(caller, space, group)
    }

    /// What to list for a caller who names no chat, so that few rows are read only to be left out.
    pub fn widest_filter(&self, caller: &Caller) -> TaskFilter {
        let is_limited = caller.person().is_some_and(|who| !self.is_admin(who));
        TaskFilter { people: is_limited.then(|| self.accounts_of(caller)), ..TaskFilter::default() }
    }

    pub fn may_see(&self, caller: &Caller, task: &TaskRecord) -> bool {
        let own = TaskFilter { people: Some(self.accounts_of(caller)), ..TaskFilter::default() };
        let is_in_reach = !matches!(caller, Caller::Token { chats, .. } if !chats.contains(&task.space));
        self.is_let_in(caller) && is_in_reach && (own.matches(task) || self.oversees(caller, &task.space, task.group))
    }

    pub fn may_see_waiting(&self, caller: &Caller, chat: &WaitingChat) -> bool {
        let is_own = self.is_let_in(caller) && self.accounts_of(caller).contains(chat.owner.user());
        is_own || self.may_read(caller, &chat.space, chat.group)
    }

    /// Those that the caller's own tasks are under. An admin's include the tasks that have lost their owner.
    pub fn accounts_of(&self, caller: &Caller) -> Vec<UserId> {
        let Some(who) = caller.person().filter(|who| !who.person.anonymous) else { return Vec::new() };
        let linked = self.access.link_of(who.user()).into_iter().flat_map(|link| &link.accounts);
        let linked = linked.map(Requester::user).filter(|user| *user != who.user());
        linked.chain([who.user()]).cloned().chain(self.is_admin(who).then(UserId::admins)).collect()
    }

    /// It is that account, or a linked one with no fewer rights.
    pub(crate) fn stands_for(&self, who: &Requester, user: &UserId) -> bool {
        let mut linked = self.access.link_of(who.user()).into_iter().flat_map(|link| &link.accounts);
        who.user() == user
            || linked.any(|other| other.user() == user && self.access_level(other) <= self.access_level(who))
    }

    /// As much of a day's spending as the caller may know. Admins know the cost of every chat.
    pub fn visible_spending(&self, caller: &Caller, mut day: SpendingRecord) -> Option<SpendingRecord> {
        let is_admin = matches!(caller, Caller::Person(who) if self.is_admin(who));
        if !is_admin && !self.oversees(caller, &day.space, day.group) {
            let own = if matches!(caller, Caller::Person(_)) { self.accounts_of(caller) } else { Vec::new() };
            day.lines.retain(|line| own.contains(&line.person.id));
        }
        (self.is_let_in(caller) && !day.lines.is_empty()).then_some(day)
    }

    /// An admin, or a trusted member where control is shared.
    pub(crate) fn may_control_all(&self, who: &Requester, place: &PlaceId) -> bool {
        let is_shared = self.setup_of(place).is_some_and(|setup| setup.shared_control);
        self.is_admin(who) || (is_shared && self.access_level(who) == AccessLevel::Trusted)
    }

    /// The same, or the owner of this piece of work.
    pub fn may_control(&self, who: &Requester, owner: &UserId, place: &PlaceId) -> bool {
        self.stands_for(who, owner) || self.may_control_all(who, place)
    }

    /// For someone who may see the task.
    pub(crate) fn may_act(&self, who: &Requester, task: &Ownership<'_>, action: &TaskAction) -> Result<(), TaskError> {
        let is_trusted = self.access_level(who) == AccessLevel::Trusted || self.is_admin(who);
        if matches!(action, TaskAction::Review(Decision::Accept { .. })) && !is_trusted {
            return Err(TaskError::Untrusted);
        }
        // Its place knows to whom it is offered.
        let answers_offer = matches!(action, TaskAction::Take | TaskAction::Decline);
        let may = action.only_reads() || answers_offer || self.may_control(who, task.owner, task.place);
        if may { Ok(()) } else { Err(TaskError::Forbidden(task.number.to_string())) }
    }

    /// The envelope that has the task's place do it, and tell its chat who asked. It is for callers outside any chat.
    pub fn authorize(&self, caller: &Caller, task: &TaskRecord, action: TaskAction) -> Result<Envelope, TaskError> {
        let note = SessionUpdate::Act { by: self.acting_as(caller, task, &action)?, action, is_unseen: true };
        Ok(Envelope::Place(task.place.clone(), PlaceInput::From { session: task.session.clone(), note }))
    }

    /// It makes sense as the task stands, and the caller may do it. The task's place has the last word.
    pub fn may_do_now(&self, caller: &Caller, task: &TaskRecord, action: &TaskAction) -> bool {
        let is_open = task.ended.is_none();
        let unreviewed = task.change.as_ref().filter(|change| !is_open && change.review.is_none());
        let makes_sense = match action {
            TaskAction::Steer { reopen, .. } => *reopen != is_open,
            TaskAction::Stop => is_open,
            TaskAction::Retry { .. } => !is_open,
            TaskAction::Review(Decision::Accept { commit: Some(shown) }) => {
                unreviewed.is_some_and(|change| change.commit.as_str().starts_with(shown))
            }
            TaskAction::Review(_) => unreviewed.is_some(),
            // Nobody approves a call that they cannot read whole.
            TaskAction::Decide { call: shown, .. } => matches!(&task.waits_for, Some(Wait::Approval { call, what })
                if shown.is_none_or(|shown| shown == *call) && what.len() <= Wait::MAX_CALL_BYTES),
            TaskAction::Give { .. } => task.group && task.offer.is_none() && (is_open || unreviewed.is_some()),
            TaskAction::Take | TaskAction::Decline => task.offer.as_ref().is_some_and(|offer| {
                let to = offer.to.as_ref().map_or_else(UserId::admins, |person| person.id.clone());
                self.accounts_of(caller).contains(&to)
            }),
            _ => true,
        };
        makes_sense && self.acting_as(caller, task, action).is_ok()
    }

    /// Whose rights and name the action has, if the caller may ask for it.
    pub(crate) fn acting_as(
        &self,
        caller: &Caller,
        task: &TaskRecord,
        action: &TaskAction,
    ) -> Result<Requester, TaskError> {
        let mut by = match caller {
            _ if !self.may_see(caller, task) => return Err(TaskError::NotFound),
            Caller::Chat(_) => return Err(TaskError::Forbidden(task.number.to_string())),
            Caller::Operator => task.owner.clone(),
            Caller::Person(who) | Caller::Token { who, .. } => who.clone(),
        };
        self.may_act(&by, &Ownership { number: &task.number, owner: task.owner.user(), place: &task.place }, action)?;
        if *caller == Caller::Operator {
            by.person.name = "The operator".into();
        }
        Ok(by)
    }
}
