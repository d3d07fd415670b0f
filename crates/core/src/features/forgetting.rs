//! `/forget`, and the expiry of what nobody uses.

use std::collections::BTreeSet;

use crate::base::ids::{ActorId, PlaceId, SessionId, SpaceId};
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::base::time::Time;
use crate::state::access::Access;
use crate::state::overheard::Overheard;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::space::{Space, SpaceEvent};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::approval::Matter;
use crate::types::effect::{Envelope, Hint};
use crate::types::handoff::Latest;
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::{Opening, Role, SessionInput};
use crate::types::inputs::space::SpaceInput;
use crate::types::job::{Job, Reach};
use crate::types::post::Post;
use crate::types::roster::Roster;
use crate::types::settings::Settings;
use crate::types::task::{Ending, Outcome};

pub(crate) struct Forget {
    space: bool,
}

impl Command for Forget {
    const NAME: &str = "forget";
    const SUMMARY: &str = "Erase this session";
    const FORMS: &[(&str, &str)] = &[("space", "erase all that this chat and its threads have stored")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Forget { space: words.keyword("space") })
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        place.need_admin_in_group(&by, "erase anything")?;
        let (matter, question) = if self.space {
            (Matter::ForgetSpace, "Erase every session, note, order, schedule and file of this chat and its threads?")
        } else {
            let session = place.session().cloned().ok_or("There is no session here to erase.")?;
            (Matter::ForgetSession(session), "Erase this session, with its children and briefs?")
        };
        let question = format!("🗑 {question} Running children end without a result. It cannot be undone.");
        place.ask(matter, by.clone(), &question, &by.place);
        Ok(Response::Deferred)
    }
}

impl Reach {
    /// The chats' sessions that began in reach. Whether they are still in it depends on where they live now.
    pub fn natives(&self, actors: &[ActorId], access: &Access) -> Vec<SessionId> {
        let sessions = actors.iter().filter_map(ActorId::session);
        sessions.filter(|session| !session.is_child() && self.holds(&session.birthplace(), access)).collect()
    }

    fn holds(&self, place: &PlaceId, access: &Access) -> bool {
        matches!(self, Reach::Space(space) if access.origin(place).space() == *space)
    }

    /// Tells each of `actors` that is in reach to erase itself. `natives` are [`Reach::natives`], each with the space
    /// that it lives in, where that can be read.
    pub fn erasures(
        &self,
        actors: &[ActorId],
        natives: &[(SessionId, Option<SpaceId>)],
        access: &Access,
    ) -> Vec<Envelope> {
        let families: BTreeSet<_> = match self {
            Reach::Session(session) => [session.family()].into(),
            Reach::Space(space) => {
                let stayed = natives.iter().filter(|(_, lives_in)| lives_in.as_ref().is_none_or(|home| home == space));
                stayed.map(|(session, _)| session.family()).collect()
            }
        };
        let sessions = actors.iter().filter_map(ActorId::session).filter(|session| families.contains(session.family()));
        let places = actors.iter().filter_map(ActorId::place).filter(|place| self.holds(place, access));
        let mut envelopes: Vec<_> = sessions.map(|session| Envelope::Session(session, SessionInput::Erase)).collect();
        envelopes.extend(places.map(|place| Envelope::Place(place, PlaceInput::Erase)));
        if let Reach::Space(space) = self {
            envelopes.push(Envelope::Space(space.clone(), SpaceInput::Erase));
        }
        envelopes
    }
}

impl Place {
    pub(crate) fn expires(&self, settings: &Settings) -> Option<Time> {
        let idle = self.schedules.is_empty() && self.requests.is_empty() && self.roster.unfinished().next().is_none();
        Some(self.touched? + settings.limits.session_lifetime.filter(|_| idle)?)
    }
}

impl Step<'_, Place> {
    pub(crate) fn forget_session(&mut self, session: SessionId, confirm_in: PlaceId) {
        let mut kept = Place::clone(self);
        kept.remove_family(&session);
        kept.overheard = Overheard::default();
        kept.fence = self.latest();
        kept.schedules.iter_mut().for_each(|schedule| schedule.last_result = None);
        self.erase();
        self.emit(PlaceEvent::Kept(kept));
        self.tell_space(&self.space_id(), SpaceInput::Forget(session.clone()));
        self.tell_access(AccessInput::Forget(self.here.channel()));
        self.effect(Job::Erase { reach: Reach::Session(session), confirm_in: Some(confirm_in) });
    }

    pub(crate) fn forget_space(&mut self, confirm_in: PlaceId) {
        self.tell_access(AccessInput::Forget(self.here.channel()));
        self.effect(Job::Erase { reach: Reach::Space(self.space_id()), confirm_in: Some(confirm_in) });
    }

    pub(crate) fn forget_everything(&mut self) {
        // The space's own search finds only the sessions that began in it.
        let moved_in = self
            .current
            .iter()
            .chain(&self.earlier)
            .chain(&self.quarantined)
            .filter(|binding| binding.session.birthplace() != self.here);
        for session in moved_in.map(|binding| binding.session.clone()).collect::<Vec<_>>() {
            self.effect(Job::Erase { reach: Reach::Session(session), confirm_in: None });
        }
        self.start_afresh();
    }

    /// Numbers are never used again, or an old button would press something new.
    pub(crate) fn start_afresh(&mut self) {
        let kept = Place {
            here: self.here.clone(),
            group: self.group,
            ours: self.ours,
            roster: Roster { last_number: self.roster.last_number, ..Roster::default() },
            last_request: self.last_request,
            successor: self.successor.clone(),
            fence: self.latest().or_else(|| self.fence.clone()),
            ..Place::default()
        };
        self.erase();
        self.emit(PlaceEvent::Kept(kept));
    }

    pub(crate) fn erased(&mut self, result: Result<(), String>, confirm_in: Option<PlaceId>) {
        let post = result.map_or_else(
            |why| Post::failure(format!("Not all of it is erased yet: {}.", text::inline(&why, 200))),
            |()| Post::notice("🗑 Erased. Messages on the platform itself stay as they are."),
        );
        confirm_in.into_iter().for_each(|place| self.post(&place, post.clone()));
    }
}

impl Session {
    pub(crate) fn expires(&self, settings: &Settings) -> Option<Time> {
        let idle = self.turn.is_none() && self.running.is_empty() && self.briefings.is_empty();
        let stores_something = !self.context.is_empty() || !self.waiting.is_empty();
        settings.limits.session_lifetime.filter(|_| idle && stores_something).map(|lifetime| self.touched + lifetime)
    }
}

impl Step<'_, Session> {
    /// A chat may still be bound to this session, so it stays open, and empty.
    pub(crate) fn expire(&mut self) {
        let opening = self.child.is_none().then(|| Opening {
            home: self.home.clone(),
            group: self.group,
            space: self.space.clone(),
            agent: self.agent.clone(),
            backend: self.backend,
            role: Role::Chat,
            brief: None,
        });
        self.forget_everything();
        opening.into_iter().for_each(|opening| self.emit(SessionEvent::Opened(opening)));
    }

    pub(crate) fn forget_everything(&mut self) {
        let gathering = self.waiting.iter().filter_map(|waiting| waiting.gathering);
        let under_way: Vec<_> = gathering.chain(self.briefings.iter().map(|briefing| briefing.effect)).collect();
        under_way.into_iter().for_each(|effect| self.cancel(effect));
        self.abandon_turn("The session was erased.");
        self.hint(Hint::Release(self.id().clone()));
        self.erase();
    }

    /// The session was erased or has expired, and whoever counts on it must still hear something.
    pub(crate) fn refuse(&mut self, input: SessionInput) {
        const GONE: &str = "That session is no longer stored.";
        match input {
            SessionInput::Report(report) => {
                report.owed.into_iter().for_each(|(_, place, post)| self.post(&place, post))
            }
            SessionInput::Reopen { .. } | SessionInput::Revive(_) => {
                let place = if let SessionInput::Reopen { by, .. } = input { by.place } else { self.id().birthplace() };
                let update = SessionUpdate::Ended(Outcome::new(Ending::Failed, GONE));
                self.tell_place(&place, PlaceInput::From { session: self.id().clone(), note: update });
            }
            SessionInput::Say { from: by, .. } | SessionInput::Directive { by, .. } => {
                self.post(&by.place, Post::failure(format!("{GONE} `/new` starts another.")));
            }
            _ => {}
        }
    }
}

impl Step<'_, Space> {
    pub(crate) fn forget(&mut self, session: &SessionId) {
        let mut kept = Space::clone(self);
        kept.briefs.retain(|brief| brief.session.family() != session.family());
        kept.words.retain(|(from, _)| from != session);
        let in_file = kept.latest.session == *session || kept.words.len() < self.words.len();
        if kept.latest.session == *session {
            kept.latest = Latest::default();
        }
        self.erase();
        self.emit(SpaceEvent::Kept(kept));
        if in_file {
            self.rewrite_file(None);
        }
    }

    pub(crate) fn forget_everything(&mut self) {
        // Spending stays, or erasing a space would reset its daily budget.
        let kept = Space { spending: self.spending.clone(), forgotten: Some(self.cx.now), ..Space::default() };
        self.erase();
        self.emit(SpaceEvent::Kept(kept));
    }
}

impl Step<'_, Access> {
    pub(crate) fn forget(&mut self, chat: &PlaceId) {
        let mut kept = Access::clone(self);
        kept.dead_letters.retain(|letter| letter.place.channel() != *chat);
        self.erase();
        kept.shortest_journal(self.cx.now).for_each(|event| self.emit(event));
    }
}
