//! `/forget` leaves none of its words in the store or on the disk by the time that it says so, and erases nothing else.

use std::collections::BTreeSet;

use baton_bot_core::ids::{ActorId, PlaceId, SessionId};
use baton_bot_core::job::Reach;
use baton_bot_core::ports::store::Store;
use baton_bot_core::{place, record};
use baton_bot_store::ManagedStore;

use super::{Evidence, Sessions, homes, sessions_of};
use crate::lock;
use crate::simulation::world::{Erasure, World, tags};

/// The kinds of tag that people and models write.
const WORDS: [&str; 6] = ["line", "job", "out", "tip", "cue", "lap"];

/// Checks the journals, the snapshots and the disk. Posts that are on their way out may still hold the words.
pub async fn leaves_no_words(world: &World, when: &str) {
    let Some(erasure) = world.facts().erasure.clone() else { return };
    let events = world.facts().events.clone();
    let doomed = doomed_tags(&erasure, &events);
    let mut holders = Vec::new();
    // Short of a confirmation, files wait for the disk's next round.
    if erasure.confirmed_after.is_some() {
        holders.extend(lock(&world.stage.disk.files).clone());
        // A brief that was saved as a file is the workspace's, which outlives a session.
        holders.retain(|(path, _)| matches!(erasure.reach, Reach::Space(_)) || !path.ends_with("/work/HANDOFF.md"));
    }
    let store = &world.stage.store;
    for actor in store.actors("").await.expect("a store in memory") {
        let stored = store.dump(&actor).await.expect("a store in memory");
        let snapshot = stored.snapshot.map(|snapshot| snapshot.state).unwrap_or_default();
        holders.push((actor.to_string(), stored.journal.concat() + &snapshot));
    }
    for (holder, text) in &holders {
        let left = words_in(text).find(|tag| doomed.contains(tag));
        world.require(left.is_none(), || format!("{} is still in {holder} {when}", left.unwrap_or_default()));
    }
}

fn words_in(text: &str) -> impl Iterator<Item = &str> {
    WORDS.into_iter().flat_map(move |kind| tags(kind, text))
}

/// What was written in reach, less what also lives in a session out of reach or in a schedule that stays.
fn doomed_tags<'a>(erasure: &Erasure, events: &'a [(ActorId, String)]) -> BTreeSet<&'a str> {
    let sessions = sessions_of(events);
    let families = doomed_families(erasure, events, &sessions);
    let mut doomed = BTreeSet::new();
    let mut spared = BTreeSet::new();
    for (position, (actor, event)) in events.iter().enumerate() {
        let is_doomed = match (actor.session(), actor.place()) {
            (Some(session), _) => families.contains(session.family()),
            (_, Some(place)) if erasure.holds(&place) && position < erasure.position => true,
            (_, Some(_)) if event.contains(r#"{"scheduled":"#) => false,
            _ => continue,
        };
        if is_doomed { &mut doomed } else { &mut spared }.extend(words_in(event));
    }
    &doomed - &spared
}

/// Of a space: those that lived in it when the erasure was asked for, and have not left since.
fn doomed_families(erasure: &Erasure, events: &[(ActorId, String)], sessions: &Sessions) -> BTreeSet<String> {
    if let Reach::Session(session) = &erasure.reach {
        return [session.family().to_owned()].into();
    }
    let has_left_since = |chat: &SessionId, since: usize| {
        let mut of_places = events[since..].iter().filter(|(actor, _)| actor.kind() == "place");
        of_places.any(|(_, event)| match record::decode(event) {
            Ok(place::Event::Left { session, .. }) => session == *chat,
            // It left in the commit that erased its place, which keeps only its new address.
            Ok(place::Event::Kept(_)) => event.contains(&format!(r#"["{chat}",{{"adapter""#)),
            _ => false,
        })
    };
    let chats = sessions.iter().filter(|(session, _)| !session.is_child());
    let stayed = chats.filter(|(chat, journal)| {
        let arrival = homes(journal).last();
        arrival.is_some_and(|(at, home)| at < erasure.position && erasure.holds(home) && !has_left_since(chat, at))
    });
    stayed.map(|(chat, _)| chat.family().to_owned()).collect()
}

impl Erasure {
    fn holds(&self, place: &PlaceId) -> bool {
        matches!(&self.reach, Reach::Space(space) if place.space() == *space)
    }
}

impl Evidence<'_> {
    pub(super) fn is_erased(&self, session: &SessionId) -> bool {
        self.erased.iter().any(|erased| erased.family() == session.family())
    }

    /// Whether the event at this position was said to something that was then erased, and so may have had no effect.
    pub(super) fn may_be_erased(&self, index: usize) -> bool {
        let Some(erasure) = &self.erasure else { return false };
        let place = &self.said[index].place;
        let was_its_home = |chat: &SessionId| {
            let mut homes = self.sessions.get(chat).into_iter().flat_map(|journal| homes(journal));
            chat.birthplace().channel() == place.channel()
                || homes.any(|(_, home)| home == place)
                || self.has_arrived(chat, |at| at == place)
        };
        erasure.confirmed_after.is_none_or(|said| index < said)
            && (erasure.holds(place) || self.erased.iter().any(was_its_home))
    }

    pub(super) fn an_erasure_is_answered_and_keeps_to_its_reach(&self) {
        let answers = self.posts_with(&["🗑 Erased.", "Not all of it is erased yet"]);
        let expected = usize::from(self.erasure.is_some());
        self.world.require(answers == expected, || format!("{expected} erasures got {answers} answers"));
        for session in &self.erased {
            let is_in_reach = self.erasure.as_ref().is_some_and(|erasure| {
                let mut homes = self.chat_above(session).into_iter().flat_map(homes);
                matches!(&erasure.reach, Reach::Session(named) if named.family() == session.family())
                    || erasure.holds(&session.birthplace())
                    || homes.any(|(_, home)| erasure.holds(home))
                    || self.has_arrived(session, |place| erasure.holds(place))
            });
            self.world.require(is_in_reach, || format!("{session} was erased, and was not in reach"));
        }
    }

    /// A place knows of an arrival before the session does.
    fn has_arrived(&self, session: &SessionId, is_meant: impl Fn(&PlaceId) -> bool) -> bool {
        let mut of_places = self.events.iter().filter(|(actor, _)| actor.place().is_some_and(|place| is_meant(&place)));
        of_places.any(|(_, event)| event.contains(session.family()))
    }
}
