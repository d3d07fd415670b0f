//! A terminal that has closed is driven by another process, which has nowhere to show its posts. Its work moves to its
//! person's linked chat. Without one, the work goes on, and the posts wait for the terminal.

use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::handoff::Binding;
use crate::types::person::Requester;
use crate::types::post::{Kind, Post};
use crate::types::settings::Presence;

impl Place {
    fn is_at_work(&self, binding: &Binding) -> bool {
        let children = self.roster.unfinished().map(|child| &child.session);
        let askers = self.requests.iter().filter_map(|request| request.session());
        children.chain(askers).any(|member| member.family() == binding.session.family())
    }
}

impl Step<'_, Place> {
    pub(crate) fn is_closed_now(&self) -> bool {
        self.cx.settings.presence(&self.here.adapter) == Presence::Closed
    }

    /// Its person here, and in the chat where they can still be reached.
    fn refuge(&self) -> Option<(Requester, Requester)> {
        let owner = self.cx.access.link_in(&self.space_id())?.account_in(&self.here)?;
        let there = self.cx.steady_account(&owner)?.clone();
        Some((owner, there))
    }

    pub(crate) fn follow_presence(&mut self) {
        if self.is_closed_now() {
            self.send_work_after_person();
        } else if !self.unseen.is_empty() {
            self.unseen.clone().into_iter().for_each(|post| self.send(post));
            self.emit(PlaceEvent::Seen);
        }
    }

    fn send_work_after_person(&mut self) {
        let Some((owner, there)) = self.refuge() else { return };
        let at_work = self.current.iter().chain(&self.earlier).filter(|binding| self.is_at_work(binding));
        for binding in Vec::from_iter(at_work.cloned()) {
            self.say_moved(&binding, &there.place);
            self.hand_over(binding, false, &there.place, Some((owner.clone(), there.clone())), Vec::new());
        }
    }

    pub(crate) fn pass_on_unseen(&mut self, post: Post) {
        match (self.refuge(), &post.kind) {
            (_, Kind::Card(_)) => {}
            (None, _) => self.emit(PlaceEvent::Unseen(post)),
            // A request is asked again where its session has gone.
            (Some(_), Kind::Notice) if !post.buttons.is_empty() => {}
            // Buttons and replies would reach the wrong session there.
            (Some((_, there)), _) => {
                let post = Post { buttons: Vec::new(), author: None, replaces: None, private_to: None, ..post };
                self.post(&there.place, post);
            }
        }
    }
}
