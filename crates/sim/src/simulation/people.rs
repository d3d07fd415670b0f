//! People who talk, delegate, steer, stop, hand off and move, and who answer some of what they are asked.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::ids::{MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Body, Incoming, Person, Said};

use super::world::World;
use crate::platform::Posted;
use crate::script::people::place;
use crate::stage::SECRET;

/// Who speaks where. Few places make for many collisions.
const SEATS: [(&str, &str); 6] =
    [("ana", "ana"), ("ana", "ana"), ("ana", "slack.ana"), ("ana", "slack.ana"), ("bob", "team"), ("cat", "team")];

pub struct People {
    world: Arc<World>,
    /// Each event once, in order.
    pub said: Vec<Incoming>,
    /// The keys of the posts that have been reacted to.
    noticed: BTreeSet<String>,
}

impl People {
    pub fn new(world: Arc<World>) -> Self {
        People { world, said: Vec::new(), noticed: BTreeSet::new() }
    }

    pub fn act(&mut self) {
        let world = self.world.clone();
        let (name, at) = *world.pick(&SEATS);
        let number = world.pick(&["1", "1", "2", "3", "1.1"]);
        let text = match world.draw(0..32) {
            0..11 => world.tag("line"),
            11 => format!("{} my key is {SECRET}", world.tag("line")),
            12..16 => format!("/delegate {}", world.tag("job")),
            16..18 => format!("/agents steer {number} {}", world.tag("tip")),
            18..20 => format!("/agents stop {number}"),
            20 => "/stop".into(),
            21..23 => "/new".into(),
            23 => "/status".into(),
            24..26 => format!("/handoff {}", world.pick(&["main", "sceptic", "dev"])),
            26..30 => format!("/handoff to={}", if at.starts_with("slack") { "gram" } else { "slack" }),
            30 => return self.say("eve", place("eve"), &world.tag("foe")),
            _ => return self.say("eve", place("eve"), &format!("/delegate {}", world.tag("foe"))),
        };
        self.say(name, place(at), &text);
        if world.strikes(20) {
            let event = world.pick(&self.said).clone();
            world.fault(format_args!("event {}", event.key), "repeated event".into());
            world.stage.platform(&event.place.adapter).deliver(event);
        }
    }

    /// Ana takes up every code for a move, and answers most requests for approval.
    pub fn react(&mut self) {
        let world = self.world.clone();
        for platform in &world.stage.platforms {
            let is_news = |post: &&Posted| !post.provisional && self.noticed.insert(post.key.clone());
            let posts = &platform.state().posts.iter().filter(is_news).cloned().collect::<Vec<_>>();
            for post in posts {
                if let Some((_, code)) = post.text.split_once("/resume ").filter(|_| post.text.contains("works once")) {
                    let there = if post.place == place("ana") { "slack.ana" } else { "ana" };
                    let code: String = code.chars().take_while(char::is_ascii_alphanumeric).collect();
                    self.say("ana", place(there), &format!("/resume {code}"));
                } else if let [approve, deny] = post.buttons.as_slice()
                    && let Some(button) = world.pick(&[Some(approve), Some(approve), Some(approve), Some(deny), None])
                {
                    self.say("ana", post.place.clone(), &format!("/{}", button.command));
                }
            }
        }
    }

    fn say(&mut self, name: &str, place: PlaceId, text: &str) {
        let key = self.said.len().to_string();
        self.world.note(format_args!("{name} in {place}: {text}"));
        let said = Said { id: MessageId::new(&key), text: text.into(), mentions_us: true, ..Said::default() };
        let body = match text.strip_prefix('/') {
            Some(line) => Body::Command { line: line.into(), quote: None, attachments: Vec::new() },
            None => Body::Message(said),
        };
        let id = UserId { realm: place.adapter.clone(), id: name.into() };
        let (from, group) = (Person { id, name: name.into(), anonymous: false }, place.chat.as_str() == "team");
        let event = Incoming {
            key,
            place,
            group,
            from,
            under_ours: None,
            written: None,
            surroundings: Default::default(),
            body,
        };
        self.world.stage.platform(&event.place.adapter).deliver(event.clone());
        self.said.push(event);
    }
}
