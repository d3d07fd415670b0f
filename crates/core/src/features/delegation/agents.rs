//! What a place does to a child on its roster, whether a person, a program or a parent's model asks.

use std::time::Duration;

use crate::base::ids::PlaceId;
use crate::base::text;
use crate::features::delegation::ownership::OWNER_GONE;
use crate::state::place::{AwaitedSteer, Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::step::sending::Response;
use crate::step::task_rights::Ownership;
use crate::types::agent::Agent;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::{Directive, SessionInput};
use crate::types::job::Job;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::roster::{Child, RosterChange};
use crate::types::settings::GatewayMode;
use crate::types::task::{AgentsAction, Ending, Number};
use crate::types::task_record::Wait;
use crate::types::task_request::TaskAction;

/// How long after the Steer button a message is taken for the steer.
const STEER_WITHIN: Duration = Duration::from_secs(300);

impl Step<'_, Place> {
    pub(crate) fn manage(&mut self, action: AgentsAction, people: &[Requester], asker: &ReplyTo) {
        let (number, action) = match action {
            AgentsAction::List => return self.answer(asker, Ok(self.list_agents(asker))),
            AgentsAction::Stop(None) => return self.stop_all(people, asker),
            AgentsAction::Stop(Some(number)) => (number, TaskAction::Stop),
            AgentsAction::Log(number) => (number, TaskAction::Log),
            AgentsAction::Diff(number) => (number, TaskAction::Diff),
            AgentsAction::Retry { number, route } => (number, TaskAction::Retry { route }),
            AgentsAction::Steer { number, text, reopen, material, provenance } => {
                (number, TaskAction::Steer { text, reopen, material, provenance })
            }
        };
        let response = self.act_on_number(&number, action, people, asker);
        self.respond(asker, response);
    }

    pub(crate) fn act_on_number(
        &mut self,
        number: &Number,
        action: TaskAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) -> Result<Response, String> {
        if let Some(child) = self.roster.by_number(number).filter(|child| self.concerns(asker, child)).cloned() {
            return self.act_on(&child, action, people, asker);
        }
        let in_threads =
            self.mirrored.iter().filter(|(_, child)| child.number == *number && matches!(asker, ReplyTo::Person(_)));
        let (running, finished): (Vec<_>, Vec<_>) = in_threads.cloned().partition(|(_, child)| child.is_unfinished());
        match if running.is_empty() { finished.as_slice() } else { running.as_slice() } {
            [] => Err(format!("There is no child {number} here. `/agents` lists them.")),
            [(thread, child)] => {
                self.ask_thread(thread, child, action, people.first().cloned().unwrap_or_default());
                Ok(Response::Deferred)
            }
            _ => Err(format!("Several threads have a child {number}. Say it in the thread, with `!agents`.")),
        }
    }

    /// People see every child here, and a model only those below it.
    pub(super) fn concerns(&self, asker: &ReplyTo, child: &Child) -> bool {
        let ReplyTo::Call(session, _) = asker else { return true };
        let below = |above: &Child| child.number.is_within(&above.number) && child.number != above.number;
        child.session.family() == session.family() && self.roster.by_session(session).is_none_or(below)
    }

    pub(super) fn ask_thread(&mut self, thread: &PlaceId, child: &Child, action: TaskAction, by: Requester) {
        self.tell_place(
            thread,
            PlaceInput::From {
                session: child.session.clone(),
                note: SessionUpdate::Act { action, by, is_unseen: false },
            },
        );
    }

    pub(super) fn may_act_on(&self, child: &Child, action: &TaskAction, people: &[Requester]) -> Result<(), String> {
        let task = Ownership { number: &child.number, owner: child.requester.user(), place: &self.here };
        people.iter().try_for_each(|who| self.cx.may_act(who, &task, action)).map_err(|error| error.to_string())
    }

    pub(super) fn act_on(
        &mut self,
        child: &Child,
        action: TaskAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) -> Result<Response, String> {
        self.may_act_on(child, &action, people)?;
        let by = people.first().cloned().unwrap_or_default();
        let number = &self.name_in(&by.place, child);
        if let Some(Wait::Push(hold)) = child.waits.as_ref().filter(|_| !action.only_reads()) {
            return self.act_on_held(child, hold, action, by);
        }
        let directive = match action {
            TaskAction::Pull(hold) => return Ok(self.pull(child, hold)),
            TaskAction::HandBack { .. } => return Err(format!("A push came for {number}, which nobody has pulled.")),
            TaskAction::Steer { text, material, reopen, .. } if text.trim().is_empty() && material.is_bare() => {
                self.invite_steer(child, &by, reopen);
                return Ok(Response::Deferred);
            }
            TaskAction::Steer { text, material, provenance, .. } if child.is_unfinished() => {
                let typed = !asker.is_model();
                let people = people.to_vec();
                let steer = SessionInput::Steer { text, people, typed, material, place: by.place, provenance };
                self.tell_session(&child.session, steer);
                return Ok(Response::Text(format!("Steer queued: {number} reads it at its next step.")));
            }
            TaskAction::Steer { text, material, reopen: true, .. } => {
                return self.reopen(child, text, material, by, None);
            }
            TaskAction::Steer { .. } => {
                return Err(format!(
                    "That did not land: {number} has finished. `/agents steer {number} --reopen …` continues it."
                ));
            }
            TaskAction::Stop if child.is_unfinished() => {
                self.stop(child, &by, asker);
                // A person gets the child's own last message, unless its parent is to answer for it.
                let reports = self.roster.batch(&child.batch).is_some_and(|batch| batch.mode != GatewayMode::Wait);
                return Ok(if reports && *asker == ReplyTo::Person(self.here.clone()) {
                    Response::Deferred
                } else {
                    Response::Text(format!("Stopping {number}."))
                });
            }
            TaskAction::Stop => return Err(format!("There is nothing to stop: {number} has finished.")),
            TaskAction::Retry { .. } | TaskAction::Continue { .. } if child.is_unfinished() => {
                return Err(format!("{number} has not finished. Stop it first."));
            }
            TaskAction::Retry { route } => Directive::Retry { route, parent: self.session_about(&child.goal) },
            TaskAction::Continue { route } => return self.continue_task(child, route.as_deref(), by),
            TaskAction::Log => Directive::Log,
            TaskAction::Diff => {
                self.tell_session(&child.session, SessionInput::Diff(asker.clone()));
                return Ok(Response::Deferred);
            }
            TaskAction::Review(decision) => {
                self.tell_session(&child.session, SessionInput::Review { by, decision });
                return Ok(Response::Deferred);
            }
            TaskAction::Decide { choice, call } => return self.decide_for_task(&child.session, call, choice, &by),
            TaskAction::Give { to, note } => return self.give(child, to, &note, &by),
            TaskAction::Take => return self.take_task(child, &by),
            TaskAction::Decline => return self.decline_task(child, &by),
            TaskAction::Result | TaskAction::Show => {
                self.effect(Job::FindTask { id: child.session.task(), action, by });
                return Ok(Response::Deferred);
            }
        };
        self.tell_session(&child.session, SessionInput::Directive { by, directive });
        Ok(Response::Deferred)
    }

    /// What people in that place know a task by.
    pub(super) fn name_in(&self, place: &PlaceId, child: &Child) -> String {
        if place.channel() == self.here.channel() { child.number.to_string() } else { child.session.task().to_string() }
    }

    fn invite_steer(&mut self, child: &Child, by: &Requester, reopens: bool) {
        let number = self.name_in(&by.place, child);
        let command = format!("`/agents steer {number} {}TEXT`", if child.is_unfinished() { "" } else { "--reopen " });
        let invitation = if by.place == self.here && (child.is_unfinished() || reopens) {
            let until = self.cx.now + STEER_WITHIN;
            self.emit(PlaceEvent::AwaitsSteer(AwaitedSteer {
                from: by.user().clone(),
                to: child.session.clone(),
                until,
                reopens,
            }));
            format!("What should {number} do? Your next message goes to it, as does any reply to this one.")
        } else if by.place.channel() != self.here.channel() {
            return self.post(&by.place, Post::notice(format!("Send {command}.")));
        } else {
            format!("Reply to this message to steer {number}, or send {command}.")
        };
        let (author, mention) = (Some(child.session.clone()), self.group.then(|| by.person.clone()));
        self.post(&by.place, Post { author, mention, wants_reply: true, ..Post::notice(invitation) });
    }

    fn stop(&mut self, child: &Child, by: &Requester, asker: &ReplyTo) {
        let why = match asker {
            ReplyTo::Person(_) | ReplyTo::Program(_) => format!("{} stopped it.", by.person.name),
            ReplyTo::Call(..) => "The agent that started it stopped it.".into(),
        };
        self.halt(child, why);
    }

    fn halt(&mut self, child: &Child, why: String) {
        self.tell_session(&child.session, SessionInput::Halt { ending: Ending::Stopped, why });
    }

    /// Its batch's end gives the parent no turn.
    pub(super) fn hush(&mut self, child: &Child) {
        self.emit(PlaceEvent::Roster(RosterChange::Hushed(child.batch.clone())));
    }

    fn stop_all(&mut self, people: &[Requester], asker: &ReplyTo) {
        // Shared control is for one task at a time.
        let is_theirs = |child: &Child| people.iter().all(|who| self.cx.may_direct(who, child.requester.user()));
        let stoppable = |child: &Child| child.is_unfinished() && child.number.depth() == 1 && is_theirs(child);
        let own: Vec<_> = self.roster.children.iter().filter(|child| stoppable(child)).cloned().collect();
        let in_threads: Vec<_> = self.mirrored.iter().filter(|(_, child)| stoppable(child)).cloned().collect();
        let answer = match own.len() + in_threads.len() {
            0 => "No child that you may stop is running.".into(),
            all => format!("Stopping {}.", text::count(all, "child", "children")),
        };
        self.answer(asker, Ok(answer));
        for child in &own {
            self.hush(child);
            self.stop(child, &people.first().cloned().unwrap_or_default(), asker);
        }
        for (thread, child) in in_threads {
            let by = Requester { place: thread.clone(), ..people.first().cloned().unwrap_or_default() };
            self.ask_thread(&thread, &child, TaskAction::Stop, by);
        }
    }

    /// In a group, an admin may yet take them.
    pub(crate) fn stop_children_of_strangers(&mut self) {
        let revoked =
            self.roster.unfinished().filter(|child| self.cx.access_level(&child.requester) == AccessLevel::Stranger);
        for child in revoked.cloned().collect::<Vec<_>>() {
            if !self.group {
                self.stop_for_want_of_owner(&child);
            } else if child.waits != Some(Wait::Owner) {
                self.tell_session(&child.session, SessionInput::CheckOwner);
            }
        }
    }

    pub(super) fn stop_for_want_of_owner(&mut self, child: &Child) {
        self.hush(child);
        self.halt(child, OWNER_GONE.into());
    }

    pub(super) fn reopen(
        &mut self,
        child: &Child,
        text: String,
        material: Material,
        by: Requester,
        successor: Option<Agent>,
    ) -> Result<Response, String> {
        self.check_room(&child.parent, 1, Some(&child.requester))?;
        let batch = self.new_batch_id(&child.parent);
        self.tell_session(
            &child.session,
            SessionInput::Reopen { text, by: by.clone(), batch: batch.clone(), material, successor },
        );
        self.enrol_again(child, batch, by);
        Ok(Response::Deferred)
    }
}
