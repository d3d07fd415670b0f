//! People who talk, delegate, schedule, steer, stop, hand off, link, move and forget, and who answer some of what they are asked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Said};
use baton_bot_core::programs::Ask;
use tokio::time::Instant;

use super::upsets::READING_ROUTE;
use super::world::{World, result_header, tags};
use crate::platform::Posted;
use crate::programs::new_task;
use crate::script::people::place;
use crate::stage::SECRET;

/// Who speaks where. Few places make for many collisions. In `slack.team` each message gets a thread of its own.
const SEATS: [(&str, &str); 10] = [
    ("ana", "ana"),
    ("ana", "ana"),
    ("ana", "ana"),
    ("ana", "slack.ana"),
    ("ana", "slack.ana"),
    ("bob", "team"),
    ("cat", "team"),
    ("ana", "team/7"),
    ("bob", "team/7"),
    ("ana", "slack.team"),
];
/// A repeating schedule is removed after this many results.
const LAPS: usize = 2;

pub struct People {
    world: Arc<World>,
    /// Each event once, in order.
    pub said: Vec<Incoming>,
    /// The keys of the posts that have been reacted to.
    noticed: BTreeSet<String>,
    /// The repeating schedules, by their goals.
    repeating: BTreeMap<String, Repeating>,
    has_said_forget: bool,
    has_asked_to_link: bool,
}

struct Repeating {
    place: PlaceId,
    number: Option<String>,
    results: usize,
}

impl People {
    pub fn new(world: Arc<World>) -> Self {
        People {
            world,
            said: Vec::new(),
            noticed: BTreeSet::new(),
            repeating: BTreeMap::new(),
            has_said_forget: false,
            has_asked_to_link: false,
        }
    }

    pub fn act(&mut self) {
        let world = self.world.clone();
        let (name, seat) = *world.pick(&SEATS);
        let opened_thread = world.facts().opened_thread.clone();
        let at = opened_thread.filter(|_| seat == "slack.team" && world.draw(0..3) > 0).unwrap_or_else(|| place(seat));
        let number = world.pick(&["1", "1", "2", "3", "1.1"]);
        let text = match world.draw(0..48) {
            0..11 => world.tag("line"),
            11 => format!("{} my key is {SECRET}", world.tag("line")),
            12..16 => format!("/delegate {}", self.routed_job()),
            16..18 => format!("/agents steer {number} {}", world.tag("tip")),
            18..20 => format!("/agents stop {number}"),
            20 => "/stop".into(),
            21..23 => "/new".into(),
            23 => "/status".into(),
            24..26 => format!("/handoff {}", world.pick(&["main", "sceptic", "dev", "reader"])),
            26..30 => format!("/handoff to={}", if at.adapter.as_str() == "slack" { "gram" } else { "slack" }),
            30 => return self.say("eve", place("eve"), &world.tag("foe")),
            31 => return self.say("eve", place("eve"), &format!("/delegate {}", world.tag("foe"))),
            32..35 => return self.schedule(at),
            35..37 if !std::mem::replace(&mut self.has_asked_to_link, true) => {
                return self.say("ana", place("ana"), "/link");
            }
            35..38 => return self.say("ana", place(world.pick::<&str>(&["ana", "slack.ana"])), "/resume"),
            38..40 => format!("/handoff purpose={} target=default", world.tag("job")),
            43..46 => {
                let job = world.tag("job");
                world.facts().commissioned.push(job.clone());
                return self.ask_as_program(&job, name, &at, Ask::Start(new_task(&job)));
            }
            46..48 => {
                let event = Ask::Raise { name: "deployed".into(), data: String::new() };
                return self.ask_as_program(&world.tag("event"), name, &at, event);
            }
            _ if self.has_said_forget || self.said.len() < 2 => world.tag("line"),
            _ => {
                self.has_said_forget = true;
                let words = world.pick(&["/forget", "/forget", "/forget space"]);
                // Where someone has spoken, so that there is something to erase.
                let spoken_in = world.pick(&self.said).place.clone();
                return self.say("ana", spoken_in, words);
            }
        };
        self.say(name, at, &text);
        if world.strikes(20) {
            let event = world.pick(&self.said).clone();
            world.fault(format_args!("event {}", event.key), "repeated event".into());
            world.stage.platform(&event.place.adapter).deliver(event);
        }
    }

    /// Twice, as a client does that is unsure of its first try.
    fn ask_as_program(&self, key: &str, name: &str, at: &PlaceId, ask: Ask) {
        let world = self.world.clone();
        let request = world.stage.request(key, name, &at.channel(), ask);
        world.note(format_args!("a program of {name} in {at}: {key}"));
        tokio::spawn(async move {
            for _ in 0..2 {
                world.stage.door().submit(request.clone()).await.expect("a store in memory");
                tokio::time::sleep(world.span(0..3_000)).await;
            }
        });
    }

    fn routed_job(&self) -> String {
        let job = self.world.tag("job");
        if self.world.draw(0..3) > 0 {
            return job;
        }
        self.world.facts().reading_jobs.insert(job.clone());
        format!("route={READING_ROUTE} {job}")
    }

    fn schedule(&mut self, at: PlaceId) {
        let world = self.world.clone();
        let what = match world.draw(0..8) {
            0 => {
                let lap = world.tag("lap");
                self.repeating.insert(lap.clone(), Repeating { place: at.clone(), number: None, results: 0 });
                return self.say("ana", at, &format!("/schedule every 1m {lap}"));
            }
            1..4 => format!("remind me {}", world.tag("cue")),
            _ => self.routed_job(),
        };
        let seconds = world.draw(1..20);
        let due = Instant::now() + Duration::from_secs(seconds);
        world.facts().due.extend(tags("job", &what).chain(tags("cue", &what)).map(|tag| (tag.to_owned(), due)));
        self.say("ana", at, &format!("/schedule in {seconds}s {what}"));
    }

    /// A repeating schedule has yet to show its results.
    pub fn are_waiting(&self) -> bool {
        !self.repeating.is_empty()
    }

    /// Ana takes up every code and every list of sessions, answers most requests for approval, and removes what repeats.
    pub fn react(&mut self) {
        let world = self.world.clone();
        for platform in &world.stage.platforms {
            let is_news = |post: &&Posted| {
                !post.provisional && !self.noticed.contains(&post.key) && self.noticed.insert(post.key.clone())
            };
            let posts = &platform.state().posts.iter().filter(is_news).cloned().collect::<Vec<_>>();
            for post in posts {
                self.follow_schedules(post);
                if let Some((_, code)) = post.text.split_once("/resume ").filter(|_| post.text.contains("works once")) {
                    let there = if post.place == place("ana") { "slack.ana" } else { "ana" };
                    let code: String = code.chars().take_while(char::is_ascii_alphanumeric).collect();
                    self.say("ana", place(there), &format!("/resume {code}"));
                } else if let Some((_, code)) =
                    post.text.split_once("`/link ").filter(|_| post.text.contains("works once"))
                {
                    let code: String = code.chars().take_while(char::is_ascii_alphanumeric).collect();
                    self.say("ana", place("slack.ana"), &format!("/link {code}"));
                } else if post.text.contains("Earlier sessions") && !post.buttons.is_empty() {
                    self.say("ana", post.place.clone(), &format!("/{}", world.pick(&post.buttons).command));
                } else if let [approve, .., deny] = post.buttons.as_slice()
                    && !post.provisional
                    && let Some(button) = world.pick(&[Some(approve), Some(approve), Some(approve), Some(deny), None])
                {
                    self.say("ana", post.place.clone(), &format!("/{}", button.command));
                }
            }
        }
        self.remove_schedules();
    }

    fn follow_schedules(&mut self, post: &Posted) {
        let Some(schedule) = tags("lap", &post.text).next().and_then(|lap| self.repeating.get_mut(lap)) else { return };
        if let Some((_, rest)) = post.text.split_once("Scheduled ") {
            schedule.number = rest.split(' ').next().map(str::to_owned);
        }
        schedule.results += usize::from(result_header(post).is_some());
    }

    fn remove_schedules(&mut self) {
        let may_be_erased = self.world.facts().erasure.is_some();
        let is_over = |_: &String, schedule: &mut Repeating| {
            schedule.number.is_some() && (schedule.results >= LAPS || may_be_erased)
        };
        for (_, Repeating { place, number, .. }) in Vec::from_iter(self.repeating.extract_if(.., is_over)) {
            self.say("ana", place, &format!("/schedule remove {}", number.unwrap_or_default()));
        }
    }

    pub fn say(&mut self, name: &str, place: PlaceId, text: &str) {
        let key = self.said.len().to_string();
        self.world.note(format_args!("{name} in {place}: {text}"));
        let mut said = Said { id: MessageId::new(&key), text: text.into(), mentions_us: true, ..Said::default() };
        said.attachments.extend(tags("line", text).filter(|_| self.world.draw(0..8) == 0).map(|line| Attachment {
            name: format!("note-{key}.txt"),
            media_type: "text/plain".into(),
            bytes: None,
            voice: false,
            source: line.into(),
        }));
        let body = match text.strip_prefix('/') {
            Some(line) => Body::Command { line: line.into(), quote: None, attachments: Vec::new() },
            None => Body::Message(said),
        };
        let id = UserId { realm: place.adapter.clone(), id: name.into() };
        let event = Incoming {
            key,
            group: place.chat.as_str() == "team",
            place,
            from: Person { id, name: name.into(), anonymous: false },
            under_ours: None,
            written: None,
            surroundings: Default::default(),
            body,
        };
        self.world.stage.platform(&event.place.adapter).deliver(event.clone());
        self.world.facts().said += 1;
        self.said.push(event);
    }
}
