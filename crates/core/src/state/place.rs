//! What a place knows, and how its journal folds into that.

use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, MessageId, PlaceId, SessionId, UserId};
use crate::base::time::Time;
use crate::state::State;
use crate::state::overheard::Overheard;
use crate::state::programs::{Programs, ProgramsChange};
use crate::types::approval::Approval;
use crate::types::handoff::Binding;
use crate::types::incoming::Quote;
use crate::types::material::Cursor;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::roster::{Child, Roster, RosterChange};
use crate::types::schedule::Schedule;

const MAX_EARLIER: usize = 20;
/// How many of children's latest messages can be replied to.
const MAX_AUTHORED: usize = 300;
/// How many of the messages that were said to the bot are known again when they are edited.
const MAX_ADDRESSED: usize = 300;
const MAX_MIRRORED: usize = 50;
const MAX_FORWARDS: usize = 50;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Place {
    pub here: PlaceId,
    pub(crate) group: bool,
    /// It is a thread that we opened, so everything in it is said to us.
    pub(crate) ours: bool,
    pub current: Option<Binding>,
    /// Latest first.
    pub earlier: Vec<Binding>,
    /// A session that format 1 sent a brief to, and that has no thread of its own.
    pub(crate) guest: Option<SessionId>,
    pub roster: Roster,
    /// The latest children of this chat's threads, each with its thread.
    pub(crate) mirrored: Vec<(PlaceId, Child)>,
    /// Who wrote our latest messages, so that a reply to one reaches them.
    pub(crate) authored: Vec<(MessageId, SessionId)>,
    pub(crate) requests: Vec<Approval>,
    pub(crate) last_request: u32,
    pub(crate) schedules: Vec<Schedule>,
    pub(crate) last_schedule: u32,
    /// Where the family of each session that has moved now lives.
    pub(crate) forwards: Vec<(SessionId, PlaceId)>,
    /// The whole chat has another id now.
    pub(crate) successor: Option<PlaceId>,
    /// How often each person has spoken in the minute of `last_written`.
    pub(crate) heard: Vec<(UserId, usize)>,
    /// Whose latest message was one of several. The others carry no mention of their own.
    #[serde(rename = "unfinished")]
    pub(crate) more_expected_from: Option<UserId>,
    pub(crate) touched: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_written: Option<Time>,
    /// The sessions and running children that the runtime has set aside, until they are restored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) quarantined: Vec<Binding>,
    /// Who last spoke to the bot, and when that was heard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_speaker: Option<(UserId, Time)>,
    /// A group's latest message, whoever it was for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) last_message: Option<MessageId>,
    /// Nothing that was said before this comes to a model unasked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fence: Option<Cursor>,
    /// A group's latest messages to the bot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) addressed: Vec<(MessageId, Listener)>,
    #[serde(default, skip_serializing_if = "Overheard::is_empty")]
    pub(crate) overheard: Overheard,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) warned_of_hiding: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) awaited_steers: Vec<AwaitedSteer>,
    /// The chats' sessions that it has dropped lately, whose envelopes may still be on their way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) forgotten: Vec<SessionId>,
    /// When it was last asked to drop all that it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) forgotten_until: Option<Time>,
    /// When it was found to be near its expiry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expiring: Option<Time>,
    /// What was for it while it was closed, and had nowhere else to go.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unseen: Vec<Post>,
    #[serde(default, skip_serializing_if = "Programs::is_empty")]
    pub(crate) programs: Programs,
    /// How many messages of bots have come in a row, and when the last did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bot_run: Option<(usize, Time)>,
}

/// Someone has pressed Steer, and has said nothing since.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AwaitedSteer {
    pub(crate) from: UserId,
    pub(crate) to: SessionId,
    pub(crate) until: Time,
    /// The child has finished, and is being sent back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) reopens: bool,
}

/// Who was given a message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Listener {
    /// The place itself, or its session of the time.
    Place,
    Session(SessionId),
    /// The thread that was opened for it.
    Thread(PlaceId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PlaceEvent {
    Heard {
        from: UserId,
        group: bool,
        more_follows: bool,
        at: Time,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        written: Option<Time>,
        /// Only a group keeps it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<MessageId>,
    },
    PassedOn {
        message: MessageId,
        to: Listener,
    },
    Overheard {
        message: Quote,
        at: Time,
    },
    WarnedOfHiding,
    /// A program has written here.
    Reached {
        group: bool,
        at: Time,
    },
    Programs(ProgramsChange),
    BotRun(Option<(usize, Time)>),
    AwaitsSteer(AwaitedSteer),
    /// It is a thread that we opened.
    Claimed,
    /// The session so far, if any, becomes an earlier one.
    Bound(Option<Binding>),
    Titled(String),
    /// It has arrived, and becomes the latest of the earlier ones.
    Listed(Binding),
    Unseen(Post),
    /// All that was unseen has been sent.
    Seen,
    /// What format 1 has for [`PlaceEvent::Quarantined`].
    Dropped(SessionId),
    Quarantined(Binding),
    /// It has left quarantine. A chat's session becomes the latest of the earlier ones.
    Restored(Binding),
    Guest(Option<SessionId>),
    Roster(RosterChange),
    Mirrored {
        thread: PlaceId,
        child: Child,
    },
    /// This session has left its thread, with its children.
    Unmirrored(SessionId),
    Authored {
        messages: Vec<MessageId>,
        author: SessionId,
    },
    /// It takes the place of any with its number.
    Requested(Approval),
    Settled(u32),
    Scheduled(Schedule),
    Unscheduled(u32),
    Ran {
        schedule: u32,
        result: String,
        provenance: Provenance,
    },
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
    Expiring(Time),
    /// Begins a journal that replaces an erased one.
    Kept(Place),
}

pub(crate) fn minute(time: Time) -> u64 {
    time.0 / 60_000
}

impl State for Place {
    type Event = PlaceEvent;

    fn new(id: &ActorId) -> Self {
        Place { here: id.place().unwrap_or_default(), ..Place::default() }
    }

    fn apply(&mut self, event: &PlaceEvent) {
        self.fold(event.clone());
    }
}

impl Place {
    fn fold(&mut self, event: PlaceEvent) {
        match event {
            PlaceEvent::Heard { from, group, more_follows, at, written, message } => {
                self.awaited_steers.retain(|steer| steer.from != from && at < steer.until);
                self.last_speaker = Some((from.clone(), at));
                if let Some(message) = message {
                    self.last_message = Some(message.clone());
                    push_bounded(&mut self.addressed, [(message, Listener::Place)], MAX_ADDRESSED);
                }
                self.more_expected_from = more_follows.then(|| from.clone());
                let written = written.unwrap_or(at);
                if self.last_written.replace(written).map(minute) != Some(minute(written)) {
                    self.heard.clear();
                }
                match self.heard.iter_mut().find(|(user, _)| *user == from) {
                    Some((_, count)) => *count += 1,
                    None => self.heard.push((from, 1)),
                }
                self.group = group;
                self.touched = Some(at);
            }
            PlaceEvent::PassedOn { message, to } => {
                if let Some((_, listener)) = self.addressed.iter_mut().rfind(|(id, _)| *id == message) {
                    *listener = to;
                }
            }
            PlaceEvent::Overheard { message, at } => {
                if !self.overheard.has(&message) {
                    self.last_message = Some(message.id.clone());
                }
                self.overheard.put(message);
                self.touched = Some(at);
            }
            PlaceEvent::WarnedOfHiding => self.warned_of_hiding = true,
            PlaceEvent::AwaitsSteer(steer) => self.awaited_steers.push(steer),
            PlaceEvent::Reached { group, at } => {
                self.group = group;
                self.touched = Some(at);
            }
            PlaceEvent::BotRun(run) => self.bot_run = run,
            PlaceEvent::Programs(change) => self.programs.apply(change),
            PlaceEvent::Claimed => self.ours = true,
            PlaceEvent::Bound(binding) => {
                if binding.is_none() || self.current.is_some() {
                    self.fence = self.latest();
                }
                self.earlier.splice(..0, self.current.take());
                self.earlier.retain(|old| binding.as_ref().is_none_or(|new| new.session != old.session));
                // An older one is found by its id, unless it began in another place.
                let older = self.earlier.split_off(self.earlier.len().min(MAX_EARLIER));
                self.earlier.extend(older.into_iter().filter(|old| old.session.birthplace() != self.here));
                self.current = binding;
            }
            PlaceEvent::Titled(title) => self.current.iter_mut().for_each(|binding| binding.title = title.clone()),
            PlaceEvent::Listed(binding) => self.earlier.insert(0, binding),
            PlaceEvent::Unseen(post) => self.unseen.push(post),
            PlaceEvent::Seen => self.unseen.clear(),
            PlaceEvent::Dropped(session) => self.drop_session(&session),
            PlaceEvent::Quarantined(binding) => {
                self.drop_session(&binding.session);
                self.quarantined.push(binding);
            }
            PlaceEvent::Restored(binding) => {
                self.quarantined.retain(|old| old.session != binding.session);
                if !binding.session.is_child() {
                    self.earlier.insert(0, binding);
                }
            }
            PlaceEvent::Guest(guest) => self.guest = guest,
            PlaceEvent::Roster(change) => self.roster.apply(change),
            PlaceEvent::Mirrored { thread, child } => {
                self.mirrored.retain(|(_, old)| old.session != child.session);
                push_bounded(&mut self.mirrored, [(thread, child)], MAX_MIRRORED);
            }
            PlaceEvent::Unmirrored(left) => self.mirrored.retain(|(_, child)| child.session.family() != left.family()),
            PlaceEvent::Authored { messages, author } => {
                push_bounded(
                    &mut self.authored,
                    messages.into_iter().map(|message| (message, author.clone())),
                    MAX_AUTHORED,
                );
            }
            PlaceEvent::Requested(request) => {
                self.last_request = self.last_request.max(request.number);
                self.requests.retain(|old| old.number != request.number);
                self.requests.push(request);
                self.requests.sort_by_key(|request| request.number);
            }
            PlaceEvent::Settled(number) => self.requests.retain(|request| request.number != number),
            PlaceEvent::Scheduled(schedule) => {
                self.last_schedule = self.last_schedule.max(schedule.number);
                self.schedules.retain(|old| old.number != schedule.number);
                self.schedules.push(schedule);
            }
            PlaceEvent::Ran { schedule, result, provenance } => {
                if let Some(schedule) = self.schedules.iter_mut().find(|known| known.number == schedule) {
                    schedule.last_result = Some(result);
                    schedule.provenance.add(provenance);
                }
            }
            PlaceEvent::Unscheduled(number) => self.schedules.retain(|schedule| schedule.number != number),
            PlaceEvent::Left { session, to } => {
                self.remove_family(&session);
                push_bounded(&mut self.forwards, [(session, to)], MAX_FORWARDS);
            }
            PlaceEvent::Arrived { session, group, at } => {
                self.forwards.retain(|(moved, _)| *moved != session);
                self.group = group;
                self.touched = Some(at);
            }
            PlaceEvent::Succeeded(successor) => {
                self.successor = Some(successor);
                self.schedules = Vec::new();
            }
            PlaceEvent::Expiring(at) => self.expiring = Some(at),
            PlaceEvent::Kept(kept) => *self = kept,
        }
    }

    fn drop_session(&mut self, session: &SessionId) {
        self.current.take_if(|binding| binding.session == *session);
        self.earlier.retain(|binding| binding.session != *session);
        self.guest.take_if(|guest| guest == session);
    }

    /// Takes out a session with its children, and all that refers to them.
    pub(crate) fn remove_family(&mut self, session: &SessionId) {
        let family = session.family();
        self.drop_session(session);
        self.roster.remove_family(family);
        self.quarantined.retain(|binding| binding.session.family() != family);
        self.mirrored.retain(|(_, child)| child.session.family() != family);
        self.authored.retain(|(_, author)| author.family() != family);
        self.requests.retain(|request| !request.is_about(family));
    }

    /// Where the bot was last spoken to.
    pub(crate) fn latest(&self) -> Option<Cursor> {
        Some(Cursor { at: self.last_written?, message: self.last_message.clone() })
    }

    pub(crate) fn listener(&self, message: &MessageId) -> Option<&Listener> {
        self.addressed.iter().rfind(|(id, _)| id == message).map(|(_, listener)| listener)
    }

    /// The current session or an earlier one.
    pub(crate) fn binding(&self, session: &SessionId) -> Option<&Binding> {
        self.current.iter().chain(&self.earlier).find(|binding| binding.session == *session)
    }

    /// Those that have a title, each with the time of its last use where that is known.
    pub fn bindings(&self) -> Vec<Binding> {
        let current = self.current.clone().map(|it| Binding { since: self.touched.unwrap_or(it.since), ..it });
        current.into_iter().chain(self.earlier.iter().cloned()).filter(|binding| !binding.title.is_empty()).collect()
    }

    pub(crate) fn session(&self) -> Option<&SessionId> {
        self.current.as_ref().map(|binding| &binding.session)
    }

    pub(crate) fn is_running(&self, schedule: u32) -> bool {
        self.roster.unfinished().any(|child| child.schedule == Some(schedule))
    }

    /// As far as it knows, it is the direct chat of another person than this.
    pub fn is_anothers(&self, user: &UserId) -> bool {
        !self.group && self.last_speaker.as_ref().is_some_and(|(speaker, _)| speaker != user)
    }

    pub fn is_group(&self) -> bool {
        self.group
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
