//! What people say is heard once and in order, and is answered in the chat or thread where they said it.

use std::collections::{BTreeMap, BTreeSet};

use baton_bot_core::ids::{PlaceId, ThreadId};
use baton_bot_core::ports::adapter::Body;
use baton_bot_core::session::Event;

use super::{Evidence, Journal, has, homes};
use crate::simulation::world::tags;

const MOVE_OFFER: &str = "The conversation moves";
/// How a command begins, and the words of which each answer to it has one.
const ANSWERS: [(&[&str], &[&str]); 8] = [
    (&["new"], &["🆕 New session."]),
    (&["status"], &["% full"]),
    (&["stop"], &["Stopped this turn", "No turn is in progress", "can stop this turn"]),
    (
        &["handoff main", "handoff sceptic", "handoff dev", "handoff reader"],
        &["Handing over to", "can hand over during", "There is no model, personality or profile"],
    ),
    (
        &["handoff to=", "resume"],
        &[
            MOVE_OFFER,
            "only an admin can move",
            "goes on here",
            "has already moved",
            "is already here",
            "That code is unknown",
            "To start from a file",
            "Back in session",
            "already in that session",
            "session is unknown here",
        ],
    ),
    (&["approve", "deny"], &["Approved ", "Denied ", "That request has been answered"]),
    (&["forget"], &["It cannot be undone", "no session here to erase"]),
    (&["schedule remove"], &["Removed schedule", "There is no schedule"]),
];

impl Evidence<'_> {
    pub(super) fn messages_are_heard_once_and_in_order(&self) {
        let heard: Vec<_> = self.chats().map(|(_, journal)| (journal, read_by(journal, "line"))).collect();
        let mut latest = BTreeMap::new();
        for (index, event) in self.said.iter().enumerate() {
            let Body::Message(said) = &event.body else { continue };
            let Some(tag) = tags("line", &said.text).next() else { continue };
            let times = heard.iter().flat_map(|(_, lines)| lines).filter(|line| **line == tag).count();
            let is_right = times == 1 || (times == 0 && self.may_be_erased(index));
            self.world.require(is_right, || format!("{tag} was heard {times} times"));
            let own_thread = PlaceId { thread: Some(ThreadId::new(said.id.as_str())), ..event.place.clone() };
            for (chat, (journal, lines)) in heard.iter().enumerate() {
                let Some(position) = lines.iter().position(|line| *line == tag) else { continue };
                let before = latest.insert((chat, &event.place), position);
                self.world.require(before < Some(position), || format!("{tag} overtook an earlier message"));
                let lived_there = homes(journal).any(|(_, home)| *home == event.place || *home == own_thread);
                self.world.require(lived_there, || format!("{tag} was heard by another place's session"));
            }
        }
        let mut steers: Vec<_> = self.children().flat_map(|(child, _)| read_by(&self.sessions[child], "tip")).collect();
        steers.sort_unstable();
        self.world.require(steers.windows(2).all(|pair| pair[0] != pair[1]), || "a steer was heard twice".into());
    }

    pub(super) fn turns_end_and_their_replies_are_posted(&self) {
        for (session, journal) in self.sessions.iter().filter(|(session, _)| !self.is_erased(session)) {
            let last = journal.iter().rfind(|(_, event)| matches!(event, Event::Thinking(_) | Event::TurnEnded));
            self.world
                .require(!matches!(last, Some((_, Event::Thinking(_)))), || format!("{session} is stuck in a turn"));
        }
        for (_, journal) in self.chats().filter(|(session, _)| !self.is_erased(session)) {
            for (_, event) in journal {
                let Event::Replied { message, .. } = event else { continue };
                tags("out", &message.text).for_each(|tag| self.reply_is_posted_once_at_home(tag, journal));
            }
        }
    }

    fn reply_is_posted_once_at_home(&self, tag: &str, journal: &Journal) {
        let copies = Vec::from_iter(self.posts.iter().filter(|post| has(&post.text, tag)));
        self.world.require(copies.len() == 1, || format!("{tag} was posted {} times", copies.len()));
        for post in copies {
            let is_at_home = homes(journal).any(|(_, home)| *home == post.place);
            self.world.require(is_at_home, || format!("{tag} went to {}, where it was not asked for", post.place));
        }
    }

    pub(super) fn commands_are_answered(&self) {
        let asked = |names: &[&str]| self.count_commands(|line| names.iter().any(|name| line.starts_with(name)));
        let answers = self.posts_with(&["Steer queued", "That did not land", "There is no child", "can do that"]);
        // A stop can be refused in the same words as a steer.
        let steers = *asked(&["agents steer"]).start()..=*asked(&["agents "]).end();
        self.world.require(steers.contains(&answers), || format!("steers got {answers} answers"));
        let offers = self.posts.iter().filter(|post| post.text.contains(MOVE_OFFER));
        let replaced = offers.clone().count() - offers.map(|post| &post.place).collect::<BTreeSet<_>>().len();
        let unknown = self.posts_with(&["That code is unknown"]);
        self.world.require(unknown <= replaced, || "a code for a move did not work".into());
        for (names, words) in ANSWERS {
            let asked = asked(names);
            let answers = self.posts_with(words);
            self.world.require(asked.contains(&answers), || format!("{asked:?} of {names:?} got {answers} answers"));
        }
    }

    /// By what `/agents` says there once all is over.
    pub(super) fn a_channel_knows_that_its_threads_children_have_ended(&self) {
        for post in self.posts.iter().filter(|post| post.text.contains("In a thread:")) {
            let shows_work = post.text.contains(['⏳', '🕓', '⏸']);
            self.world.require(!shows_work, || format!("{} lists an ended child as running", post.place));
        }
    }
}

/// The tags in what has entered a session's context from outside, in order.
fn read_by<'a>(journal: &'a Journal, kind: &'a str) -> Vec<&'a str> {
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
