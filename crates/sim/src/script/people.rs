//! What people do in a script: `NAME [VERB] [in PLACE]: TEXT`.
//!
//! A place is `[slack.]CHAT[/THREAD]`, by default the person's direct chat; chats that begin with `team` are groups.
//! The verbs are `mutters` (no mention), `forwards`, `repeats` (the last event again), `presses` (a label),
//! `renumbers` (the chat's new id),
//! `replies` and `opens-thread` (`PATTERN => TEXT`), and `attaches` and `attaches-more` (`NAME=CONTENTS => TEXT`).

use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{Attachment, Body, Incoming, Person, Quote, Said};

use super::{Chat, Checked, matches};

pub fn place(name: &str) -> PlaceId {
    let (adapter, rest) = name.split_once('.').unwrap_or(("gram", name));
    let (chat, thread) =
        rest.split_once('/').map_or((rest, None), |(chat, thread)| (chat, Some(ThreadId::new(thread))));
    PlaceId { adapter: AdapterId::new(adapter), chat: ChatId::new(chat), thread }
}

impl Chat {
    pub(super) fn person(&mut self, who: &[&str], text: &str) -> Checked {
        let (name, verb, place) = match *who {
            [name] => (name, "says", place(name)),
            [name, "in", at] => (name, "says", place(at)),
            [name, verb] => (name, verb, place(name)),
            [name, verb, "in", at] => (name, verb, place(at)),
            _ => return Err("scripts have no such line".into()),
        };
        self.events += u64::from(verb != "repeats");
        let (key, platform) = (self.events.to_string(), self.stage.platform(&place.adapter));
        let (subject, words) = text.split_once(" =>").map_or((text, text), |(subject, words)| (subject, words.trim()));
        let latest_post =
            || self.posts().into_iter().rfind(|post| matches(subject, &post.text)).ok_or("no message matches");
        let mut said = Said { id: MessageId::new(&key), text: words.into(), mentions_us: true, ..Said::default() };
        let mut under_ours = None;
        match verb {
            "says" | "repeats" | "renumbers" => {}
            "mutters" => {
                said.mentions_us = false;
                platform
                    .state()
                    .chatter
                    .push((place.clone(), Quote { author: name.into(), text: text.into(), ..Quote::default() }));
            }
            "forwards" => said.forwarded = true,
            "presses" => {
                let button =
                    self.posts().into_iter().flat_map(|post| post.buttons).rfind(|button| button.label == text);
                said.text = format!("/{}", button.ok_or("no button has that label")?.command);
            }
            "replies" => {
                let post = latest_post()?;
                (said.quote, said.mentions_us) = (
                    Some(Quote { id: post.id, author: "bot".into(), ours: true, text: post.text, ..Quote::default() }),
                    false,
                );
            }
            "opens-thread" => (under_ours, said.mentions_us) = (Some(latest_post()?.id), false),
            "attaches" | "attaches-more" => {
                said.attachments.push(attachment(subject)?);
                said.more_follows = verb == "attaches-more";
            }
            _ => return Err(format!("scripts have no verb {verb}")),
        }
        let body = match said.text.strip_prefix('/') {
            _ if verb == "renumbers" => Body::Moved(ChatId::new(text)),
            Some(line) => Body::Command { line: line.into(), quote: said.quote, attachments: said.attachments },
            None => Body::Message(said),
        };
        let from = Person {
            id: UserId { realm: place.adapter.clone(), id: name.into() },
            name: name.into(),
            anonymous: false,
        };
        platform.deliver(Incoming {
            surroundings: Default::default(),
            key,
            group: place.chat.as_str().starts_with("team"),
            place,
            from,
            under_ours,
            written: Some(self.stage.clock.now()),
            body,
        });
        Ok(())
    }
}

fn attachment(described: &str) -> Result<Attachment, String> {
    let (name, contents) = described.split_once('=').ok_or("write NAME=CONTENTS")?;
    Ok(Attachment {
        name: name.into(),
        media_type: if name.ends_with(".png") { "image/png" } else { "text/plain" }.into(),
        bytes: Some(contents.len() as u64),
        voice: name.ends_with(".ogg"),
        source: contents.into(),
    })
}
