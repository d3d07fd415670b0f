//! Judges a run that has come to rest, by what people said, what the platforms show and what the store holds.
//!
//! What can only be seen as it happens is checked there: secrets, strangers, tools that a child must not have, work that
//! comes early or late, and replies or tools asked for twice.

mod chats;
mod children;
pub mod erasure;
mod schedules;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use baton_bot_core::delegation::Assignment;
use baton_bot_core::ids::{ActorId, PlaceId, SessionId};
use baton_bot_core::ports::adapter::{Body, Incoming, REPEAT_MARK};
use baton_bot_core::ports::store::Store;
use baton_bot_core::record;
use baton_bot_core::session::{Event, Role};
use baton_bot_store::ManagedStore;

use super::world::{Erasure, World, tags};
use crate::platform::{Posted, State};
use crate::snapshots;

/// All that a session ever committed, each event with its position among those of all actors.
type Journal = [(usize, Event)];
type Sessions = BTreeMap<SessionId, Vec<(usize, Event)>>;

struct Evidence<'a> {
    world: &'a World,
    said: &'a [Incoming],
    /// One copy of each message, without drafts and cards.
    posts: Vec<Posted>,
    events: &'a [(ActorId, String)],
    sessions: Sessions,
    erasure: Option<Erasure>,
    erased: BTreeSet<SessionId>,
}

pub async fn check(world: &World, said: &[Incoming]) {
    erasure::leaves_no_words(world, "at rest").await;
    let events = std::mem::take(&mut world.facts().events);
    the_store_is_at_rest_and_has_only_grown(world, &events).await;
    let unfaithful = snapshots::unfaithful(&world.stage.store).await;
    world.require(unfaithful.is_empty(), || format!("a snapshot differs from a replay: {unfaithful:?}"));
    let misrecorded = snapshots::misrecorded(&world.stage.store).await;
    world.require(misrecorded.is_empty(), || format!("a record differs from its journal: {misrecorded:?}"));
    let erasure = world.facts().erasure.clone();
    let erased = world.facts().erased_at.keys().filter_map(ActorId::session).collect();
    let posts = no_repeat_is_unmarked(world);
    let evidence = Evidence { world, said, posts, events: &events, sessions: sessions_of(&events), erasure, erased };
    evidence.messages_are_heard_once_and_in_order();
    evidence.turns_end_and_their_replies_are_posted();
    evidence.commands_are_answered();
    evidence.a_channel_knows_that_its_threads_children_have_ended();
    evidence.work_that_was_asked_for_starts_once();
    evidence.children_end_in_one_message();
    evidence.nothing_fails_over_an_outage_or_a_deploy();
    evidence.reminders_are_posted_once();
    evidence.runs_of_a_schedule_follow_each_other();
    evidence.an_erasure_is_answered_and_keeps_to_its_reach();
    world.facts().events = events;
}

fn sessions_of(events: &[(ActorId, String)]) -> Sessions {
    let mut sessions = Sessions::new();
    for (position, (actor, event)) in events.iter().enumerate() {
        if let Some(session) = actor.session() {
            sessions.entry(session).or_default().push((position, record::decode(event).expect("a readable event")));
        }
    }
    sessions
}

/// Only `/forget` begins a journal anew.
async fn the_store_is_at_rest_and_has_only_grown(world: &World, events: &[(ActorId, String)]) {
    let store = &world.stage.store;
    let was_asked = world.facts().erasure.is_some();
    for actor in store.actors("").await.expect("a store in memory") {
        let stored = store.dump(&actor).await.expect("a store in memory");
        let begins = world.facts().erased_at.get(&actor).copied().filter(|_| was_asked).unwrap_or_default();
        let committed = events[begins..].iter().filter(|(author, _)| *author == actor).map(|(_, event)| event);
        world.require(stored.journal.iter().eq(committed), || format!("the journal of {actor} was rewritten"));
        world.require(stored.lane.as_str() != "aside", || format!("{actor} was set aside"));
        world.require(stored.inbox.is_empty() && stored.effects.is_empty(), || format!("{actor} is left with work"));
    }
}

fn no_repeat_is_unmarked(world: &World) -> Vec<Posted> {
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    let ever_shown = |state: &State| {
        let mut posts = [state.posts.as_slice(), &state.replaced].concat();
        // An edit that is made again leaves no second message.
        let mut seen = BTreeSet::new();
        posts.retain(|post| seen.insert((post.id.clone(), post.key.clone())));
        posts
    };
    for post in world.stage.platforms.iter().flat_map(|platform| ever_shown(&platform.state())) {
        copies.entry(post.key.clone()).or_default().extend((!post.provisional).then_some(post));
    }
    let one_copy = |copies: Vec<Posted>| {
        let (unmarked, mut post) =
            (copies.iter().filter(|post| !post.text.starts_with(REPEAT_MARK)).count(), copies.first()?.clone());
        world.require(unmarked <= 1, || format!("a repeat is unmarked: {}", post.text));
        post.text = post.text.trim_start_matches(REPEAT_MARK).trim_start().into();
        Some(post)
    };
    copies.into_values().filter_map(one_copy).collect()
}

fn has(text: &str, tag: &str) -> bool {
    tags(&tag[..3], text).any(|found| found == tag)
}

fn assignment(journal: &Journal) -> Option<&Assignment> {
    match journal.first()? {
        (_, Event::Opened(opening)) if let Role::Child(assignment) = &opening.role => Some(assignment),
        _ => None,
    }
}

/// Each place that a session has lived in, with the position of its arrival.
fn homes(journal: &Journal) -> impl Iterator<Item = (usize, &PlaceId)> {
    journal.iter().filter_map(|(position, event)| match event {
        Event::Opened(opening) => Some((*position, &opening.home)),
        Event::Rehomed(rehoming) => Some((*position, &rehoming.home)),
        _ => None,
    })
}

impl Evidence<'_> {
    fn children(&self) -> impl Iterator<Item = (&SessionId, &Assignment)> {
        self.sessions.iter().filter_map(|(id, journal)| Some((id, assignment(journal)?)))
    }

    fn chats(&self) -> impl Iterator<Item = (&SessionId, &Journal)> {
        self.sessions.iter().filter(|(id, _)| !id.is_child()).map(|(id, journal)| (id, journal.as_slice()))
    }

    fn chat_above(&self, session: &SessionId) -> Option<&Journal> {
        self.chats().find(|(chat, _)| chat.family() == session.family()).map(|(_, journal)| journal)
    }

    /// Each with its position in `said`.
    fn commands(&self) -> impl Iterator<Item = (usize, &str)> {
        self.said.iter().enumerate().filter_map(|(index, event)| match &event.body {
            Body::Command { line, .. } => Some((index, line.as_str())),
            _ => None,
        })
    }

    /// From those that an erasure cannot have overtaken, to all.
    fn count_commands(&self, is_meant: impl Fn(&str) -> bool) -> RangeInclusive<usize> {
        let meant = Vec::from_iter(self.commands().filter(|(_, line)| is_meant(line)));
        meant.iter().filter(|(index, _)| !self.may_be_erased(*index)).count()..=meant.len()
    }

    fn posts_with(&self, words: &[&str]) -> usize {
        self.posts.iter().filter(|post| words.iter().any(|words| post.text.contains(words))).count()
    }
}
