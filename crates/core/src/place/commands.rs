//! Sends each command to the actor that owns what it is about.

use super::intake::Enclosed;
use super::state::{Event, Place};
use crate::access::{self, Code};
use crate::actor::Step;
use crate::command::{self, Applies, Command};
use crate::effect::{Answer, ReplyTo};
use crate::rights::Requester;
use crate::session::{self, Directive};
use crate::settings::Backend;
use crate::space;

impl Step<'_, Place> {
    pub(super) fn obey(&mut self, command: Command, by: Requester, enclosed: Enclosed) {
        let asker = ReplyTo::Person(by.place.clone());
        let answer = match command {
            Command::Delegate { route, goal } => {
                self.session_about(&goal);
                return self
                    .direct(by, Directive::Delegate { goal, route, quote: enclosed.quote, with_recent_turns: true });
            }
            Command::Delegation(None) => return self.direct(by, Directive::ShowRoutes),
            Command::Delegation(Some((backend, applies))) => return self.set_backend(backend, applies, by),
            Command::Handoff(form) => return self.direct(by, Directive::Handoff(form)),
            Command::Model(name) => return self.direct(by, Directive::Model(name)),
            Command::Status => return self.direct(by, Directive::Status),
            Command::Orders { remove } => return self.direct(by, Directive::Orders { remove }),
            Command::Stop => {
                self.hush_batches(&by);
                return self.direct(by, Directive::Stop);
            }
            Command::HandoffBack => {
                let side = self.guest.clone().unwrap_or_else(|| self.session_about(""));
                self.emit(Event::Guest(None));
                return self.tell_session(&side, session::Input::Directive { by, directive: Directive::HandBack });
            }
            Command::Agents(action) => return self.manage(action, &[by], &asker),
            Command::Schedule(action) => return self.schedule(action, vec![by], &asker),
            Command::Notes(action) => return self.tell_space(&self.space_id(), space::Input::Note { action, asker }),
            Command::Pair(code) if self.cx.is_admin(&by) => {
                return self.tell_access(access::Input::Pair { code: Code::of(&code), asker });
            }
            Command::Pair(_) => Err("Only an admin can let someone in.".into()),
            Command::Help(name) => command::help(name.as_deref()),
            Command::New => Ok(self.new_session()),
            Command::Resume(code) => self.resume(code.as_deref(), enclosed.attachments, by),
            Command::Move { platform } => self.offer_move(&platform, by),
            Command::Decide { approve, number } => self.decide(approve, number, &by),
            Command::Forget { space } => self.ask_to_forget(space, by),
        };
        self.answer_if_any(&asker, answer);
    }

    /// An empty answer means that another is on its way.
    pub(super) fn answer_if_any(&mut self, asker: &ReplyTo, answer: Answer) {
        if answer != Ok(String::new()) {
            self.answer(asker, answer);
        }
    }

    pub(super) fn direct(&mut self, by: Requester, directive: Directive) {
        let session = self.session_about("");
        self.tell_session(&session, session::Input::Directive { by, directive });
    }

    pub(super) fn need_admin_in_group(&self, by: &Requester, to_do: &str) -> Result<(), String> {
        if self.group && !self.cx.is_admin(by) {
            Err(format!("In a group, only an admin can {to_do}."))
        } else {
            Ok(())
        }
    }

    fn set_backend(&mut self, backend: Backend, applies: Applies, by: Requester) {
        let name = backend.name();
        let routeless = backend != Backend::Default && backend.routes(self.cx.settings).is_empty();
        let warning = if routeless { " It has no routes yet: `baton delegation config` adds some." } else { "" };
        let confirmation = match applies {
            Applies::Now => format!("Delegating by `{name}` from the next turn, and in new sessions.{warning}"),
            Applies::FromNextSession => {
                format!("Saved `{name}` for the next `/new`. `/delegation {name} --now` applies it here too.{warning}")
            }
        };
        // The session is opened first in either case, so that "the next session" is never this one.
        self.session_about("");
        if applies == Applies::Now {
            self.direct(by.clone(), Directive::SetBackend(backend));
        }
        self.tell_space(
            &self.space_id(),
            space::Input::SetBackend { backend, asker: ReplyTo::Person(by.place), confirmation },
        );
    }
}
