//! What nobody uses is erased. That is first noted and only later done, so that a jump of the clock erases nothing at once.

use std::time::Duration;

use crate::base::time::Time;
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Tombstone};
use crate::step::actor::Step;
use crate::types::inputs::session::{Opening, Role};
use crate::types::settings::Settings;

/// Long enough for someone to notice a wrong clock after a weekend.
const NOTICE: Duration = Duration::from_secs(3 * 86_400);

/// The next step towards expiry.
pub(crate) struct Expiry {
    pub at: Time,
    /// Otherwise it only notes the time.
    erases: bool,
}

impl Expiry {
    fn of(touched: Time, noted: Option<Time>, now: Time, settings: &Settings) -> Option<Expiry> {
        let lifetime = settings.limits.session_lifetime?;
        let notice = NOTICE.min(lifetime / 4);
        let near = touched + (lifetime - notice);
        // A note lapses with use, and when the clock is set back.
        Some(match noted.filter(|noted| (near..=now).contains(noted)) {
            Some(noted) => Expiry { at: noted + notice, erases: true },
            None => Expiry { at: near, erases: false },
        })
    }
}

impl Place {
    pub(crate) fn expiry(&self, now: Time, settings: &Settings) -> Option<Expiry> {
        let idle = self.programs.is_empty()
            && self.schedules.is_empty()
            && self.requests.is_empty()
            && self.roster.unfinished().next().is_none();
        Expiry::of(self.touched.filter(|_| idle)?, self.expiring, now, settings)
    }
}

impl Step<'_, Place> {
    pub(crate) fn expire(&mut self) {
        match self.expiry(self.cx.now, self.cx.settings).filter(|expiry| expiry.at <= self.cx.now) {
            Some(Expiry { erases: true, .. }) => {
                let kept = self.emptied();
                self.erase();
                self.emit(PlaceEvent::Kept(kept));
            }
            Some(_) => self.emit(PlaceEvent::Expiring(self.cx.now)),
            None => {}
        }
    }
}

impl Session {
    pub(crate) fn expiry(&self, now: Time, settings: &Settings) -> Option<Expiry> {
        let idle = self.turn.is_none() && self.running.is_empty() && self.briefings.is_empty();
        let stores_something = !self.context.is_empty() || !self.waiting.is_empty();
        Expiry::of(self.touched, self.expiring, now, settings).filter(|_| idle && stores_something)
    }
}

impl Step<'_, Session> {
    pub(crate) fn expire(&mut self) {
        match self.expiry(self.cx.now, self.cx.settings).filter(|expiry| expiry.at <= self.cx.now) {
            Some(Expiry { erases: true, .. }) => self.empty(),
            Some(_) => self.emit(SessionEvent::Expiring(self.cx.now)),
            None => {}
        }
    }

    /// A chat may still be bound to this session, so it stays open.
    fn empty(&mut self) {
        let opening = self.child.is_none().then(|| Opening {
            home: self.home.clone(),
            group: self.group,
            space: self.space.clone(),
            agent: self.agent.clone(),
            backend: self.backend,
            role: Role::Chat,
            brief: None,
        });
        let former_homes = self.former_homes.clone();
        let tombstone = Tombstone { at: self.cx.now, stays_open: opening.is_some(), former_homes, unanswered: 0 };
        self.drop_work();
        self.erase();
        self.unlist();
        self.emit(SessionEvent::Erased(tombstone));
        opening.into_iter().for_each(|opening| self.emit(SessionEvent::Opened(opening)));
    }
}
