//! Turns Telegram's updates into events.

use baton_bot_core::command::COMMANDS;
use baton_bot_core::ids::{ChatId, PlaceId, ThreadId, digest};
use baton_bot_core::ports::adapter::{Body, Incoming, Mention, Person, Quote, Said, Surroundings};
use baton_bot_wire::words::string;
use serde_json::Value;

use crate::joining::{self, Heard};
use crate::message::{Reader, is_direct, is_notice, time};

/// Telegram Desktop cuts longer text at the best break in the second half of 4,096 units.
const PROBABLY_CUT: usize = 2048;

enum Slash {
    Ours(String),
    AnotherBots,
}

impl Reader {
    /// The events of one batch, in order, with the parts of each question joined.
    pub fn events(&self, updates: &[Value]) -> Vec<Incoming> {
        let heard = updates.iter().filter_map(|update| match update.get("message") {
            Some(message) => Some(Heard {
                event: self.message(message)?,
                album: string(&message["media_group_id"]).map(str::to_owned),
                is_forward: message["forward_origin"].is_object(),
            }),
            None => {
                let event = self.edit(&update["edited_message"]).or_else(|| self.press(&update["callback_query"]))?;
                Some(Heard { event, album: None, is_forward: false })
            }
        });
        joining::join(heard).into_iter().map(|event| self.with_command(event)).collect()
    }

    fn message(&self, message: &Value) -> Option<Incoming> {
        let from = self.person(&message["from"], message.get("sender_chat"))?;
        // Update ids can start again from anywhere, but a message's id is its own for good.
        let key = message["message_id"].as_u64()?.to_string();
        if let Some(new) = message["migrate_to_chat_id"].as_i64() {
            return self.event(key, message, from, Body::Moved(ChatId::new(new.to_string())));
        }
        if let Some(old) = message["migrate_from_chat_id"].as_i64() {
            let body = Body::Moved(ChatId::new(message["chat"]["id"].to_string()));
            let mut event = self.event("moved".into(), message, from, body)?;
            event.place.chat = ChatId::new(old.to_string());
            return Some(event);
        }
        if is_notice(message) || message["from"]["is_bot"] == true && !from.anonymous {
            return None;
        }
        let mut said = self.said(message);
        said.more_follows = message["media_group_id"].is_string() || said.text.encode_utf16().count() >= PROBABLY_CUT;
        if said.text.is_empty() && said.attachments.is_empty() && said.shared.is_empty() && !said.mentions_us {
            if !is_direct(message) {
                return None;
            }
            let text = "(a message of a kind that cannot be read)".into();
            said.shared.push(Quote { text, ..self.quote(message) });
        }
        self.event(key, message, from, Body::Message(said))
    }

    /// A live location, a checklist and a poll change all the time, and nobody types in them. A command has run.
    fn edit(&self, message: &Value) -> Option<Incoming> {
        let edited = message["edit_date"].as_i64()?;
        let mut event = self.message(message)?;
        let Body::Message(said) = event.body else { return None };
        let is_command = matches!(self.slash(&said.text, said.mentions_us || !event.group), Some(Slash::Ours(_)));
        if is_command || said.text.is_empty() && !said.mentions_us && said.attachments.is_empty() {
            return None;
        }
        // Telegram counts in seconds, and two edits may share one.
        let words = digest(&format!("{} {}", said.mentions_us, said.text));
        event.key = format!("edit-{}-{edited}-{}", said.id, &words[..8]);
        Some(Incoming { body: Body::Edited(Said { more_follows: false, ..said }), ..event })
    }

    fn press(&self, query: &Value) -> Option<Incoming> {
        let body = Body::Command { line: query["data"].as_str()?.to_owned(), quote: None, attachments: Vec::new() };
        let key = format!("press-{}", query["id"].as_str()?);
        let event = self.event(key, &query["message"], self.person(&query["from"], None)?, body)?;
        Some(Incoming { written: None, ..event })
    }

    fn event(&self, key: String, message: &Value, from: Person, body: Body) -> Option<Incoming> {
        let chat = ChatId::new(message["chat"]["id"].as_i64()?.to_string());
        // A reply chain has a thread id too, but is no topic.
        let topic = message["message_thread_id"].as_u64().filter(|_| message["is_topic_message"] == true);
        let chat_name = string(&message["chat"]["title"]).map(str::to_owned);
        // Under a pressed button, the message is ours.
        let is_theirs = message["from"]["id"].as_u64().is_some_and(|id| id.to_string() == from.id.id);
        let handle = string(&message["from"]["username"]).filter(|_| is_theirs).map(str::to_owned);
        let mention = |(shown, user)| Some(Mention { shown, person: self.person(user, None)? });
        let mentions =
            crate::content::mentioned(message).into_iter().filter(|_| is_theirs).filter_map(mention).collect();
        Some(Incoming {
            key,
            place: PlaceId {
                adapter: self.adapter.clone(),
                chat,
                thread: topic.map(|it| ThreadId::new(it.to_string())),
            },
            group: !is_direct(message),
            from,
            under_ours: None,
            written: time(&message["date"]),
            surroundings: Surroundings { chat_name, handle, mentions, ..Surroundings::default() },
            body,
        })
    }

    /// A command points at one message, so what it replies to and what it forwards become one.
    fn with_command(&self, event: Incoming) -> Incoming {
        let Body::Message(said) = event.body else { return event };
        let body = match self.slash(&said.text, said.mentions_us || !event.group) {
            Some(Slash::Ours(line)) => {
                let quote = said.quote.into_iter().chain(said.shared).reduce(joining::followed_by);
                Body::Command { line, quote, attachments: said.attachments }
            }
            Some(Slash::AnotherBots) => Body::Message(Said { to_another: event.group && !said.mentions_us, ..said }),
            None => Body::Message(said),
        };
        Incoming { body, ..event }
    }

    fn slash(&self, text: &str, addressed: bool) -> Option<Slash> {
        let line = text.strip_prefix('/')?;
        let (word, arguments) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        let (name, bot) = word.split_once('@').map_or((word, None), |(name, bot)| (name, Some(bot)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return None;
        }
        let name = name.to_ascii_lowercase();
        let is_ours = match bot {
            Some(bot) => bot.eq_ignore_ascii_case(&self.me.username),
            None => addressed || COMMANDS.iter().any(|command| command.name == name),
        };
        Some(match name.as_str() {
            _ if !is_ours => Slash::AnotherBots,
            // Clients send this by themselves when a chat begins.
            "start" => Slash::Ours("help".into()),
            _ => Slash::Ours(name + arguments),
        })
    }
}
