//! Judges a run that has come to rest, by what people said, what the platforms show and what the store holds.
//!
//! What can only be seen as it happens is checked there: secrets, strangers, and replies or tools asked for twice.

use std::collections::{BTreeMap, BTreeSet};

use baton_bot_core::delegation::Assignment;
use baton_bot_core::ids::{ActorId, PlaceId, SessionId};
use baton_bot_core::ports::adapter::{Body, Incoming, REPEAT_MARK};
use baton_bot_core::ports::store::Store;
use baton_bot_core::record;
use baton_bot_core::session::{Event, Phase, Role};
use baton_bot_store::ManagedStore;

use super::world::{World, tags};
use crate::platform::Posted;
use crate::snapshots;

/// How a command begins, and the words of which each answer to it has one.
const ANSWERS: [(&[&str], &[&str]); 7] = [
    (&["new"], &["🆕 New session."]),
    (&["status"], &["% full"]),
    (&["stop"], &["Stopped this turn", "No turn is in progress", "can stop this turn"]),
    (&["handoff to="], &["It works once", "only an admin can move"]),
    (&["handoff main", "handoff sceptic", "handoff dev"], &["Handing over to", "can hand over during"]),
    (&["resume"], &["goes on here", "has already moved", "is already here", "That code is unknown"]),
    (&["approve", "deny"], &["Approved ", "Denied ", "That request has been answered"]),
];
const ENDINGS: [char; 5] = ['✅', '❌', '⏹', '⚠', '⏭'];

struct Evidence<'a> {
    world: &'a World,
    said: &'a [Incoming],
    /// One copy of each message, without drafts and cards.
    posts: Vec<Posted>,
    /// Each event with its position among those of all actors.
    sessions: BTreeMap<SessionId, Vec<(usize, Event)>>,
}

pub async fn check(world: &World, said: &[Incoming]) {
    let events = world.facts().events.clone();
    the_store_is_at_rest_and_has_only_grown(world, &events).await;
    let unfaithful = snapshots::unfaithful(&world.stage.store).await;
    world.require(unfaithful.is_empty(), || format!("a snapshot differs from a replay: {unfaithful:?}"));
    let mut sessions = BTreeMap::<_, Vec<_>>::new();
    for (position, (actor, event)) in events.iter().enumerate() {
        if let Some(session) = actor.session() {
            sessions.entry(session).or_default().push((position, record::decode(event).expect("a readable event")));
        }
    }
    let evidence = Evidence { world, said, posts: no_repeat_is_unmarked(world), sessions };
    evidence.messages_are_heard_once_and_in_order();
    evidence.turns_end_and_their_replies_are_posted();
    evidence.work_that_was_asked_for_starts_once();
    evidence.commands_are_answered();
    evidence.children().for_each(|(child, assignment)| evidence.child_ends_in_one_message(child, assignment));
}

async fn the_store_is_at_rest_and_has_only_grown(world: &World, events: &[(ActorId, String)]) {
    let store = &world.stage.store;
    for actor in store.actors("").await.expect("a store in memory") {
        let stored = store.dump(&actor).await.expect("a store in memory");
        let committed = events.iter().filter(|(author, _)| *author == actor).map(|(_, event)| event);
        world.require(stored.journal.iter().eq(committed), || format!("the journal of {actor} was rewritten"));
        world.require(stored.lane.as_str() != "aside", || format!("{actor} was set aside"));
        world.require(stored.inbox.is_empty() && stored.effects.is_empty(), || format!("{actor} is left with work"));
    }
}

fn no_repeat_is_unmarked(world: &World) -> Vec<Posted> {
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    for post in world.stage.platforms.iter().flat_map(|platform| platform.state().posts.clone()) {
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

fn assignment(journal: &[(usize, Event)]) -> Option<&Assignment> {
    match journal.first()? {
        (_, Event::Opened(opening)) if let Role::Child(assignment) = &opening.role => Some(assignment),
        _ => None,
    }
}

impl Evidence<'_> {
    fn children(&self) -> impl Iterator<Item = (&SessionId, &Assignment)> {
        self.sessions.iter().filter_map(|(id, journal)| Some((id, assignment(journal)?)))
    }

    fn chats(&self) -> impl Iterator<Item = &Vec<(usize, Event)>> {
        self.sessions.values().filter(|journal| assignment(journal).is_none())
    }

    fn commands(&self) -> impl Iterator<Item = &str> {
        self.said.iter().filter_map(|event| match &event.body {
            Body::Command { line, .. } => Some(line.as_str()),
            _ => None,
        })
    }

    fn posts_with(&self, words: &[&str]) -> usize {
        self.posts.iter().filter(|post| words.iter().any(|words| post.text.contains(words))).count()
    }

    fn messages_are_heard_once_and_in_order(&self) {
        let heard: Vec<Vec<_>> = self.chats().map(|journal| read_by(journal, "line")).collect();
        let mut latest = BTreeMap::new();
        for event in self.said {
            let Body::Message(said) = &event.body else { continue };
            let Some(tag) = tags("line", &said.text).next() else { continue };
            let times = heard.iter().flatten().filter(|heard| **heard == tag).count();
            self.world.require(times == 1, || format!("{tag} was heard {times} times"));
            for (chat, heard) in heard.iter().enumerate() {
                let Some(position) = heard.iter().position(|heard| *heard == tag) else { continue };
                let before = latest.insert((chat, &event.place), position);
                self.world.require(before < Some(position), || format!("{tag} overtook an earlier message"));
            }
        }
        let mut steers: Vec<_> = self.children().flat_map(|(child, _)| read_by(&self.sessions[child], "tip")).collect();
        steers.sort_unstable();
        self.world.require(steers.windows(2).all(|pair| pair[0] != pair[1]), || "a steer was heard twice".into());
    }

    fn turns_end_and_their_replies_are_posted(&self) {
        for (session, journal) in &self.sessions {
            let last = journal.iter().rfind(|(_, event)| matches!(event, Event::Thinking(_) | Event::TurnEnded));
            self.world
                .require(!matches!(last, Some((_, Event::Thinking(_)))), || format!("{session} is stuck in a turn"));
        }
        for (_, event) in self.chats().flatten() {
            let Event::Replied { message, .. } = event else { continue };
            for tag in tags("out", &message.text) {
                let times = self.posts.iter().filter(|post| has(&post.text, tag)).count();
                self.world.require(times == 1, || format!("{tag} was posted {times} times"));
            }
        }
    }

    fn work_that_was_asked_for_starts_once(&self) {
        let started = |goal: &str| self.children().filter(|(_, assignment)| assignment.task.goal == goal).count();
        for goal in self.children().map(|(_, assignment)| &assignment.task.goal) {
            self.world.require(started(goal) == 1, || format!("{goal} was started {} times", started(goal)));
        }
        let missing: Vec<_> =
            self.commands().flat_map(|line| tags("job", line)).filter(|job| started(job) == 0).collect();
        let refused = self.posts_with(&["Nothing was started"]);
        self.world.require(missing.len() == refused, || format!("{missing:?} never started, with {refused} refusals"));
    }

    fn commands_are_answered(&self) {
        let steers = (&["agents steer"][..], self.commands().filter(|line| line.starts_with("agents")).count());
        let answers = self.posts_with(&["Steer queued", "That did not land", "There is no child", "can do that"]);
        let asked = |names: &[&str]| self.commands().filter(|line| names.iter().any(|n| line.starts_with(n))).count();
        // A stop can be refused in the same words as a steer.
        self.world.require((asked(steers.0)..=steers.1).contains(&answers), || format!("steers got {answers} answers"));
        let offers = self.posts.iter().filter(|post| post.text.contains("It works once"));
        let replaced = offers.clone().count() - offers.map(|post| &post.place).collect::<BTreeSet<_>>().len();
        let unknown = self.posts_with(&["That code is unknown"]);
        self.world.require(unknown <= replaced, || "a code for a move did not work".into());
        for (names, words) in ANSWERS {
            let (asked, answers) = (asked(names), self.posts_with(words));
            self.world.require(asked == answers, || format!("{asked} of {names:?} got {answers} answers"));
        }
    }

    fn child_ends_in_one_message(&self, child: &SessionId, assignment: &Assignment) {
        let (world, job, parent) = (self.world, &assignment.task.goal, &self.sessions[&assignment.parent]);
        let ended = self.sessions[child].iter().find(|(_, event)| matches!(event, Event::Phase(Phase::Ended)));
        let Some((ended, _)) = ended else { return world.require(false, || format!("{job} never ended")) };
        let is_report = |event: &Event| matches!(event, Event::ChildEnded { headline, .. } if has(headline, job));
        let reports = parent.iter().filter(|(_, event)| is_report(event)).count();
        world.require(reports == 1, || format!("{job} reported to its parent {reports} times"));

        let is_result = |post: &&Posted| {
            let header = post.text.lines().next().unwrap_or_default();
            header.contains(ENDINGS) && header.contains(" · ") && has(header, job)
        };
        match self.posts.iter().filter(is_result).collect::<Vec<_>>().as_slice() {
            [] => world.require(answers_for(parent, job), || format!("the result of {job} is lost")),
            [post] => world.require(self.homes_since(child, *ended).contains(&&post.place), || {
                format!("the result of {job} went to {}, where its parent no longer lives", post.place)
            }),
            several => world.require(false, || format!("the result of {job} was posted {} times", several.len())),
        }
    }

    /// Where the chat above a child lived at that position, and everywhere since.
    fn homes_since(&self, child: &SessionId, since: usize) -> Vec<&PlaceId> {
        let mut homes = Vec::new();
        for (position, event) in
            self.sessions.iter().filter(|(id, _)| id.short() == child.family()).flat_map(|(_, j)| j)
        {
            let home = match event {
                Event::Opened(opening) => &opening.home,
                Event::Rehomed(rehoming) => &rehoming.home,
                _ => continue,
            };
            homes.retain(|_| *position > since);
            homes.push(home);
        }
        homes
    }
}

/// The tags in what has entered a session's context from outside, in order.
fn read_by<'a>(journal: &'a [(usize, Event)], kind: &'a str) -> Vec<&'a str> {
    let (mut queued, mut read) = (Vec::new(), 0);
    for (_, event) in journal {
        match event {
            Event::Queued(waiting) => queued.push(waiting.text.as_str()),
            Event::Read(count) => read += count,
            _ => {}
        }
    }
    queued.into_iter().take(read).flat_map(|text| tags(kind, text)).collect()
}

/// The parent waited for this result, and then said something in the same turn.
fn answers_for(parent: &[(usize, Event)], job: &str) -> bool {
    let events = parent.iter().map(|(_, event)| event);
    events
        .skip_while(|event| !matches!(event, Event::Owed(_, post) if has(&post.text, job)))
        .take_while(|event| !matches!(event, Event::TurnEnded))
        .any(|event| matches!(event, Event::Replied { message, .. } if !message.text.is_empty()))
}
