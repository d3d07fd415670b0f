//! `/forget`, and the expiry of a place that nobody uses.

use super::requests::Matter;
use super::roster::Roster;
use super::state::{Event, Place};
use crate::actor::Step;
use crate::effect::Answer;
use crate::ids::{PlaceId, SessionId};
use crate::job::{Job, Reach};
use crate::post::Post;
use crate::rights::Requester;
use crate::settings::Settings;
use crate::time::Time;
use crate::{access, space, text};

impl Place {
    pub(super) fn expires(&self, settings: &Settings) -> Option<Time> {
        let idle = self.schedules.is_empty() && self.requests.is_empty() && self.roster.unfinished().next().is_none();
        Some(self.touched? + settings.limits.session_lifetime.filter(|_| idle)?)
    }
}

impl Step<'_, Place> {
    pub(super) fn ask_to_forget(&mut self, space: bool, by: Requester) -> Answer {
        self.need_admin_in_group(&by, "erase anything")?;
        let (matter, question) = match space {
            true => (
                Matter::ForgetSpace,
                "Erase every session, note, order, schedule and file of this chat and its threads?",
            ),
            false => {
                let session = self.session().cloned().ok_or("There is no session here to erase.")?;
                (Matter::ForgetSession(session), "Erase this session, with its children and briefs?")
            }
        };
        self.ask(
            matter,
            by.clone(),
            &format!("🗑 {question} Running children end without a result. It cannot be undone."),
            &by.place,
        );
        Ok(String::new())
    }

    pub(super) fn forget_session(&mut self, session: SessionId, confirm_in: PlaceId) {
        let mut kept = Place::clone(self);
        kept.remove_family(&session);
        self.erase();
        self.emit(Event::Kept(kept));
        self.tell_space(&self.space_id(), space::Input::Forget(session.clone()));
        self.tell_access(access::Input::Forget(self.here.channel()));
        self.effect(Job::Erase { reach: Reach::Session(session), confirm_in: Some(confirm_in) });
    }

    pub(super) fn forget_space(&mut self, confirm_in: PlaceId) {
        self.tell_access(access::Input::Forget(self.here.channel()));
        self.effect(Job::Erase { reach: Reach::Space(self.space_id()), confirm_in: Some(confirm_in) });
    }

    pub(super) fn forget_everything(&mut self) {
        // The space's own search finds only the sessions that began in it.
        let moved_in =
            self.current.iter().chain(&self.earlier).filter(|binding| binding.session.birthplace() != self.here);
        for session in moved_in.map(|binding| binding.session.clone()).collect::<Vec<_>>() {
            self.effect(Job::Erase { reach: Reach::Session(session), confirm_in: None });
        }
        self.start_afresh();
    }

    /// Numbers are never used again, or an old button would press something new.
    pub(super) fn start_afresh(&mut self) {
        let kept = Place {
            here: self.here.clone(),
            group: self.group,
            ours: self.ours,
            roster: Roster { last_number: self.roster.last_number, ..Roster::default() },
            last_request: self.last_request,
            successor: self.successor.clone(),
            ..Place::default()
        };
        self.erase();
        self.emit(Event::Kept(kept));
    }

    pub(super) fn erased(&mut self, result: Result<(), String>, confirm_in: Option<PlaceId>) {
        let post = result.map_or_else(
            |why| Post::failure(format!("Some files could not be erased: {}", text::inline(&why, 200))),
            |()| Post::notice("🗑 Erased. Messages on the platform itself stay as they are."),
        );
        confirm_in.into_iter().for_each(|place| self.post(&place, post.clone()));
    }
}
