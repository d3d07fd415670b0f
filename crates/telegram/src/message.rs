//! The reader: any message, whether new, edited, forwarded or replied to, as a [`Quote`].
//!
//! It reads JSON, since teloxide takes a message with anything that it does not know for an empty one.

use baton_bot_core::ids::{AdapterId, MessageId, UserId};
use baton_bot_core::ports::adapter::{Person, Quote, Said};
use baton_bot_core::time::Time;
use baton_bot_wire::words::string;
use serde_json::Value;

use crate::api::Me;
use crate::content::{self, name};
use crate::files::files;

/// `from` for a linked channel's posts, for anonymous admins and for channels.
const PLACEHOLDERS: [u64; 3] = [777_000, 1_087_968_824, 136_817_688];
/// How the fields that make a message one of Telegram's own notices begin.
const NOTICES: &str = "boost_added channel_chat_ chat_ checklist_tasks_ connected_website delete_chat_ \
    direct_message_price_ forum_topic_ general_forum_ gift giveaway_c group_chat_ left_chat_ managed_bot_ \
    message_auto_ migrate_ new_chat_ paid_message_ passport_ pinned_ poll_option_ proximity_ refunded_ successful_ \
    suggested_post_approv suggested_post_declined suggested_post_paid suggested_post_refunded supergroup_chat_ \
    unique_gift users_shared video_chat_ web_app_ write_access_";

pub struct Reader {
    pub adapter: AdapterId,
    pub me: Me,
}

pub fn is_notice(message: &Value) -> bool {
    let mut fields = message.as_object().into_iter().flat_map(|fields| fields.keys());
    message["text"].is_null() && fields.any(|field| NOTICES.split(' ').any(|start| field.starts_with(start)))
}

pub fn is_direct(message: &Value) -> bool {
    message["chat"]["type"] == "private"
}

pub fn time(date: &Value) -> Option<Time> {
    Time::of_seconds(date.as_i64()?)
}

impl Reader {
    /// With what it forwards or shows in its text.
    pub fn quote(&self, message: &Value) -> Quote {
        let quote = with_content(self.bare(message), message);
        match message.get("forward_origin") {
            Some(origin) => {
                Quote { text: format!("Shared from {}: {}", self.origin(origin).author, quote.text), ..quote }
            }
            None => quote,
        }
    }

    pub fn said(&self, message: &Value) -> Said {
        let bare = self.bare(message);
        let mut said =
            Said { id: bare.id.clone(), link: bare.link.clone(), quote: self.replied_to(message), ..Said::default() };
        if let Some(origin) = message.get("forward_origin") {
            said.shared.push(Quote { id: bare.id, ..with_content(self.origin(origin), message) });
        } else if let Some(bot) = message.get("via_bot") {
            said.shared.push(with_content(Quote { author: name(bot), author_id: None, ..bare }, message));
        } else {
            (said.text, said.mentions_us) = content::text(message, Some(&self.me));
            said.attachments = files(message);
            said.shared.push(Quote { text: content::card(message), ..bare });
        }
        said.shared.retain(|part| !part.text.is_empty() || !part.attachments.is_empty());

        let answered = said.quote.as_ref().filter(|_| message["external_reply"].is_null());
        let sender = self.by(&message["from"], None).author_id;
        let answers_another = answered.is_some_and(|it| it.author_id.is_some() && it.author_id != sender);
        let names_another = !said.text.is_empty() && content::begins_with_a_mention(message);
        said.to_another = !said.mentions_us && !is_direct(message) && (answers_another || names_another);
        said
    }

    pub fn person(&self, user: &Value, speaking_as: Option<&Value>) -> Option<Person> {
        let id = user["id"].as_u64()?;
        Some(Person {
            id: UserId { realm: self.adapter.platform(), id: id.to_string() },
            name: name(speaking_as.unwrap_or(user)),
            anonymous: speaking_as.is_some() || PLACEHOLDERS.contains(&id),
        })
    }

    fn replied_to(&self, message: &Value) -> Option<Quote> {
        // Every plain message in a topic is shown as a reply to the topic's first.
        let here = message.get("reply_to_message").filter(|original| !is_notice(original));
        let quote = match (here, message.get("external_reply")) {
            (Some(original), _) => self.quote(original),
            // Its id counts in another chat, and a reply to it is none to us.
            (None, Some(it)) => Quote { ours: false, ..with_content(self.origin(&it["origin"]), it) },
            (None, None) => return None,
        };
        Some(match content::text(&message["quote"], None).0 {
            part if part.is_empty() => quote,
            part => Quote { text: part, ..quote },
        })
    }

    /// Who sent it, when and where.
    fn bare(&self, message: &Value) -> Quote {
        let topic = message.get("message_thread_id").filter(|_| message["is_topic_message"] == true);
        Quote {
            id: MessageId::new(message["message_id"].to_string()),
            written: time(&message["date"]),
            link: link(&message["chat"], topic, &message["message_id"]),
            ..self.by(&message["from"], message.get("sender_chat"))
        }
    }

    /// Who first wrote it, when and where.
    fn origin(&self, origin: &Value) -> Quote {
        let by = self.by(&origin["sender_user"], origin.get("sender_chat").or(origin.get("chat")));
        Quote {
            author: string(&origin["sender_user_name"]).map_or(by.author, str::to_owned),
            written: time(&origin["date"]),
            link: link(&origin["chat"], None, &origin["message_id"]),
            ..by
        }
    }

    fn by(&self, user: &Value, speaking_as: Option<&Value>) -> Quote {
        let person = self.person(user, speaking_as).filter(|person| !person.anonymous && user["is_bot"] != true);
        Quote {
            author: name(speaking_as.unwrap_or(user)),
            author_id: person.map(|person| person.id),
            ours: user["id"] == self.me.id,
            ..Quote::default()
        }
    }
}

fn with_content(quote: Quote, message: &Value) -> Quote {
    let mut out = content::words();
    out.line(&content::text(message, None).0.into());
    out.line(&content::card(message).into());
    Quote { text: out.finish(), attachments: files(message), ..quote }
}

/// Only the messages of supergroups and channels have one. Their chats' ids begin with -100.
fn link(chat: &Value, topic: Option<&Value>, message: &Value) -> Option<String> {
    let number = chat["id"].as_i64()?.checked_neg()?.checked_sub(1_000_000_000_000).filter(|number| *number > 0)?;
    let chat = string(&chat["username"]).map_or_else(|| format!("c/{number}"), str::to_owned);
    let topic = topic.map(|topic| format!("{topic}/")).unwrap_or_default();
    Some(format!("https://t.me/{chat}/{topic}{}", message.as_u64()?))
}

#[cfg(test)]
pub mod tests;
