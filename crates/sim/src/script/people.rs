//! What people do in a script: `NAME [VERB] [in PLACE]: TEXT`.
//!
//! A place is `[slack.]CHAT[/THREAD]`, by default the person's direct chat; chats that begin with `team` are groups.
//! The verbs are `mutters` (no mention), `beeps` (as a bot), `begins` (the next line follows at once), `tells-another`, `forwards`, `repeats` (the last event again), `presses` (a
//! label), `renumbers` (the chat's new id), `replies`, `opens-thread`, `quotes` and `edits` (`PATTERN => TEXT`; an
//! edit that begins with `@bot` is a mention), and `attaches`, `attaches-more` and `shows` (`NAME=CONTENTS => TEXT`).
//! `NAME=CONTENTS + TEXT` is any text with a file. What `app` writes is in a platform's history, and is no event. A thread hangs under the event of its number.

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
        let latest_written = || {
            let written =
                platform.state().written.iter().map(|(_, it)| it).rfind(|it| matches(subject, &it.text)).cloned();
            written.ok_or("nobody wrote that")
        };
        let mut under_ours = None;
        let mut written = Some(self.stage.clock.now());
        match verb {
            "says" | "beeps" | "begins" | "repeats" | "renumbers" => {}
            "mutters" => said.mentions_us = false,
            "tells-another" => (said.mentions_us, said.to_another) = (false, true),
            "forwards" => {
                said.shared.push(Quote {
                    author: "eve".into(),
                    text: std::mem::take(&mut said.text),
                    ..Quote::default()
                });
                said.mentions_us = false;
            }
            "quotes" => said.quote = Some(latest_written()?),
            "edits" => {
                let old = latest_written()?;
                (said.id, written) = (old.id, old.written);
                said.mentions_us = words.starts_with("@bot");
            }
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
            "opens-thread" => {
                under_ours = Some(latest_post()?.id);
                (said.mentions_us, said.to_another) = (false, words.starts_with('@'));
            }
            "attaches" | "attaches-more" | "shows" => {
                said.mentions_us = verb != "shows";
                said.attachments.push(attachment(subject)?);
                said.more_follows = verb == "attaches-more";
            }
            _ => return Err(format!("scripts have no verb {verb}")),
        }
        if let Some((file, words)) = words.split_once(" + ").filter(|(file, _)| file.contains('=')) {
            said.attachments.push(attachment(file)?);
            said.text = words.into();
        }
        let id = UserId { realm: place.adapter.clone(), id: name.into() };
        let message = Quote {
            id: said.id.clone(),
            author: name.into(),
            author_id: (name != "app").then(|| id.clone()),
            written,
            text: said.text.clone(),
            attachments: said.attachments.clone(),
            ..Quote::default()
        };
        let body = match said.text.strip_prefix('/') {
            _ if verb == "renumbers" => Body::Moved(ChatId::new(text)),
            _ if verb == "edits" => Body::Edited(said),
            Some(line) => Body::Command { line: line.into(), quote: said.quote, attachments: said.attachments },
            None => Body::Message(said),
        };
        if matches!(body, Body::Message(_) | Body::Edited(_)) {
            platform.state().write(&place, message);
        }
        if name != "app" {
            let from = Person { id, name: name.into(), anonymous: false };
            let group = place.chat.as_str().starts_with("team");
            let mut surroundings = platform.state().surroundings.clone();
            surroundings.is_from_bot = verb == "beeps";
            platform.deliver(Incoming { key, group, place, from, under_ours, written, surroundings, body });
        }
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
