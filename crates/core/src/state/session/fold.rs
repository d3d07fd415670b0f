//! How a session's journal folds into its state.

use crate::base::ids::{ActorId, ModelName, digest};
use crate::base::text;
use crate::state::State;
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::state::session::{
    Background, Call, CallState, ChildRole, Phase, Picking, Session, Side, Trial, Turn, Wakes, Window,
};
use crate::types::agent::Agent;
use crate::types::brief::{Brief, Draft};
use crate::types::handoff::Rehoming;
use crate::types::inputs::session::{Opening, Role};
use crate::types::intent::UserMessage;
use crate::types::person::Requester;
use crate::types::spending::Spent;
use crate::types::transcript::{Assistant, CallId, Message, ToolResult};
use crate::types::workspace::OwnFile;

const MAX_LINEAGE: usize = 32;
const MAX_EARLIER_AGENTS: usize = 10;
const MAX_OWN_FILES: usize = 500;
const MAX_TOPIC_BYTES: usize = 2_000;
const MAX_CHECKPOINTS: usize = 5;
/// How far back a repeated step is noticed.
const RECENT_STEPS: usize = 12;
/// A step that succeeds after this long has let the world move on, as a `sleep` does.
const WAITING_MILLIS: u64 = 1_000;

impl State for Session {
    type Event = SessionEvent;

    fn new(id: &ActorId) -> Self {
        Session { id: id.session().unwrap_or_default(), ..Session::default() }
    }

    fn apply(&mut self, event: &SessionEvent) {
        self.fold(event.clone());
    }
}

impl Session {
    fn fold(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::Opened(opening) => self.opened(opening),
            SessionEvent::Shelved => {
                self.shelved = true;
                self.takeover = None;
            }
            SessionEvent::Rehomed(rehoming) => self.rehomed(&rehoming),
            SessionEvent::BackendSet(backend) => self.backend = backend,
            SessionEvent::Background(background) => self.background = background,
            SessionEvent::ToldOfLinked(lines) => self.from_linked = lines,

            SessionEvent::Queued(mut waiting) => {
                self.touched = waiting.at;
                waiting.typed.take().into_iter().for_each(|words| self.heard(words));
                self.waiting.retain(|old| old.edit_of.is_none() || old.edit_of != waiting.edit_of);
                self.waiting.push(waiting);
            }
            SessionEvent::Prefaced { effect, text, next } => {
                if let Some(waiting) = self.waiting.iter_mut().find(|waiting| waiting.gathering == Some(effect)) {
                    waiting.text = format!("{text}\n{}", waiting.text).trim_start().into();
                    waiting.looking = None;
                    waiting.gathering = next;
                }
            }
            SessionEvent::Looked { places, until } => {
                places.into_iter().for_each(|place| self.seen.advance(place, until.clone()))
            }
            SessionEvent::FilesNamed(files) => self.seen.name(files),
            SessionEvent::Gathered { effect, text, images } => {
                if let Some(waiting) = self.waiting.iter_mut().find(|waiting| waiting.gathering == Some(effect)) {
                    waiting.text = text;
                    waiting.images = images;
                    waiting.gathering = None;
                }
            }
            SessionEvent::Shown(source) => self.provenance.add(source),
            SessionEvent::TurnBegan => {
                self.turn = Some(Turn::default());
                if self.picking == Picking::NextTurn {
                    self.picking = Picking::Due;
                }
            }
            SessionEvent::Read(count) => self.read(count),
            SessionEvent::Noted(note) => self.context.push(Message::user(note)),
            SessionEvent::Thinking(effect) => {
                self.as_child(|child| child.tracking.asked = None);
                let model = self.agent.model.clone();
                self.in_turn(|turn| {
                    turn.thinking = effect;
                    turn.asked = model;
                    turn.last_step = turn.limit.clone();
                });
            }
            SessionEvent::Replied { message, spent } => self.replied(message, spent),
            SessionEvent::Mending { keep } => self.in_turn(|turn| {
                turn.mends += 1;
                turn.partial = keep;
            }),
            SessionEvent::LastStep(why) => self.in_turn(|turn| turn.limit = Some(why)),
            SessionEvent::Checking(effect) => self.in_turn(|turn| turn.checking = effect),
            SessionEvent::CallChanged { call, state } => self.set_call(call, state),
            SessionEvent::CallEnded { result, read_only, spent } => self.call_ended(result, read_only, spent),
            SessionEvent::TurnEnded => {
                let ended = self.turn.take().filter(|_| self.child.is_none());
                self.last_people = ended.map(|turn| turn.people).unwrap_or_default();
            }

            SessionEvent::Overflowed { room } => {
                self.window.learned_room = Some(room);
                self.window.shrunk_to = 0;
                self.in_turn(|turn| turn.overflows += 1);
            }
            SessionEvent::Shrunk { brief, keep } => self.compacted(brief, keep),
            SessionEvent::Remembering(effect) => self.in_turn(|turn| turn.remembering = effect),
            SessionEvent::PassagesBrought(passages) => self.bring(passages),
            SessionEvent::PassagesDropped => self.drop_passages(),
            SessionEvent::Picking(picking) => self.picking = picking,
            SessionEvent::Simplified => self.simplify(),

            SessionEvent::ReasoningKept(model) => {
                for message in &mut self.context {
                    if let Message::Assistant(said) = message {
                        said.reasoning.take_if(|reasoning| reasoning.model != model);
                    }
                }
            }
            SessionEvent::ModelSet(model) => self.switch(self.agent.on(model)),
            SessionEvent::FellBack(model) => {
                let failed = std::mem::replace(&mut self.agent.model, model);
                self.failed_models_mut().push(failed);
            }
            SessionEvent::OwnModelFailed(failure) => self.own_failure = Some(failure),
            SessionEvent::Returned => self.leave_fallback(),
            SessionEvent::Relay(event) => self.fold_relay(event),
            SessionEvent::Awaiting(outage) => self.in_turn(|turn| turn.outage = Some(outage)),
            SessionEvent::Interrupted => self.in_turn(|turn| turn.interruptions += 1),
            SessionEvent::Reconfigured(agent) => {
                self.as_child(|child| child.workspace.profile = agent.profile.clone());
                self.agent = agent;
            }
            SessionEvent::TakeoverAsked(takeover) => self.takeover = Some(takeover),
            SessionEvent::TakenOver { by, people, at } => {
                self.touched = at;
                self.taken_over(by, people);
            }
            SessionEvent::TakeoverUndone => {
                if let Some((agent, context, window)) = self.turn.as_mut().and_then(|turn| turn.trial.take()?.undo) {
                    self.earlier_agents.pop();
                    self.switch(agent);
                    self.context = context;
                    self.window = window;
                }
            }
            SessionEvent::HandedBack => self.earlier_agents.pop().into_iter().for_each(|agent| self.switch(agent)),
            SessionEvent::Owns(files) => files.into_iter().for_each(|file| self.own(file)),
            SessionEvent::Carried(space) => self.as_child(|child| child.workspace.space = space),
            SessionEvent::TrialEnded => self.in_turn(|turn| {
                turn.trial = None;
                turn.expects_answer = false;
            }),
            SessionEvent::Briefing(briefing) => {
                self.briefings.retain(|old| old.id != briefing.id);
                self.briefings.push(briefing);
            }
            SessionEvent::Drafted { draft, spent } => self.drafted(draft, spent),
            SessionEvent::Briefed(brief) => {
                self.checkpoints.insert(0, format!("brief {}: {}", brief.id, brief.purpose));
                self.checkpoints.truncate(MAX_CHECKPOINTS);
            }
            SessionEvent::BriefingEnded(id) => self.briefings.retain(|briefing| briefing.id != id),

            SessionEvent::ChildrenStarted(children) => self.running.extend(children),
            SessionEvent::ChildEnded { number, headline } => {
                self.running.retain(|(running, _)| *running != number);
                self.deeds.reported(headline);
            }
            SessionEvent::ChildReviewed { branch, fate } => self.deeds.reviewed(&branch, &fate),
            SessionEvent::Owed(place, post) => self.in_turn(|turn| turn.owed.push((place, post))),

            SessionEvent::Phase(phase) => self.as_child(|child| child.phase = phase),
            SessionEvent::Task(change) => self.as_child(|child| child.tracking.apply(change)),
            SessionEvent::Taken { by, at } => self.taken(&by, at),
            SessionEvent::Isolated(worktree) => self.as_child(|child| child.workspace.worktree = worktree),
            SessionEvent::Work(event) => {
                if let WorkEvent::Checked(runs) = &event {
                    self.spend(Spent::time(runs.iter().map(|run| run.took).sum()));
                }
                self.as_child(|child| child.work.note(event));
            }
            SessionEvent::AnswerHeld(answer) => self.in_turn(|turn| {
                turn.held_answer = answer;
                turn.partial.clear();
            }),
            SessionEvent::Remarked(remark) => self.as_child(|child| child.remarks.push(remark)),
            SessionEvent::AnswerKept(answer) => self.as_child(|child| child.earlier_answers.push(answer)),
            SessionEvent::Revived(batch) => self.as_child(|child| {
                child.phase = Phase::Held;
                child.assignment.batch = batch;
            }),
            SessionEvent::Reported => self.as_child(|child| child.unreported = Spent::default()),
            SessionEvent::Reopened(batch) => {
                self.background = Background::Unread;
                self.as_child(|child| {
                    child.phase = Phase::Working;
                    child.used = Spent::default();
                    child.assignment.batch = batch;
                    child.remarks.clear();
                    child.work.begin_round();
                    child.earlier_answers.clear();
                });
            }

            SessionEvent::Expiring(at) => self.expiring = Some(at),
            SessionEvent::Erased(mut tombstone) => {
                self.former_homes = std::mem::take(&mut tombstone.former_homes);
                self.tombstone = Some(tombstone);
            }
            SessionEvent::Forgotten => {
                self.tombstone.iter_mut().for_each(|left| left.unanswered = left.unanswered.saturating_sub(1))
            }
        }
    }

    fn in_turn(&mut self, change: impl FnOnce(&mut Turn)) {
        self.turn.as_mut().map(change);
    }

    fn failed_models_mut(&mut self) -> &mut Vec<ModelName> {
        match &mut self.child {
            Some(child) => &mut child.failed_models,
            None => &mut self.failed_models,
        }
    }

    pub(super) fn leave_fallback(&mut self) {
        if let Some(own) = std::mem::take(self.failed_models_mut()).into_iter().next() {
            self.agent.model = own;
        }
        self.own_failure = None;
    }

    pub(super) fn as_child(&mut self, change: impl FnOnce(&mut ChildRole)) {
        self.child.as_mut().map(change);
    }

    fn opened(&mut self, opening: Opening) {
        let Opening { home, group, space, agent, backend, role, brief } = opening;
        self.opened = true;
        self.home = home;
        self.group = group;
        self.space = space;
        self.agent = agent;
        self.backend = backend;
        let brief = brief.map(|(brief, _)| brief);
        brief.iter().for_each(|brief| self.begin_from(brief));
        match role {
            Role::Chat => {}
            Role::Side { sender, guest } => self.side = Some(Side { sender, guest, unanswered: brief }),
            Role::Child(assignment) => {
                let workspace = self.agent.workspace_in(&self.space);
                if let Some(brief) = assignment.task.brief.clone() {
                    self.begin_from(&brief);
                    self.side = Some(Side { sender: assignment.parent.clone(), guest: true, unanswered: Some(brief) });
                }
                let phase =
                    if assignment.task.after.is_empty() && !assignment.queued { Phase::Working } else { Phase::Held };

                self.child = Some(ChildRole {
                    assignment,
                    workspace,
                    phase,
                    used: Spent::default(),
                    unreported: Spent::default(),
                    failed_models: Vec::new(),
                    remarks: Vec::new(),
                    earlier_answers: Vec::new(),
                    tracking: Default::default(),
                    work: Default::default(),
                });
            }
        }
    }

    fn begin_from(&mut self, brief: &Brief) {
        self.intent = brief.intent.clone();
        self.picking = Picking::Due;
        self.pushed_commit = brief.commit.clone();
        self.prose = brief.prose.clone();
        self.lineage = brief.lineage.iter().take(MAX_LINEAGE).cloned().collect();
    }

    fn own(&mut self, mut file: OwnFile) {
        if let Some(position) = self.own_files.iter().position(|old| old.path == file.path) {
            let old = self.own_files.remove(position);
            file.versions.extend(old.versions.into_iter().take(MAX_LINEAGE));
            file.versions.dedup();
        }
        self.own_files.push(file);
        self.own_files.drain(..self.own_files.len().saturating_sub(MAX_OWN_FILES));
    }

    fn rehomed(&mut self, to: &Rehoming) {
        if self.space != to.space && self.child.is_none() {
            self.background = Background::Unread;
        }
        if self.home != to.home && self.child.is_none() && !self.former_homes.contains(&self.home) {
            self.former_homes.push(self.home.clone());
        }
        self.home = to.home.clone();
        self.group = to.group;
        self.space = to.space.clone();
        self.shelved = false;
        self.last_people.iter_mut().for_each(|who| to.rename(who));
        self.running.iter_mut().for_each(|(number, _)| to.renumber(number));
        self.waiting.iter_mut().flat_map(|waiting| &mut waiting.people).for_each(|who| to.rename(who));
        self.in_turn(|turn| {
            turn.thread = None;
            turn.people.iter_mut().for_each(|who| to.rename(who));
            turn.owed.iter_mut().for_each(|(place, _)| *place = to.home.clone());
        });
        self.as_child(|child| {
            to.renumber(&mut child.assignment.number);
            child.assignment.people.iter_mut().for_each(|who| to.rename(who));
        });
    }

    fn heard(&mut self, words: UserMessage) {
        let had_gap = self.intent.has_gap();
        self.intent.hear(words);
        if !had_gap && self.intent.has_gap() {
            self.picking = Picking::Due;
        }
    }

    fn take_up_topic(&mut self, purpose: &str) {
        let goal = self.child.as_ref().map_or("", |child| &child.assignment.task.goal);
        let topic = format!("{purpose}\n{goal}\n{}", self.intent.open_words());
        self.in_turn(|turn| {
            turn.topic = text::clip(topic.trim(), MAX_TOPIC_BYTES).into();
            turn.wants_passages = true;
        });
    }

    fn bring(&mut self, passages: Option<String>) {
        self.in_turn(|turn| {
            turn.remembering = None;
            turn.wants_passages = false;
        });
        let Some(passages) = passages else { return };
        let latest_step = self.context.iter().rposition(|message| !matches!(message, Message::User { .. }));
        // A session's first message is its assignment or its brief.
        let after = latest_step.max(self.window.brief_at).unwrap_or(0);
        self.window.shrunk_to += usize::from(self.window.shrunk_to == self.context.len());
        self.context.insert(self.context.len().min(after + 1), Message::user(passages));
    }

    fn drop_passages(&mut self) {
        let settled = self.context.iter().take(self.window.shrunk_to);
        self.window.shrunk_to -= settled.filter(|message| Session::is_passages(message)).count();
        self.context.retain(|message| !Session::is_passages(message));
        self.in_turn(|turn| turn.wants_passages = true);
    }

    fn read(&mut self, count: usize) {
        if self.waiting.iter().take(count).any(|waiting| waiting.wakes == Wakes::Yes) {
            self.take_up_topic("");
        }
        for waiting in self.waiting.drain(..count.min(self.waiting.len())) {
            self.context.push(Message::User { text: waiting.text, images: waiting.images });
            let Some(turn) = &mut self.turn else { continue };
            if waiting.wakes == Wakes::Yes {
                turn.unnamed = waiting.unnamed && (turn.unnamed || !turn.expects_answer);
                turn.expects_answer = true;
                turn.repeats = 0;
            }
            for who in waiting.people {
                let elsewhere_in_chat = who.place != self.home && who.place.channel() == self.home;
                turn.thread = elsewhere_in_chat.then(|| who.place.clone());
                turn.add(who);
            }
        }
    }

    pub(super) fn spend(&mut self, spent: Spent) {
        self.spent += spent;
        self.as_child(|child| {
            child.used += spent;
            child.unreported += spent;
        });
    }

    fn replied(&mut self, message: Assistant, spent: Spent) {
        self.spend(spent);
        self.last_call = message.calls.last().map_or(self.last_call, |call| call.id.0);
        if let Some(side) = &mut self.side {
            side.unanswered = None;
        }
        self.in_turn(|turn| {
            turn.thinking = None;
            turn.overflows = 0;
            turn.steps += 1;
            turn.interruptions = 0;
            turn.outage = None;
            turn.calls =
                message.calls.iter().map(|call| Call { call: call.clone(), state: CallState::Queued }).collect();
            if !turn.calls.is_empty() {
                turn.mends = 0;
                turn.partial = String::new();
            }
            if let Some(trial) = &mut turn.trial {
                trial.undo = None;
            }
        });
        let is_answer = message.calls.is_empty() && !message.text.is_empty() && self.trial().is_none();
        if is_answer && !self.waiting.iter().any(|waiting| waiting.wakes == Wakes::Yes) {
            self.intent.words.iter_mut().for_each(|words| words.answered = true);
        }
        if !message.text.is_empty() || !message.calls.is_empty() {
            self.context.push(Message::Assistant(message));
        }
    }

    fn set_call(&mut self, id: CallId, state: CallState) {
        if let Some(call) = self.turn.iter_mut().flat_map(|turn| &mut turn.calls).find(|call| call.call.id == id) {
            call.state = state;
        }
    }

    fn call_ended(&mut self, result: ToolResult, read_only: bool, spent: Spent) {
        self.spend(spent);
        self.as_child(|child| child.work.has_acted |= !read_only);
        if let Some(call) = self.turn.iter().flat_map(|turn| &turn.calls).find(|call| call.call.id == result.call) {
            let written = self.deeds.record(&call.call, &result, read_only);
            written.into_iter().for_each(|path| self.own(OwnFile { path, versions: Vec::new() }));
        }
        self.set_call(result.call, CallState::Ended(result));
        let Some(turn) = &mut self.turn else { return };
        if turn.calls.iter().any(|call| !matches!(call.state, CallState::Ended(_))) {
            return;
        }
        let mut whole_step = String::new();
        let mut has_waited = spent.millis >= WAITING_MILLIS;
        for Call { call, state } in std::mem::take(&mut turn.calls) {
            if let CallState::Ended(result) = state {
                whole_step.extend([call.summary(), result.summary()]);
                has_waited &= !result.failed;
                self.context.push(Message::Tool(result));
            }
        }
        let fingerprint = digest(&whole_step)[..16].to_owned();
        turn.repeats = if has_waited || !turn.recent.contains(&fingerprint) { 0 } else { turn.repeats + 1 };
        turn.recent.insert(0, fingerprint);
        turn.recent.truncate(RECENT_STEPS);
    }

    fn compacted(&mut self, brief: String, keep: usize) {
        // A child's first message is its assignment, which it must never lose.
        let pinned = usize::from(self.child.is_some()).min(self.context.len());
        let end = self.context.len().saturating_sub(keep).max(pinned);
        self.context.splice(pinned..end, [Message::user(brief)]);
        self.window.brief_at = Some(pinned);
        self.window.shrunk_to = self.context.len();
        self.picking = Picking::Due;
        self.in_turn(|turn| turn.wants_passages = true);
    }

    fn simplify(&mut self) {
        for message in &mut self.context {
            match message {
                Message::User { images, .. } => images.clear(),
                Message::Assistant(assistant) => assistant.reasoning = None,
                Message::Tool(_) => {}
            }
        }
    }

    fn switch(&mut self, agent: Agent) {
        self.leave_fallback();
        self.legs.clear();
        self.agent_memory = None;
        self.agent = agent;
        self.window = Window { brief_at: self.window.brief_at, ..Window::default() };
        self.picking = Picking::Due;
        // An incoming model reads the standing file as it is now.
        self.background = Background::Unread;
    }

    fn taken_over(&mut self, by: Agent, people: Vec<Requester>) {
        self.leave_fallback();
        let earlier = self.turn.as_mut().and_then(|turn| turn.trial.take());
        let interrupted = earlier.as_ref().map_or(self.turn.is_some(), |trial| trial.interrupted);
        let undo = earlier.and_then(|trial| trial.undo);
        if undo.is_none() {
            self.earlier_agents.push(self.agent.clone());
            self.earlier_agents.drain(..self.earlier_agents.len().saturating_sub(MAX_EARLIER_AGENTS));
        }
        let undo = undo.unwrap_or_else(|| (self.agent.clone(), self.context.clone(), self.window.clone()));
        let turn = self.turn.get_or_insert_default();
        turn.trial = Some(Trial { undo: Some(undo), interrupted });
        turn.expects_answer = true;
        turn.unnamed = false;
        turn.mends = 0;
        turn.overflows = 0;
        people.into_iter().for_each(|who| turn.add(who));
        let purpose = self.takeover.take().map(|takeover| takeover.purpose).unwrap_or_default();
        self.take_up_topic(&purpose);
        self.switch(by);
    }

    fn drafted(&mut self, draft: Draft, spent: Spent) {
        self.spend(spent);
        self.intent.change_orders(&draft.orders);
        draft.goals.into_iter().for_each(|goal| self.intent.set_goal(goal));
        self.intent.sift_until(draft.sifted);
        if draft.prose.iter().any(|section| !section.is_empty()) {
            self.prose = draft.prose;
        }
    }
}

impl Turn {
    fn add(&mut self, who: Requester) {
        if !self.people.iter().any(|known| known.user() == who.user()) {
            self.people.push(who);
        }
    }
}
