//! The keys and terms that tasks and spending are stored under. They are part of the stored format.

use std::fmt::Display;

use crate::base::ids::{PlaceId, RecordKey, RequestId, SpaceId, TaskId, Term, UserId, digest};
use crate::base::record;
use crate::base::time::Time;
use crate::ports::records::Record;
use crate::types::board::WaitingChat;
use crate::types::spending::SpendingRecord;
use crate::types::task_record::{Offer, Stage, TaskDetail, TaskRecord, TaskState};
use crate::types::task_request::TaskFilter;

const SPENDING: &str = "spent";
const DAY_MILLIS: u64 = 86_400_000;
const ASKS: &str = "asks";
const TO_REVIEW: &str = "review";

fn term(list: &str, scope: impl Display) -> Term {
    Term::new(format!("{list} {}", scope.to_string().escape_debug()))
}

fn kind_of_chat(group: bool) -> &'static str {
    if group { "groups" } else { "direct" }
}

fn state_term(state: TaskState) -> Term {
    term("state", state.name())
}

/// What a list is of, for the store. It may hold more than a filter lets through.
fn scopes(filter: &TaskFilter) -> Vec<String> {
    match (&filter.people, &filter.chats) {
        (Some(people), _) => people.iter().map(UserId::to_string).collect(),
        (None, Some(chats)) => chats.iter().map(SpaceId::to_string).collect(),
        (None, None) => {
            let kinds = [true, false].into_iter().filter(|group| filter.group.is_none_or(|wanted| wanted == *group));
            kinds.map(|group| kind_of_chat(group).into()).collect()
        }
    }
}

impl TaskId {
    pub fn key(&self) -> RecordKey {
        RecordKey::new(format!("task.{self}"))
    }
}

impl RequestId {
    pub fn key(&self) -> RecordKey {
        RecordKey::new(format!("receipt.{self}"))
    }

    /// That under which a person's answer to this question is kept.
    pub fn of_answer(&self) -> RequestId {
        RequestId::new(format!("{self}-answer"))
    }
}

impl Term {
    /// Lists the tasks that have a pull request, by its address or by their branch.
    pub fn of_pull_request(address_or_branch: &str) -> Term {
        term("pull", address_or_branch)
    }
}

impl TaskRecord {
    fn people(&self) -> impl Iterator<Item = UserId> {
        let offered_to = |offer: &Offer| offer.to.as_ref().map_or_else(UserId::admins, |person| person.id.clone());
        [self.owner.user().clone()].into_iter().chain(self.offer.as_ref().map(offered_to))
    }

    pub fn to_record(&self, detail: Option<&TaskDetail>) -> Record {
        let mut terms = vec![state_term(self.state())];
        for list in [self.stage().name()].into_iter().chain(self.is_to_review().then_some(TO_REVIEW)) {
            terms.extend([term(list, kind_of_chat(self.group)), term(list, &self.space)]);
            terms.extend(self.people().map(|user| term(list, user)));
        }
        if let Some((change, address)) = self.change.as_ref().and_then(|it| Some((it, it.pull_request.as_ref()?))) {
            terms.extend([address, &change.branch].map(|name| Term::of_pull_request(name)));
        }
        let detail = detail.map(record::encode);
        Record { key: self.id().key(), at: self.changed(), terms, row: record::encode(self), detail }
    }
}

impl WaitingChat {
    pub fn key(place: &PlaceId) -> RecordKey {
        RecordKey::new(format!("{ASKS}.{place}"))
    }

    pub fn to_record(&self, at: Time) -> Record {
        let terms = vec![term(ASKS, kind_of_chat(self.group)), term(ASKS, &self.space), term(ASKS, self.owner.user())];
        Record { key: WaitingChat::key(&self.place), at, terms, row: record::encode(self), detail: None }
    }
}

impl SpendingRecord {
    pub fn to_record(&self) -> Record {
        let mut terms = vec![term(SPENDING, kind_of_chat(self.group)), term(SPENDING, &self.space)];
        terms.extend(self.lines.iter().map(|line| term(SPENDING, &line.person.id)));
        terms.sort();
        terms.dedup();
        let key = RecordKey::new(format!("{SPENDING}.{}.{}", self.day, self.space));
        // Each chat has its own moment of the day, since Redis reads all that tie for a page's last place.
        let moment = u64::from_str_radix(&digest(self.space.as_str())[..8], 16).unwrap_or_default() % DAY_MILLIS;
        Record { key, at: Time(Time::of_day(self.day).0 + moment), terms, row: record::encode(self), detail: None }
    }
}

impl TaskFilter {
    /// Each task that it lets through has one of these.
    pub fn terms(&self) -> Vec<Term> {
        if self.to_review == Some(true) {
            return scopes(self).iter().map(|scope| term(TO_REVIEW, scope)).collect();
        }
        if let (Some(state), None, None, None) = (self.state, &self.chats, &self.people, self.stage) {
            return vec![state_term(state)];
        }
        let is_open = |state| matches!(state, TaskState::Queued | TaskState::Running | TaskState::Waiting);
        let out_of_reach = self.state.map(|state| if is_open(state) { Stage::Ended } else { Stage::Active });
        let is_wanted =
            |stage: &Stage| self.stage.is_none_or(|wanted| wanted == *stage) && Some(*stage) != out_of_reach;
        let scopes = scopes(self);
        let stages = Stage::ALL.into_iter().filter(is_wanted);
        stages.flat_map(|stage| scopes.iter().map(move |scope| term(stage.name(), scope))).collect()
    }

    pub fn matches(&self, task: &TaskRecord) -> bool {
        self.covers(&task.space, task.group)
            && self.people.as_ref().is_none_or(|people| task.people().any(|user| people.contains(&user)))
            && self.stage.is_none_or(|stage| stage == task.stage())
            && self.state.is_none_or(|state| state == task.state())
            && self.to_review.is_none_or(|wanted| wanted == task.is_to_review())
            && self.parent.as_ref().is_none_or(|parent| *parent == task.parent)
    }

    pub fn spending_terms(&self) -> Vec<Term> {
        scopes(self).iter().map(|scope| term(SPENDING, scope)).collect()
    }

    pub fn waiting_chat_terms(&self) -> Vec<Term> {
        scopes(self).iter().map(|scope| term(ASKS, scope)).collect()
    }

    /// Its conditions on chats hold.
    pub fn covers(&self, space: &SpaceId, group: bool) -> bool {
        self.chats.as_ref().is_none_or(|chats| chats.contains(space)) && self.group.is_none_or(|wanted| wanted == group)
    }
}
