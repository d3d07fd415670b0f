//! `/agents`, and the same actions when a parent's model asks for them.

use std::time::Duration;

use crate::base::ids::{PlaceId, SessionId};
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::{AwaitedSteer, Place, PlaceEvent};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::rights::AccessLevel;
use crate::step::sending::Response;
use crate::types::effect::Envelope;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::{Directive, SessionInput};
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::roster::{Child, RosterChange};
use crate::types::settings::GatewayMode;
use crate::types::task::{AgentsAction, Ending, Number};

/// How long after the Steer button a message is taken for the steer.
const STEER_WITHIN: Duration = Duration::from_secs(300);

impl Command for AgentsAction {
    const NAME: &str = "agents";
    const SUMMARY: &str = "See, steer and stop the children that work for this chat";
    const FORMS: &[(&str, &str)] = &[
        ("steer N TEXT", "correct one while it runs"),
        ("steer N --reopen TEXT", "continue a finished one"),
        ("stop N", "end one, or `all`"),
        ("log N", "read its latest steps"),
        ("retry N [ROUTE]", "run it again"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        let child = |words: &mut Scanner<'_>| words.next().ok_or("Which child?")?.parse();
        Ok(if words.keyword("steer") {
            let early = words.flag("reopen");
            let number = child(words)?;
            let late = words.flag("reopen");
            AgentsAction::steer(number, words.rest().into(), early || late)
        } else if words.keyword("stop") {
            AgentsAction::Stop((!words.keyword("all")).then(|| child(words)).transpose()?)
        } else if words.keyword("log") {
            AgentsAction::Log(child(words)?)
        } else if words.keyword("retry") {
            let number = child(words)?;
            let route = words.option(&["route"]).map(|(_, route)| route).or_else(|| words.next());
            AgentsAction::Retry { number, route: route.map(str::to_owned) }
        } else {
            words.keyword("list");
            AgentsAction::List
        })
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        let asker = invocation.asker();
        // The child needs what the steer points at, not all the talk around it.
        let material = Material { lookback: None, ..invocation.material };
        place.manage(self.with(material), &[invocation.by], &asker);
        Ok(Response::Deferred)
    }
}

impl Child {
    /// `/agents` from outside any chat. It has the rights of the child's requester, and is answered in `place`.
    pub fn operators_envelope(&self, place: &PlaceId, action: AgentsAction) -> Envelope {
        let mut by = self.requester.clone();
        by.person.name = "The operator".into();
        let update = SessionUpdate::Agents { action, people: vec![by], asker: ReplyTo::Person(place.clone()) };
        Envelope::Place(place.clone(), PlaceInput::From { session: self.session.clone(), note: update })
    }
}

impl Step<'_, Place> {
    pub(crate) fn manage(&mut self, action: AgentsAction, people: &[Requester], asker: &ReplyTo) {
        let number = match &action {
            AgentsAction::List => return self.answer(asker, Ok(self.list_agents(asker))),
            AgentsAction::Stop(None) => return self.stop_all(people, asker),
            AgentsAction::Stop(Some(number)) | AgentsAction::Log(number) => number,
            AgentsAction::Steer { number, .. } | AgentsAction::Retry { number, .. } => number,
        };
        let response = match self.roster.by_number(number).filter(|child| self.concerns(asker, child)).cloned() {
            Some(child) => self.act_on(&child, action, people, asker),
            None => self.pass_to_thread(number.clone(), action, people, asker),
        };
        self.respond(asker, response);
    }

    /// People see every child here, and a model only those below it.
    pub(super) fn concerns(&self, asker: &ReplyTo, child: &Child) -> bool {
        let ReplyTo::Call(session, _) = asker else { return true };
        let below = |above: &Child| child.number.is_within(&above.number) && child.number != above.number;
        child.session.family() == session.family() && self.roster.by_session(session).is_none_or(below)
    }

    fn pass_to_thread(
        &mut self,
        number: Number,
        action: AgentsAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) -> Result<Response, String> {
        let in_threads =
            self.mirrored.iter().filter(|(_, child)| child.number == number && matches!(asker, ReplyTo::Person(_)));
        let (running, finished): (Vec<_>, Vec<_>) = in_threads.cloned().partition(|(_, child)| child.is_unfinished());
        match if running.is_empty() { finished.as_slice() } else { running.as_slice() } {
            [] => Err(format!("There is no child {number} here. `/agents` lists them.")),
            [(thread, child)] => {
                self.ask_thread(thread, &child.session, action, people, asker);
                Ok(Response::Deferred)
            }
            _ => Err(format!("Several threads have a child {number}. Say it in the thread, with `!agents`.")),
        }
    }

    fn ask_thread(
        &mut self,
        thread: &PlaceId,
        about: &SessionId,
        action: AgentsAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) {
        let update = SessionUpdate::Agents { action, people: people.to_vec(), asker: asker.clone() };
        self.tell_place(thread, PlaceInput::From { session: about.clone(), note: update });
    }

    fn may_direct(&self, people: &[Requester], child: &Child) -> bool {
        people.iter().all(|who| self.cx.may_direct(who, child.requester.user()))
    }

    fn act_on(
        &mut self,
        child: &Child,
        action: AgentsAction,
        people: &[Requester],
        asker: &ReplyTo,
    ) -> Result<Response, String> {
        let number = &child.number;
        let by = people.first().cloned().unwrap_or_default();
        if !matches!(action, AgentsAction::Log(_)) && !self.may_direct(people, child) {
            return Err(format!("Only the person who asked for {number}, or an admin, can do that."));
        }
        let directive = match action {
            AgentsAction::Steer { text, material, .. } if text.trim().is_empty() && material.is_bare() => {
                self.invite_steer(child, &by);
                return Ok(Response::Deferred);
            }
            AgentsAction::Steer { text, material, provenance, .. } if child.is_unfinished() => {
                let typed = matches!(asker, ReplyTo::Person(_));
                let people = people.to_vec();
                let steer = SessionInput::Steer { text, people, typed, material, place: by.place, provenance };
                self.tell_session(&child.session, steer);
                return Ok(Response::Text(format!("Steer queued: {number} reads it at its next step.")));
            }
            AgentsAction::Steer { text, material, reopen: true, .. } => return self.reopen(child, text, material, by),
            AgentsAction::Steer { .. } => {
                return Err(format!(
                    "That did not land: {number} has finished. `/agents steer {number} --reopen …` continues it."
                ));
            }
            AgentsAction::Stop(_) if child.is_unfinished() => {
                self.stop(child, &by, asker);
                // A person gets the child's own last message, unless its parent is to answer for it.
                let reports = self.roster.batch(&child.batch).is_some_and(|batch| batch.mode != GatewayMode::Wait);
                return Ok(if reports && *asker == ReplyTo::Person(self.here.clone()) {
                    Response::Deferred
                } else {
                    Response::Text(format!("Stopping {number}."))
                });
            }
            AgentsAction::Stop(_) => return Err(format!("There is nothing to stop: {number} has finished.")),
            AgentsAction::Retry { .. } if child.is_unfinished() => {
                return Err(format!("{number} has not finished. Stop it first."));
            }
            AgentsAction::Retry { route, .. } => Directive::Retry { route, parent: self.session_about(&child.goal) },
            AgentsAction::Log(_) | AgentsAction::List => Directive::Log,
        };
        self.tell_session(&child.session, SessionInput::Directive { by, directive });
        Ok(Response::Deferred)
    }

    fn invite_steer(&mut self, child: &Child, by: &Requester) {
        let number = &child.number;
        let invitation = if by.place == self.here && child.is_unfinished() {
            let until = self.cx.now + STEER_WITHIN;
            self.emit(PlaceEvent::AwaitsSteer(AwaitedSteer {
                from: by.user().clone(),
                to: child.session.clone(),
                until,
            }));
            format!("What should {number} do? Your next message goes to it, as does any reply to this one.")
        } else {
            format!("Reply to this message to steer {number}, or send `/agents steer {number} TEXT`.")
        };
        self.post(&by.place, Post { author: Some(child.session.clone()), ..Post::notice(invitation) });
    }

    fn stop(&mut self, child: &Child, by: &Requester, asker: &ReplyTo) {
        let why = match asker {
            ReplyTo::Person(_) => format!("{} stopped it.", by.person.name),
            ReplyTo::Call(..) => "The agent that started it stopped it.".into(),
        };
        self.halt(child, why);
    }

    fn halt(&mut self, child: &Child, why: String) {
        self.tell_session(&child.session, SessionInput::Halt { ending: Ending::Stopped, why });
    }

    /// Its batch's end gives the parent no turn.
    fn hush(&mut self, child: &Child) {
        self.emit(PlaceEvent::Roster(RosterChange::Hushed(child.batch.clone())));
    }

    fn stop_all(&mut self, people: &[Requester], asker: &ReplyTo) {
        let stoppable =
            |child: &Child| child.is_unfinished() && child.number.depth() == 1 && self.may_direct(people, child);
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
            self.ask_thread(
                &thread,
                &child.session,
                AgentsAction::Stop(Some(child.number)),
                people,
                &ReplyTo::Person(thread.clone()),
            );
        }
    }

    pub(crate) fn stop_children_of_strangers(&mut self) {
        let revoked =
            self.roster.unfinished().filter(|child| self.cx.access_level(&child.requester) == AccessLevel::Stranger);
        for child in revoked.cloned().collect::<Vec<_>>() {
            self.hush(&child);
            self.halt(&child, "The person who asked is no longer let in.".into());
        }
    }

    fn reopen(&mut self, child: &Child, text: String, material: Material, by: Requester) -> Result<Response, String> {
        self.check_room(&child.parent, 1)?;
        let batch = self.new_batch_id(&child.parent);
        self.tell_session(
            &child.session,
            SessionInput::Reopen { text, by: by.clone(), batch: batch.clone(), material },
        );
        self.enrol_again(child, batch, by);
        Ok(Response::Deferred)
    }
}
