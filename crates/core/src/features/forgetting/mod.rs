//! `/forget`, and the expiry of what nobody uses.
//!
//! A session erases itself, and has each place and space that it has lived in drop what they hold of it. Once they
//! have answered, [`Session::is_erased`] holds. [`Job::Erase`] waits for that, and then removes the files.

mod expiry;
mod place;
mod session;
mod shared;

use crate::base::ids::{ActorId, PlaceId, SessionId};
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::access::Access;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::approval::Matter;
use crate::types::job::{Job, Reach};
use crate::types::post::Post;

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
            (
                Matter::ForgetSession(session),
                "Erase this session, with its children, briefs and attachments? Files in the workspace stay.",
            )
        };
        let question = format!("🗑 {question} Running children end without a result. It cannot be undone.");
        place.ask(matter, by.clone(), &question, &by.place);
        Ok(Response::Deferred)
    }
}

impl Reach {
    pub fn holds(&self, place: &PlaceId, access: &Access) -> bool {
        matches!(self, Reach::Space(space) if access.origin(place).space() == *space)
    }

    /// The chats' sessions that began in reach. Whether they are still in it depends on where they live now.
    pub fn natives(&self, actors: &[ActorId], access: &Access) -> Vec<SessionId> {
        let sessions = actors.iter().filter_map(ActorId::session);
        sessions.filter(|session| !session.is_child() && self.holds(&session.birthplace(), access)).collect()
    }
}

impl Step<'_, Place> {
    pub(crate) fn forget_session(&mut self, session: SessionId, confirm_in: PlaceId) {
        self.drop_family(&session);
        self.effect(Job::Erase { reach: Reach::Session(session), at: self.cx.now, confirm_in: Some(confirm_in) });
    }

    pub(crate) fn forget_space(&mut self, confirm_in: PlaceId) {
        self.forget_everything(self.cx.now);
        self.effect(Job::Erase { reach: Reach::Space(self.space_id()), at: self.cx.now, confirm_in: Some(confirm_in) });
    }

    pub(crate) fn erased(&mut self, result: Result<(), String>, confirm_in: Option<PlaceId>) {
        let post = result.map_or_else(
            |why| Post::failure(format!("Not all of it is erased yet: {}.", text::inline(&why, 200))),
            |()| Post::notice("🗑 Erased. Messages on the platform itself stay as they are."),
        );
        confirm_in.into_iter().for_each(|place| self.post(&place, post.clone()));
    }
}
