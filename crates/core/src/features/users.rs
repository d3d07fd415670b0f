//! `/users`: an admin shuts someone out, whatever let them in.

use crate::base::ids::UserId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::access::{Access, AccessEvent};
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::inputs::access::AccessInput;
use crate::types::people::{Mention, PeopleChange};
use crate::types::person::{Person, Requester};
use crate::types::reply_to::Answer;

pub(crate) enum Users {
    List,
    Revoke(String),
    Restore(String),
}

impl Command for Users {
    const NAME: &str = "users";
    const SUMMARY: &str = "See who is shut out, or shut someone out (admins)";
    const FORMS: &[(&str, &str)] =
        &[("revoke PERSON", "even if a chat or a role lets them in"), ("restore PERSON", "undo that")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(if words.keyword("revoke") {
            Users::Revoke(words.required("Whom?")?)
        } else if words.keyword("restore") {
            Users::Restore(words.required("Whom?")?)
        } else {
            Users::List
        })
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, mentions, .. }: Invocation) -> Result<Response, String> {
        if !place.cx.is_admin(&by) {
            return Err("Only an admin can say who is let in.".into());
        }
        let answer = match self {
            Users::List => Ok(place.list_shut_out()),
            Users::Revoke(words) => place.revoke(&words, &mentions, &by),
            Users::Restore(words) => place.restore(&words, &mentions),
        };
        answer.map(Response::Text)
    }
}

impl Step<'_, Place> {
    fn list_shut_out(&self) -> String {
        let people = &self.cx.access.people;
        let line = |user| format!("\n- `{user}` {}", text::inline(people.name_of(user).unwrap_or_default(), 60));
        match String::from_iter(people.shut_out.iter().map(line)) {
            list if list.is_empty() => "Nobody is shut out. `/users revoke PERSON` does that.".into(),
            list => format!("**Shut out**{list}"),
        }
    }

    fn revoke(&mut self, words: &str, mentions: &[Mention], by: &Requester) -> Answer {
        let (Person { id, name, .. }, _) = self.cx.find_person(words, mentions, &self.here)?;
        let name = text::inline(&name, 60);
        if id == *by.user() {
            return Err("You cannot shut yourself out.".into());
        }
        if self.cx.settings.platforms.get(&id.realm).is_some_and(|platform| platform.lists(&id.id)) {
            return Err(format!("{name} is listed in the config. Remove them there first."));
        }
        self.tell_access(AccessInput::Revoke(id));
        Ok(format!("{name} is shut out. Their unfinished tasks in groups are offered to the admins."))
    }

    fn restore(&mut self, words: &str, mentions: &[Mention]) -> Answer {
        let shut_out = &self.cx.access.people.shut_out;
        let user = match shut_out.iter().find(|user| user.to_string() == words) {
            Some(user) => user.clone(),
            None => self.cx.find_person(words, mentions, &self.here)?.0.id,
        };
        if !shut_out.contains(&user) {
            return Err("They are not shut out. `/users` lists who is.".into());
        }
        self.tell_access(AccessInput::People(PeopleChange::Restored(user)));
        Ok("Their chats and roles let them in again. Someone who was paired needs a new code.".into())
    }
}

impl Step<'_, Access> {
    pub(crate) fn shut_out(&mut self, user: UserId) {
        self.emit(AccessEvent::Revoked(user.clone()));
        self.emit(AccessEvent::People(PeopleChange::ShutOut(user)));
    }
}
