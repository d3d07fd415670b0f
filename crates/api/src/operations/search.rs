//! Searching what was said.

use axum::http::Method;
use baton_bot_core::search::{self, Reader};
use baton_bot_core::tasks::Caller;
use baton_bot_runtime::door::promptly;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;
use crate::views::rfc3339;

const MAX_BYTES: usize = 12_000;
const MAX_QUERY_BYTES: usize = 1_000;

/// Search what was said and noted in the chat, and in those of its team that the token reaches.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A few keywords.
    #[schemars(length(min = 1))]
    pub query: String,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub text: String,
    pub who: String,
    pub at: Option<String>,
    /// Where it was said, in words.
    pub chat: String,
    pub link: Option<String>,
}

impl Operation for Search {
    const NAME: &'static str = "search";
    const METHOD: Method = Method::GET;
    const PATH: &'static str = "/v1/search";

    type Output = Found;

    async fn run(self, call: &Call) -> Result<Outcome<Found>, Problem> {
        if self.query.trim().is_empty() || self.query.len() > MAX_QUERY_BYTES {
            return Err(Problem::invalid("query", format!("It is 1 to {MAX_QUERY_BYTES} bytes.")));
        }
        let place = call.place(self.chat.as_deref())?;
        let group = call.check_readable(&place).await?;
        let mut chats = call.judge(|cx| cx.searched_from(&place, group));
        chats.retain(|chat| matches!(&call.caller, Caller::Token { chats, .. } if chats.contains(chat)));
        let homes = vec![call.access.origin(&place).space()];
        let reader = Reader::Person(call.requester(&place));
        let search =
            search::Search { chats, homes, query: self.query, max_bytes: MAX_BYTES, reader, ..Default::default() };
        let found = promptly(baton_bot_runtime::search::search(&*call.door().store, &search)).await?;
        let hit = |search::Hit { passage, chat, link, .. }| Hit {
            text: passage.text,
            who: passage.who,
            at: passage.at.map(rfc3339),
            chat,
            link,
        };
        Ok(Outcome::done(Found { hits: found.hits.into_iter().map(hit).collect(), has_more: found.has_more }))
    }
}
