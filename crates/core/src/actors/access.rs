//! The one actor that spans all chats: who has been let in, the codes that are out, and what could not be delivered.

use crate::base::ids::EffectId;
use crate::base::time::Time;
use crate::state::access::AccessEvent;
use crate::step::actor::{Actor, Step};
use crate::types::effect::Reply;
use crate::types::inputs::access::AccessInput;
use crate::types::settings::Settings;

pub use crate::state::access::{Access, AccessEvent as Event, Member};
pub use crate::types::code::Code;
pub use crate::types::inputs::access::{AccessInput as Input, DeadLetter, Resend};
pub use crate::types::people::PeopleChange;
pub use crate::types::sign_in::{SignIn, SignInKind};

impl Actor for Access {
    type Input = AccessInput;

    fn receive(step: &mut Step<'_, Self>, input: AccessInput) {
        match input {
            AccessInput::Knock { who, typed } => step.knock(who, &typed),
            AccessInput::Pair { code, asker } => step.pair(&code, &asker),
            AccessInput::Admit(who) => step.let_in(who, false),
            AccessInput::Revoke(user) => step.shut_out(user),
            AccessInput::People(change) => step.emit(AccessEvent::People(change)),
            AccessInput::Spent(user, spent) => step.add_to_tally(user, spent),
            AccessInput::OfferOwnership(code) => step.offer_ownership(code),
            AccessInput::WithdrawOwnership => step.emit(AccessEvent::OwnershipEnds(step.cx.now)),
            AccessInput::Issue { ticket, offer } => step.issue(ticket, offer),
            AccessInput::Redeem { code, by, place } => step.redeem(&code, by, &place),
            AccessInput::OfferLink { who, code, offer } => step.offer_link(who, code, offer),
            AccessInput::Link { code, by } => step.link(&code, by),
            AccessInput::Unlink(who) => step.remove_link(&who),
            AccessInput::Visited(who) => step.emit(AccessEvent::Visited(who)),
            AccessInput::Renamed { old, new } => step.emit(AccessEvent::Renamed { old, new }),
            AccessInput::SetZone { user, zone, confirm_in } => step.set_zone(user, zone, confirm_in),
            AccessInput::UsesZone(used) => step.emit(AccessEvent::ZoneUsed(used, step.cx.now)),
            AccessInput::Undeliverable(letter) => step.emit(AccessEvent::Undeliverable(letter)),
            AccessInput::DropDeadLetter(id) => step.emit(AccessEvent::DeadLetterDropped(id)),
            AccessInput::OfferSignIn { link, offer } => step.offer_sign_in(link, offer),
            AccessInput::SignIn { link, key } => step.sign_in(link, key),
            AccessInput::SignOut(key) => step.emit(AccessEvent::SignInEnded(key)),
            AccessInput::Forget(chat) => step.forget(&chat),
        }
    }

    fn reply(_: &mut Step<'_, Self>, _: EffectId, _: Reply) {}

    fn advance(step: &mut Step<'_, Self>) {
        step.tell_of_zone_changes();
    }

    fn wake_at(&self, _: Time, settings: &Settings) -> Option<Time> {
        self.next_zone_change(settings)
    }
}
