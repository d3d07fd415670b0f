//! A batch from start to end. Every child that is started here ends in [`Step::child_ended`], and so in a message.

use super::display::{report, result};
use crate::base::ids::TaskId;
use crate::base::ids::{BatchId, ModelName, SessionId};
use crate::base::text;
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::{Opening, Role, SessionInput};
use crate::types::inputs::space::SpaceInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::roster::{Batch, Child, ChildState, RosterChange};
use crate::types::settings::GatewayMode;
use crate::types::spending::{Payer, Spent};
use crate::types::task::{Assignment, Ending, Number, Outcome, Report, SpawnRequest, Task};
use crate::types::task_record::Wait;

/// What the next run of a schedule is told of the last.
const MAX_LAST_RESULT_BYTES: usize = 4_000;
pub(super) const PER_SESSION: &str = "at once under one session (`max_concurrent_children`)";

pub(super) fn no_room(most: usize, scope: &str, have: usize, more: usize) -> String {
    format!("Nothing was started: the limit is {most} children {scope}, with {have} already and {more} more asked for.")
}

/// Each limit is how many there are, how many there may be, and where.
fn first_passed(more: usize, limits: impl IntoIterator<Item = (usize, usize, &'static str)>) -> Result<(), String> {
    let passed = limits.into_iter().find(|(have, most, _)| have + more > *most);
    passed.map_or(Ok(()), |(have, most, scope)| Err(no_room(most, scope, have, more)))
}

impl Step<'_, Place> {
    /// Why `parent` may not have this many more children run now.
    pub(crate) fn check_room(&self, parent: &SessionId, more: usize, payer: Option<&Requester>) -> Result<(), String> {
        self.check_room_to_run(parent, more).and(self.check_room_to_wait(more, payer))
    }

    fn check_room_to_run(&self, parent: &SessionId, more: usize) -> Result<(), String> {
        let settings = self.cx.settings;
        let own = self.roster.unfinished().filter(|child| child.parent == *parent && child.holds_slot()).count();
        first_passed(
            more,
            [
                (own, settings.delegation.max_concurrent_children, PER_SESSION),
                (self.cx.children_here, settings.limits.children_in_all, "at once over all chats"),
            ],
        )
    }

    fn check_room_to_wait(&self, more: usize, payer: Option<&Requester>) -> Result<(), String> {
        let settings = self.cx.settings;
        let mut limits =
            vec![(self.roster.unfinished().count(), settings.limits.children_per_place, "at once in one chat")];
        if self.cx.is_one_shot(&self.here) {
            limits.push((
                self.roster.started,
                settings.delegation.oneshot_max_children,
                "in a one-shot run (`oneshot_max_children`)",
            ));
        }
        first_passed(more, limits)?;
        self.cx.within_day_budget(payer).map_err(|why| format!("Nothing was started. {why}"))
    }

    pub(crate) fn new_batch_id(&mut self, parent: &SessionId) -> BatchId {
        BatchId::new(format!("{}-{}", parent.family(), self.random(6)))
    }

    pub(crate) fn start_batch(&mut self, spawn: SpawnRequest) {
        let SpawnRequest { parent, mut tasks, people, asker, mode, backend, thread, replaces } = spawn;
        // Its session has moved here meanwhile, where a schedule's number means another.
        if matches!(&asker, ReplyTo::Person(from) if self.cx.access.origin(from).space() != self.space_id()) {
            tasks.iter_mut().for_each(|task| task.schedule = None);
        }
        // Two runs fell due before the first had come back from the session. They are one.
        if tasks.iter().any(|task| task.schedule.is_some_and(|schedule| self.is_running(schedule))) {
            return;
        }
        if let Err(why) = tasks.iter().try_for_each(|task| self.may_start(task, &people)) {
            return self.answer(&asker, Err(why));
        }
        let checked = tasks.iter().filter(|task| task.check.is_some());
        if let Some(why) = checked.filter_map(|task| self.cx.may_give_check(&task.agent, &people).err()).next() {
            return self.answer(&asker, Err(format!("Nothing was started. {why}")));
        }
        // What a person, a program or a schedule asks for waits its turn. A model is told, and can ask for less.
        let queued = !asker.is_model() && self.check_room_to_run(&parent, tasks.len()).is_err();
        let room = if queued {
            self.check_room_to_wait(tasks.len(), people.first())
        } else {
            self.check_room(&parent, tasks.len(), people.first())
        };
        if let Err(why) = room {
            return self.answer(&asker, Err(why));
        }
        let above = self.roster.by_session(&parent).cloned();
        if above.as_ref().is_some_and(|above| !above.is_unfinished()) {
            return;
        }
        let (prefix, taken) = match &above {
            Some(above) => (
                above.number.clone(),
                self.roster.children.iter().filter(|child| child.parent == parent).count() as u32,
            ),
            None => (Number::default(), self.roster.last_number),
        };
        let batch = self.new_batch_id(&parent);
        let name = |task: &Task| match &task.commission {
            Some(commission) => format!("{}/{}", parent.family(), commission.id),
            None => format!("{}/{}", parent.family(), self.random(TaskId::LENGTH)),
        };
        let names: Vec<_> = tasks.iter().map(name).collect();
        let sessions: Vec<_> = names.iter().map(|name| SessionId::begun_in(&self.here, name)).collect();
        let mut children = Vec::new();
        for ((task, session), nth) in tasks.into_iter().zip(&sessions).zip(taken + 1..) {
            let forerunners: Vec<_> =
                task.after.iter().filter_map(|position| sessions.get(*position).cloned()).collect();
            children.push(Child {
                number: prefix.child(nth),
                session: session.clone(),
                parent: parent.clone(),
                batch: batch.clone(),
                goal: text::line(&task.goal, 200),
                route: task.route.clone(),
                requester: people.first().cloned().unwrap_or_default(),
                state: if forerunners.is_empty() && !queued {
                    ChildState::Running
                } else {
                    ChildState::Waiting(forerunners.clone())
                },
                after: forerunners,
                paused: false,
                waits: None,
                agent: Some(task.agent.without_tools()),
                was_sent: task.brief.is_some(),
                schedule: task.schedule,
                since: self.cx.now,
                spent: Spent::default(),
                activity: String::new(),
            });
            let agent = task.agent.clone();
            let number = prefix.child(nth);
            let batch = batch.clone();
            let parent = parent.clone();
            let people = people.clone();
            let role = Role::Child(Assignment { task, number, batch, parent, people, queued });
            self.tell_session(session, SessionInput::Open(Opening { agent, backend, role, ..self.opening() }));
        }
        if let Some((old, new)) = replaces.zip(sessions.first()) {
            children.extend(self.revive_followers(&old, new, &parent, &batch));
        }
        if let ReplyTo::Program(address) = &asker {
            self.give_receipt(address, Ok(String::new()));
        }
        let call = if let ReplyTo::Call(_, call) = asker { Some(call) } else { None };
        self.enrol(Batch { id: batch, parent, call, mode, people, thread, card: None, hushed: false }, children);
    }

    /// The refusal names only the route, as a model is shown nothing else.
    fn may_start(&self, task: &Task, people: &[Requester]) -> Result<(), String> {
        self.cx.may_take_route(&task.route, people)?;
        let for_whom = match self.cx.check_reserved(&task.agent, people).is_err() {
            true => "kept to certain people and chats",
            false => "for trusted people only",
        };
        self.cx.may_use(&task.agent, people).map_err(|_| format!("The route `{}` is {for_whom}.", task.route))
    }

    pub(crate) fn start_queued(&mut self) {
        let has_room =
            |place: &Self, child: &Child| child.is_queued() && place.check_room_to_run(&child.parent, 1).is_ok();
        while let Some(session) =
            self.roster.children.iter().find(|child| has_room(self, child)).map(|child| child.session.clone())
        {
            self.tell_session(&session, SessionInput::Go);
            self.set_state(&session, ChildState::Running);
        }
    }

    pub(crate) fn enrol(&mut self, batch: Batch, children: Vec<Child>) {
        let listed = children.iter().map(|child| (child.number.clone(), child.goal.clone())).collect();
        let answers = batch.call.filter(|_| batch.mode != GatewayMode::Wait);
        self.tell_session(&batch.parent, SessionInput::Started { children: listed, answers });
        let nested = self.roster.by_session(&batch.parent).is_some();
        self.emit(PlaceEvent::Roster(RosterChange::Added { batches: vec![batch.clone()], children: children.clone() }));
        children.iter().for_each(|child| self.mirror(&child.session));
        self.write_manifest(&batch.id);
        // A scheduled run may have nothing to say.
        if !nested && children.iter().any(|child| child.schedule.is_none()) {
            let card = self.card(&batch.id);
            self.post(&batch.thread.unwrap_or_else(|| self.here.clone()), card);
        }
    }

    /// Has a child that had ended count as running, in a batch of its own whose result is posted.
    pub(crate) fn enrol_again(&mut self, child: &Child, id: BatchId, by: Requester) {
        let followers = self.revive_followers(&child.session, &child.session, &child.parent, &id);
        let child = Child {
            batch: id.clone(),
            state: ChildState::Running,
            since: self.cx.now,
            schedule: None,
            ..child.clone()
        };
        let batch = Batch {
            id,
            parent: child.parent.clone(),
            call: None,
            mode: GatewayMode::Post,
            thread: (by.place != self.here && by.place.channel() == self.here).then(|| by.place.clone()),
            people: vec![by],
            card: None,
            hushed: false,
        };
        self.enrol(batch, [child].into_iter().chain(followers).collect());
    }

    pub(crate) fn set_state(&mut self, session: &SessionId, state: ChildState) {
        self.emit(PlaceEvent::Roster(RosterChange::State { session: session.clone(), state, at: self.cx.now }));
        self.mirror(session);
    }

    /// Lets `/agents` in a channel list the children of its threads.
    pub(super) fn mirror(&mut self, session: &SessionId) {
        if let Some(child) = self.roster.by_session(session).cloned().filter(|_| self.here.thread.is_some()) {
            self.tell_place(&self.here.channel(), PlaceInput::Mirror { thread: self.here.clone(), child });
        }
    }

    fn book(&mut self, child: &Child, activity: String, spent: Spent, model: Option<ModelName>) {
        self.emit(PlaceEvent::Roster(RosterChange::Progressed { session: child.session.clone(), activity, spent }));
        if spent != Spent::default() {
            let model = model.or_else(|| Some(child.agent.as_ref()?.model.clone())).unwrap_or_default();
            let payer =
                Some(Payer { who: child.requester.clone(), model, place: self.here.clone(), group: self.group });
            self.tell_space(&self.space_id(), SpaceInput::Spent { route: child.route.clone(), spent, payer });
        }
    }

    pub(crate) fn child_waits(&mut self, session: &SessionId, wait: Option<Wait>) {
        self.emit(PlaceEvent::Roster(RosterChange::Waits(session.clone(), wait)));
        self.follow_ownership(session);
        self.mirror(session);
    }

    pub(crate) fn child_progressed(
        &mut self,
        session: &SessionId,
        activity: String,
        spent: Spent,
        model: Option<ModelName>,
    ) {
        let Some(child) = self.roster.by_session(session).cloned() else { return };
        self.book(&child, activity, spent, model);
        self.mirror(session);
        let budgets = &self.cx.settings.budgets;
        let top = child.number.top();
        let tree = self.roster.tree(&top).map(|child| child.spent).sum::<Spent>().reached(&budgets.tree);
        let why = (tree.map(|limit| format!("The budget that it shares with its own children is {limit}.")))
            .or(self.cx.used_up_today(Some(&child.requester), spent));
        if let Some(why) = why {
            for session in self.unfinished_within(&top) {
                self.tell_session(&session, SessionInput::WrapUp { why: why.clone() });
            }
        }
    }

    pub(crate) fn unfinished_within(&self, root: &Number) -> Vec<SessionId> {
        self.roster.tree(root).filter(|child| child.is_unfinished()).map(|child| child.session.clone()).collect()
    }

    pub(crate) fn child_ended(&mut self, session: &SessionId, outcome: Outcome) {
        let Some(child) = self.roster.by_session(session).filter(|child| child.is_unfinished()).cloned() else {
            return;
        };
        let Some(batch) = self.roster.batch(&child.batch).cloned() else { return };
        let in_use =
            [self.session(), self.guest.as_ref()].into_iter().flatten().any(|bound| bound.family() == session.family());
        let from_before = !in_use && self.earlier.iter().any(|old| old.session.family() == session.family());
        let mut post = result(&child, &outcome, from_before, self.cx.now);
        post.mention = self.group.then(|| child.requester.person.clone());
        let venue = batch.thread.clone().unwrap_or_else(|| self.here.clone());
        // A parent cannot answer for a change: only a person can review it.
        let owed = match batch.call.filter(|_| batch.mode == GatewayMode::Wait) {
            Some(call) if outcome.change.is_some() => {
                let facts =
                    result(&child, &Outcome { text: String::new(), ..outcome.clone() }, from_before, self.cx.now);
                self.post(&venue, Post { mention: post.mention.clone(), ..facts });
                Some((call, venue, post))
            }
            Some(call) => Some((call, venue, post)),
            None if outcome.ending == Ending::Done && outcome.text.is_empty() && outcome.change.is_none() => None,
            None => {
                self.post(&venue, post);
                None
            }
        };
        let report = Report { number: Some(child.number.clone()), owed, ..report(&child, &outcome) };
        self.tell_session(&child.parent, SessionInput::Report(report));
        if let Some(schedule) = child.schedule.filter(|_| outcome.ending == Ending::Done && !outcome.text.is_empty()) {
            let result = text::clip(&outcome.text, MAX_LAST_RESULT_BYTES).into_owned();
            self.emit(PlaceEvent::Ran { schedule, result, provenance: outcome.provenance.clone() });
        }
        self.book(&child, String::new(), outcome.spent, outcome.fell_back_to.clone());
        self.set_state(session, ChildState::Ended { ending: outcome.ending, at: self.cx.now });

        let why = format!("Its parent, {}, has ended.", child.number);
        for orphan in self.unfinished_within(&child.number) {
            self.tell_session(&orphan, SessionInput::Halt { ending: Ending::Stopped, why: why.clone() });
        }
        self.release_followers(&child, &outcome);
        self.write_manifest(&batch.id);
        if !self.roster.is_open(&batch.id) {
            self.refresh_card(&batch.id);
            let mut members = self.roster.children.iter().filter(|member| member.batch == batch.id);
            let all_stopped = members.all(|member| matches!(member.ending(), Some(Ending::Stopped | Ending::Skipped)));
            let wake = (batch.mode == GatewayMode::Auto && !batch.hushed && !all_stopped).then_some(batch.people);
            self.tell_session(&batch.parent, SessionInput::BatchEnded { call: batch.call, wake });
        }
    }
}
