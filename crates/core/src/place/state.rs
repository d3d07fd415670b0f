//! What a place knows, and how its journal folds into that.

use serde::{Deserialize, Serialize};

use super::requests::Request;
use super::roster::{self, Child, Roster};
use super::schedule::Schedule;
use crate::ids::{MessageId, PlaceId, SessionId, UserId};
use crate::time::Time;

const MAX_EARLIER: usize = 20;
/// How many of children's latest messages can be replied to.
const MAX_AUTHORED: usize = 300;
const MAX_MIRRORED: usize = 50;
const MAX_FORWARDS: usize = 50;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub here: PlaceId,
    pub(super) group: bool,
    /// It is a thread that we opened, so everything in it is said to us.
    pub(super) ours: bool,
    pub current: Option<Binding>,
    /// Latest first.
    pub earlier: Vec<Binding>,
    /// The latest session that was sent a brief and has no thread of its own.
    pub(super) guest: Option<SessionId>,
    pub roster: Roster,
    /// The latest children of this chat's threads, each with its thread.
    pub(super) mirrored: Vec<(PlaceId, Child)>,
    /// Who wrote our latest messages, so that a reply to one reaches them.
    pub(super) authored: Vec<(MessageId, SessionId)>,
    pub(super) requests: Vec<Request>,
    pub(super) last_request: u32,
    pub(super) schedules: Vec<Schedule>,
    pub(super) last_schedule: u32,
    /// Where the family of each session that has moved now lives.
    pub(super) forwards: Vec<(SessionId, PlaceId)>,
    /// The whole chat has another id now.
    pub(super) successor: Option<PlaceId>,
    /// How often each person has spoken in the minute of `touched`.
    pub(super) heard: Vec<(UserId, usize)>,
    /// Whose latest message was one of several. The others carry no mention of their own.
    #[serde(rename = "unfinished")]
    pub(super) more_expected_from: Option<UserId>,
    pub(super) touched: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Binding {
    pub session: SessionId,
    /// How it began, to know it by.
    pub title: String,
    pub since: Time,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Heard {
        from: UserId,
        group: bool,
        more_follows: bool,
        at: Time,
    },
    /// It is a thread that we opened.
    Claimed,
    /// The session so far, if any, becomes an earlier one.
    Bound(Option<Binding>),
    Titled(String),
    /// It can no longer be talked to or resumed from here.
    Dropped(SessionId),
    Guest(Option<SessionId>),
    Roster(roster::Change),
    Mirrored {
        thread: PlaceId,
        child: Child,
    },
    Authored {
        messages: Vec<MessageId>,
        author: SessionId,
    },
    Requested(Request),
    Settled(u32),
    Scheduled(Schedule),
    Unscheduled(u32),
    Left {
        session: SessionId,
        to: PlaceId,
    },
    Arrived {
        session: SessionId,
        group: bool,
        at: Time,
    },
    /// The chat goes on under this id.
    Succeeded(PlaceId),
    /// Begins a journal that replaces an erased one.
    Kept(Place),
}

pub(super) fn minute(time: Time) -> u64 {
    time.0 / 60_000
}

impl Place {
    pub(super) fn fold(&mut self, event: Event) {
        match event {
            Event::Heard { from, group, more_follows, at } => {
                self.more_expected_from = more_follows.then(|| from.clone());
                if self.touched.map(minute) != Some(minute(at)) {
                    self.heard.clear();
                }
                match self.heard.iter_mut().find(|(user, _)| *user == from) {
                    Some((_, count)) => *count += 1,
                    None => self.heard.push((from, 1)),
                }
                (self.group, self.touched) = (group, Some(at));
            }
            Event::Claimed => self.ours = true,
            Event::Bound(binding) => {
                self.earlier.splice(..0, self.current.take());
                self.earlier.retain(|old| binding.as_ref().is_none_or(|new| new.session != old.session));
                self.earlier.truncate(MAX_EARLIER);
                self.current = binding;
            }
            Event::Titled(title) => self.current.iter_mut().for_each(|binding| binding.title = title.clone()),
            Event::Dropped(session) => self.drop_session(&session),
            Event::Guest(guest) => self.guest = guest,
            Event::Roster(change) => self.roster.apply(change),
            Event::Mirrored { thread, child } => {
                self.mirrored.retain(|(_, old)| old.session != child.session);
                push_bounded(&mut self.mirrored, [(thread, child)], MAX_MIRRORED);
            }
            Event::Authored { messages, author } => {
                push_bounded(
                    &mut self.authored,
                    messages.into_iter().map(|message| (message, author.clone())),
                    MAX_AUTHORED,
                );
            }
            Event::Requested(request) => {
                self.last_request = request.number;
                self.requests.push(request);
            }
            Event::Settled(number) => self.requests.retain(|request| request.number != number),
            Event::Scheduled(schedule) => {
                self.last_schedule = self.last_schedule.max(schedule.number);
                self.schedules.retain(|old| old.number != schedule.number);
                self.schedules.push(schedule);
            }
            Event::Unscheduled(number) => self.schedules.retain(|schedule| schedule.number != number),
            Event::Left { session, to } => {
                self.remove_family(&session);
                push_bounded(&mut self.forwards, [(session, to)], MAX_FORWARDS);
            }
            Event::Arrived { session, group, at } => {
                self.forwards.retain(|(moved, _)| *moved != session);
                (self.group, self.touched) = (group, Some(at));
            }
            Event::Succeeded(successor) => (self.successor, self.schedules) = (Some(successor), Vec::new()),
            Event::Kept(kept) => *self = kept,
        }
    }

    fn drop_session(&mut self, session: &SessionId) {
        self.current.take_if(|binding| binding.session == *session);
        self.earlier.retain(|binding| binding.session != *session);
        self.guest.take_if(|guest| guest == session);
    }

    /// Takes out a session with its children, and all that refers to them.
    pub(super) fn remove_family(&mut self, session: &SessionId) {
        let family = session.family();
        self.drop_session(session);
        self.roster.remove_family(family);
        self.mirrored.retain(|(_, child)| child.session.family() != family);
        self.authored.retain(|(_, author)| author.family() != family);
        self.requests.retain(|request| request.session().is_none_or(|asker| asker.family() != family));
    }

    pub(super) fn session(&self) -> Option<&SessionId> {
        self.current.as_ref().map(|binding| &binding.session)
    }

    /// Something here will end without anyone's doing.
    pub fn is_busy(&self) -> bool {
        self.requests.is_empty() && self.roster.children.iter().any(Child::is_unfinished)
    }
}

fn push_bounded<T>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>, max: usize) {
    list.extend(more);
    list.drain(..list.len().saturating_sub(max));
}
