//! Slash commands, buttons, their forms, and the menu of a message.

use baton_bot_core::command::{DELEGATE_THIS, question_for};
use baton_bot_core::ids::{ChatId, UserId};
use baton_bot_core::ports::adapter::{Body, Incoming, Quote, SendError};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use slack_morphism::api::SlackApiViewsOpenRequest;
use slack_morphism::blocks::{SlackBlockPlainTextInputElement, SlackInputBlock, SlackModalView, SlackView};
use tokio::time::timeout;

use crate::Slack;
use crate::lookup::LOOK_UP_WITHIN;
use crate::message::{Message, is_direct};

/// The shortcut's `callback_id`.
pub const DELEGATE: &str = "delegate";
/// The id of a form's one block, and of its field.
const WORDS: &str = "words";
const CANNOT_POST: &str =
    "I am not in this conversation, so I answer in our direct chat. In a channel, `/invite` lets me in.";

/// A command, and where it was given.
struct Order<'a> {
    line: String,
    chat: ChatId,
    /// A message of the same thread.
    beside: Message,
    user: &'a str,
    quote: Option<Quote>,
}

impl<'a> Order<'a> {
    /// Given at a message, by a button or a menu.
    fn at_message(payload: &'a Value, line: &str) -> Option<Self> {
        let (chat, user) = (ChatId::new(payload["channel"]["id"].as_str()?), payload["user"]["id"].as_str()?);
        Some(Order { line: line.to_owned(), chat, beside: Message(payload["message"].clone()), user, quote: None })
    }
}

impl Slack {
    pub(crate) async fn command(&self, payload: &Value) -> Option<Incoming> {
        let text = |name: &str| payload[name].as_str();
        let arguments = self.as_typed(text("text").unwrap_or_default(), self.api.me().await.ok()?).await;
        let line = format!("{} {arguments}", text("command")?.trim_start_matches('/')).trim_end().to_owned();
        let (chat, user) = (ChatId::new(text("channel_id")?), text("user_id")?);
        let order = Order { line, chat, beside: Message::default(), user, quote: None };
        let mut event = self.take_from_anywhere(payload, order).await?;
        event.surroundings.mentions = self.mentions(text("text").unwrap_or_default()).await;
        Some(event)
    }

    pub(crate) async fn shortcut(&self, payload: &Value) -> Option<Incoming> {
        let order = Order::at_message(payload, DELEGATE_THIS.1).filter(|_| payload["callback_id"] == DELEGATE)?;
        let mut quote = self.reader(self.api.me().await.ok()?, &order.chat).quote(&order.beside);
        self.finish_quotes(std::slice::from_mut(&mut quote)).await;
        self.take_from_anywhere(payload, Order { quote: Some(quote), ..order }).await
    }

    pub(crate) async fn press(&self, payload: &Value) -> Option<Incoming> {
        let order = Order::at_message(payload, payload["actions"][0]["value"].as_str()?)?;
        if self.open_form(payload, &order).await.is_some() {
            return None;
        }
        self.take_order(payload, order).await
    }

    /// The Home tab is in no chat, so its buttons count as pressed in their person's direct chat.
    pub(crate) async fn press_at_home(&self, payload: &Value) -> Result<Option<Incoming>, SendError> {
        let place = self.direct_chat_of(payload["user"]["id"].as_str().unwrap_or_default()).await?;
        let mut press = payload.clone();
        press["channel"] = json!({ "id": place.chat });
        Ok(self.press(&press).await)
    }

    pub(crate) async fn submission(&self, payload: &Value) -> Option<Incoming> {
        let mut press: Value = serde_json::from_str(payload["view"]["private_metadata"].as_str()?).ok()?;
        press["user"] = payload["user"].clone();
        let words = payload["view"]["state"]["values"][WORDS][WORDS]["value"].as_str()?;
        self.take_order(payload, Order::at_message(&press, &format!("{} {words}", press["line"].as_str()?))?).await
    }

    /// `None`: the command needs no words, or Slack shows no form, and the chat asks for them instead.
    async fn open_form(&self, payload: &Value, order: &Order<'_>) -> Option<()> {
        let field = SlackBlockPlainTextInputElement::new().with_action_id(WORDS.into()).with_multiline(true);
        let input = SlackInputBlock::new(question_for(&order.line)?.into(), field.into()).with_block_id(WORDS.into());
        let at = &order.beside;
        let message = json!({ "ts": at.ts(), "thread_ts": at.thread(), "parent_user_id": at.parent_user() });
        let press = json!({ "line": order.line, "channel": { "id": order.chat }, "message": message });
        let form = SlackModalView::new("Baton".into(), vec![input.into()])
            .with_submit("Send".into())
            .with_private_metadata(press.to_string());
        let request = SlackApiViewsOpenRequest::new(payload["trigger_id"].as_str()?.into(), SlackView::Modal(form));
        timeout(LOOK_UP_WITHIN, self.api.post::<IgnoredAny>("views.open", &request)).await.ok()?.ok().map(drop)
    }

    /// Slack offers commands where the bot cannot post. Those count as given in their sender's direct chat.
    async fn take_from_anywhere(&self, payload: &Value, order: Order<'_>) -> Option<Incoming> {
        let Ok(Some(chat)) = timeout(LOOK_UP_WITHIN, self.chat_instead_of(&order.chat, order.user)).await else {
            return self.take_order(payload, order).await;
        };
        self.api.respond(payload["response_url"].as_str().unwrap_or_default(), CANNOT_POST);
        self.take_order(payload, Order { chat, beside: Message::default(), ..order }).await
    }

    /// Asked anew each time, since the bot may just have been invited.
    async fn chat_instead_of(&self, chat: &ChatId, user: &str) -> Option<ChatId> {
        if !is_direct(chat) {
            let asked = self.api.get::<IgnoredAny>("conversations.info", &[("channel", Some(chat.as_str()))]).await;
            asked.err().filter(|error| error.is_any(&["channel_not_found"]))?;
        }
        let direct = self.open_direct(&UserId { realm: self.options.id.platform(), id: user.into() }).await.ok()?;
        Some(direct.chat).filter(|direct| direct != chat)
    }

    async fn take_order(&self, payload: &Value, order: Order<'_>) -> Option<Incoming> {
        let key = format!("command-{}", payload["trigger_id"].as_str()?);
        let body = Body::Command { line: order.line, quote: order.quote, attachments: Vec::new() };
        Some(self.incoming(key, &order.chat, &order.beside, order.user, async { body }).await)
    }
}
