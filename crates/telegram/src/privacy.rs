//! Privacy mode, which hides a group's talk from a bot that is no admin there.

use std::time::Duration;

use baton_bot_core::ids::ChatId;
use baton_bot_wire::Cache;
use baton_bot_wire::retry::Setback;
use serde_json::Value;
use teloxide_core::payloads::GetChatMember;
use teloxide_core::types::{self, UserId};

use crate::api::{Api, Me};

pub const TO_HEAR_ALL: &str = "Make the bot an admin of the group. Or send /setprivacy to @BotFather, choose Disable, \
                               and add the bot to the group again.";
/// Every chat's updates wait for this.
const ANSWER_WITHIN: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Privacy {
    is_admin: Cache<ChatId, bool>,
}

impl Privacy {
    /// `false` also where Telegram does not say.
    pub async fn hides(&self, api: &Api, me: &Me, group: &ChatId) -> bool {
        let (false, Ok(id)) = (me.can_read_all_group_messages, group.as_str().parse()) else { return false };
        let ask = async {
            match api.call_within(&GetChatMember::new(types::ChatId(id), UserId(me.id)), ANSWER_WITHIN).await {
                Ok(member) => Ok(is_admin(&member)),
                Err(error) => error.passing().map_or(Ok(false), Err),
            }
        };
        self.is_admin.get_or_fetch(group.clone(), ask).await == Ok(false)
    }

    /// For a `my_chat_member` update.
    pub fn note(&self, change: &Value) {
        self.is_admin.insert(ChatId::new(change["chat"]["id"].to_string()), is_admin(&change["new_chat_member"]));
    }
}

fn is_admin(member: &Value) -> bool {
    member["status"] == "administrator"
}
