//! What a message leaves out, asked for once and remembered. Whatever Slack does not tell in time is done without.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use baton_bot_core::ids::{ChatId, PlaceId};
use baton_bot_core::ports::adapter::{Attachment, Quote, Said};
use baton_bot_wire::Cache;
use baton_bot_wire::words::string;
use futures::future::join_all;
use serde_json::Value;
use tokio::time::timeout;

use crate::api::{Error, Me};
use crate::message::{self, Message, is_direct};
use crate::{Slack, mrkdwn};

/// An event has 3 s in all.
pub const LOOK_UP_WITHIN: Duration = Duration::from_secs(1);
/// For one message, or one stretch of history. Slack answers 100 such questions a minute.
const MOST_NEW_NAMES: usize = 30;
const MOST_FILES: usize = 10;

#[derive(Default)]
pub struct Known {
    /// By `@USER` or `#CHANNEL`.
    profiles: Cache<String, Profile>,
    /// By thread: whether it hangs under a message that we posted.
    under_ours: Cache<PlaceId, bool>,
}

/// Of a person or a channel.
#[derive(Clone, Default)]
pub struct Profile {
    pub name: Option<String>,
    pub zone: Option<String>,
    private: bool,
}

type Names = BTreeMap<String, String>;

impl Slack {
    pub(crate) async fn profile_of(&self, user: &str) -> Profile {
        self.profile(&format!("@{user}")).await
    }

    pub(crate) async fn chat_name(&self, chat: &ChatId) -> Option<String> {
        if is_direct(chat) { None } else { Some(format!("#{}", self.profile(&format!("#{chat}")).await.name?)) }
    }

    async fn profile(&self, whose: &str) -> Profile {
        let (method, kind) =
            if whose.starts_with('@') { ("users.info", "user") } else { ("conversations.info", "channel") };
        let ask = async {
            match self.api.get::<Value>(method, &[(kind, whose.get(1..))]).await {
                Ok(answer) => Ok(profile(&answer[kind])),
                // A missing scope is remembered too, so that it costs no request for each message.
                Err(Error::Said(_) | Error::Unreadable) => Ok(Profile::default()),
                Err(passing) => Err(passing),
            }
        };
        let asked = timeout(LOOK_UP_WITHIN, self.known.profiles.get_or_fetch(whose.to_owned(), ask)).await;
        asked.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// Those that come first are asked for first. A private channel's name is not told outside it.
    async fn names(&self, wanted: Vec<String>) -> Names {
        let (mut seen, mut new) = (BTreeSet::new(), 0);
        let mut asking = Vec::new();
        for whose in wanted.into_iter().filter(|whose| seen.insert(whose.clone())) {
            let is_known = self.known.profiles.get(&whose).is_some();
            new += usize::from(!is_known);
            if is_known || new <= MOST_NEW_NAMES {
                asking.push(async move {
                    let Profile { name, private, .. } = self.profile(&whose).await;
                    name.filter(|_| !private).map(|name| (whose, name))
                });
            }
        }
        join_all(asking).await.into_iter().flatten().collect()
    }

    /// Turns the reader's `mrkdwn` into plain text, and completes its files.
    pub(crate) async fn finish_quotes(&self, quotes: &mut [Quote]) {
        let authors =
            quotes.iter().rev().filter(|quote| quote.author.is_empty()).filter_map(|it| it.author_id.as_ref());
        let mut wanted = Vec::from_iter(authors.map(|user| format!("@{}", user.id)));
        wanted.extend(quotes.iter().rev().flat_map(|quote| mrkdwn::unnamed(&quote.text)).map(str::to_owned));
        let files = Vec::from_iter(quotes.iter_mut().rev().flat_map(|quote| &mut quote.attachments));
        let (names, ()) = tokio::join!(self.names(wanted), self.complete(files));
        for quote in quotes {
            quote.text = mrkdwn::plain(&quote.text, None, |whose| names.get(whose).cloned());
            quote.author = match quote.author_id.as_ref().filter(|_| quote.author.is_empty()) {
                Some(user) => names.get(&format!("@{}", user.id)).unwrap_or(&user.id).clone(),
                None => mrkdwn::plain(&quote.author, None, |_| None),
            };
        }
    }

    pub(crate) async fn finish_said(&self, mut said: Said, me: &Me) -> Said {
        let files = Vec::from_iter(&mut said.attachments);
        let (text, (), ()) =
            tokio::join!(self.as_typed(&said.text, me), self.complete(files), self.finish_quotes(&mut said.shared));
        Said { text, ..said }
    }

    /// Undoes Slack's escapes and `<…>` sequences, and takes our own name out.
    pub(crate) async fn as_typed(&self, text: &str, me: &Me) -> String {
        let others = mrkdwn::unnamed(text).filter(|whose| whose.strip_prefix('@') != Some(&me.user_id));
        let names = self.names(others.map(str::to_owned).collect()).await;
        mrkdwn::plain(text, Some(&me.user_id), |whose| names.get(whose).cloned())
    }

    /// In a channel shared with another workspace, a message gives only each file's id.
    async fn complete(&self, mut files: Vec<&mut Attachment>) {
        files.retain(|file| !file.source.is_empty() && !file.source.contains('/'));
        let mut asking = Vec::new();
        for file in files.into_iter().take(MOST_FILES) {
            asking.push(async move {
                let id = file.source.clone();
                let asked = [("file", Some(id.as_str()))];
                if let Ok(Ok(info)) = timeout(LOOK_UP_WITHIN, self.api.get::<Value>("files.info", &asked)).await {
                    *file = message::file(&info["file"]);
                }
            });
        }
        join_all(asking).await;
    }

    pub(crate) async fn hangs_under_ours(&self, place: &PlaceId, reply: &Message) -> bool {
        let (Some(_), Ok(me)) = (&place.thread, self.api.me().await) else { return false };
        let says_so = reply.parent_user().map(|parent| parent == me.user_id);
        // Slack puts our name on the root of an assistant's thread too, and that is a conversation of its own.
        if let Some(ours) = says_so.filter(|ours| !ours || !is_direct(&place.chat)) {
            return ours;
        }
        let ask =
            async { Ok::<_, Error>(self.root(place).await?.is_some_and(|root| root.is_by(me) && !root.is_notice())) };
        let asked = timeout(LOOK_UP_WITHIN, self.known.under_ours.get_or_fetch(place.clone(), ask)).await;
        asked.ok().and_then(Result::ok).or(says_so).unwrap_or(false)
    }
}

fn profile(of: &Value) -> Profile {
    let names = [&of["profile"]["display_name"], &of["profile"]["real_name"], &of["name"]];
    Profile {
        // A group chat's name is one that Slack made up, and shows nobody.
        name: names.into_iter().find_map(string).filter(|_| of["is_mpim"] != true).map(str::to_owned),
        zone: string(&of["tz"]).map(str::to_owned),
        private: of["is_private"] == true,
    }
}
