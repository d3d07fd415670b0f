//! `/dashboard`, and the exchange of a link for a browser's key. The access list does it, so a link works once on any
//! number of replicas.

use crate::base::scanner::Scanner;
use crate::base::time;
use crate::state::access::{Access, AccessEvent};
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::code::{Code, TICKET_LIFETIME};
use crate::types::inputs::access::AccessInput;
use crate::types::post::Post;
use crate::types::sign_in::{SignIn, SignInKind};
use crate::types::task_request::Caller;

pub(crate) struct Dashboard;

impl Command for Dashboard {
    const NAME: &str = "dashboard";
    const SUMMARY: &str = "Get a link to your tasks in a browser";

    fn parse(_: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Dashboard)
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        let Some(address) = place.cx.settings.dashboard.clone() else {
            return Err("The dashboard is off. Whoever runs me can turn it on with `[api]` in the config. \
                        `/agents mine` lists your tasks here."
                .into());
        };
        if place.group || by.person.anonymous {
            return Err("Send me `/dashboard` in a direct chat, as its link signs in whoever opens it.".into());
        }
        let code = place.random(26);
        let offer = Post::notice(format!(
            "Open <{address}#link={code}>\n\nIt signs one browser in as you, and works once, within {}.",
            time::spoken(TICKET_LIFETIME)
        ));
        let expires = place.cx.now + TICKET_LIFETIME;
        let link = SignIn { code: Code::of(&code), kind: SignInKind::Link, caller: Caller::Person(by), expires };
        place.tell_access(AccessInput::OfferSignIn { link, offer: Some(offer) });
        Ok(Response::Deferred)
    }
}

impl Step<'_, Access> {
    pub(crate) fn offer_sign_in(&mut self, link: SignIn, offer: Option<Post>) {
        if let (Some(who), Some(offer)) = (link.caller.person(), offer) {
            self.post(&who.place, offer);
        }
        self.emit(AccessEvent::SignInKept(link, self.cx.now));
    }

    pub(crate) fn sign_in(&mut self, link: Code, key: Code) {
        let now = self.cx.now;
        let Some(caller) = self.signed_in(&link, SignInKind::Link, now).cloned() else { return };
        self.emit(AccessEvent::SignInEnded(link));
        let key = SignIn { code: key, kind: SignInKind::Key, caller, expires: now + SignIn::KEY_LIFETIME };
        self.emit(AccessEvent::SignInKept(key, now));
    }
}
