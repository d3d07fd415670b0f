//! Turns what people send into messages for the model.

use std::time::Duration;

use crate::state::session::{Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::SILENCE;
use crate::types::incoming::Said;
use crate::types::material::{Material, Occasion};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;

/// How long the rest of an album, of a message that the client split, or of a forward may take.
const WAIT_FOR_MORE: Duration = Duration::from_millis(700);

impl Step<'_, Session> {
    pub(crate) fn hear(&mut self, from: Requester, said: Said, occasion: Occasion) {
        let most = self.cx.settings.limits.queued_messages;
        if self.waiting.iter().filter(|waiting| waiting.wakes == Wakes::Yes).count() >= most {
            let refusal =
                format!("{most} messages are already waiting, so I did not take this one. `/stop` ends the turn.");
            return self.post(&from.place, Post::failure(refusal));
        }
        let may_use = self.cx.may_use(&self.agent, std::slice::from_ref(&from));
        if let Err(why) = may_use.and(self.cx.within_day_budget(Some(&from))) {
            return self.post(&from.place, Post::failure(format!("I did not take that. {why}")));
        }
        if said.is_bare_forward() && self.has_just_begun_for(&from) {
            // The comment on a forward is sent first, and the two are one question.
            self.cancel_request();
        }
        self.trace(Provenance::of_person(said.typed()));
        self.spoken_during_approval(&from);

        let material = Material::of(&said, &from.place, occasion.lookback);
        let mut parts = self.frame_messages(&material, &from);
        let heading = self.cx.heading(&from, occasion.written.unwrap_or(self.cx.now));
        parts.push(format!("{heading} {}", said.typed()).trim_end().into());
        if occasion.unnamed {
            parts.push(format!("[That does not name you. If it is not meant for you, answer {SILENCE}.]"));
        }
        let is_listing_stale = self.is_listing_stale();
        let chat_name = from.chat_name.clone();
        let waiting = Waiting {
            text: parts.join("\n"),
            typed: self.typed_by(&from, said.typed()),
            people: vec![from],
            wakes: Wakes::Yes,
            unnamed: occasion.unnamed,
            link: said.link.clone(),
            not_before: if said.more_follows { self.cx.now + WAIT_FOR_MORE } else { Default::default() },
            ..Waiting::default()
        };
        self.queue_with(waiting, material);
        if is_listing_stale {
            self.list_in_space(chat_name);
        }
    }

    fn has_just_begun_for(&self, who: &Requester) -> bool {
        let is_theirs = self.people().iter().all(|asker| asker.user() == who.user());
        let is_new = self.is_before_first_reply() && self.cx.now.since(self.touched) < WAIT_FOR_MORE;
        is_theirs && is_new && !self.agent.is_outside(self.cx.settings)
    }
}
