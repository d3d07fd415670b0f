//! A chat's notebook: its cards, memories and log.

use axum::http::Method;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::programs::{self, Ask, NoteAction, NoteKind, Plan};
use baton_bot_core::space::Space;
use baton_bot_runtime::door::promptly;
use baton_bot_runtime::inspect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;
use crate::views::rfc3339;

/// Each list has the latest last.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Notebook {
    pub cards: Vec<Card>,
    pub memories: Vec<Memory>,
    pub log: Vec<LogLine>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub number: u32,
    pub state: CardState,
    pub text: String,
    /// The id of the task that it follows.
    pub task: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardState {
    #[default]
    Planned,
    InProgress,
    Done,
    Blocked,
}

const STATES: [(CardState, programs::CardState); 4] = [
    (CardState::Planned, programs::CardState::Planned),
    (CardState::InProgress, programs::CardState::InProgress),
    (CardState::Done, programs::CardState::Done),
    (CardState::Blocked, programs::CardState::Blocked),
];

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub number: u32,
    pub text: String,
    /// Otherwise every new session is given it.
    pub warm: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LogLine {
    pub at: String,
    pub text: String,
}

async fn read(call: &Call, place: &PlaceId) -> Result<Notebook, Problem> {
    let space: Space = promptly(inspect::read(&*call.door().store, &call.access.origin(place).space().actor())).await?;
    let log = space.notebook.log.into_iter().map(|(at, text)| LogLine { at: rfc3339(at), text }).collect();
    let mut book = Notebook { log, ..Notebook::default() };
    for programs::Note { number, kind, text, task, .. } in space.notebook.notes {
        match kind {
            NoteKind::Card(stored) => {
                let state = STATES.iter().find(|(_, own)| *own == stored).map(|(state, _)| *state).unwrap_or_default();
                book.cards.push(Card { number, state, text, task: task.map(|id| id.to_string()) });
            }
            memory => book.memories.push(Memory { number, text, warm: memory == NoteKind::WarmMemory }),
        }
    }
    Ok(book)
}

/// Read the chat's task cards, memories and log.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetNotes {
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

impl Operation for GetNotes {
    const NAME: &'static str = "get_notes";
    const METHOD: Method = Method::GET;
    const PATH: &'static str = "/v1/notes";

    type Output = Notebook;

    async fn run(self, call: &Call) -> Result<Outcome<Notebook>, Problem> {
        let place = call.place(self.chat.as_deref())?;
        call.check_readable(&place).await?;
        read(call, &place).await.map(Outcome::done)
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Card,
    Remember,
    RememberWarm,
    Log,
    Remove,
}

/// Add or change a card, keep a memory, add to the log, or remove a card or memory. Gives the whole notebook.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteNote {
    pub action: Action,
    #[schemars(length(max = 500))]
    pub text: Option<String>,
    /// The card to change, or the card or memory to remove.
    pub number: Option<u32>,
    pub state: Option<CardState>,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

impl Operation for WriteNote {
    const NAME: &'static str = "write_note";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/notes";

    type Output = Notebook;

    async fn run(self, call: &Call) -> Result<Outcome<Notebook>, Problem> {
        let place = call.place(self.chat.as_deref())?;
        call.check_readable(&place).await?;
        let (text, number) = (self.text.unwrap_or_default(), self.number);
        let needs_text = !matches!((self.action, number), (Action::Remove, _) | (Action::Card, Some(_)));
        if needs_text {
            call.check_text("text", &text)?;
        }
        let state = STATES.iter().find(|(state, _)| Some(*state) == self.state).map(|(_, own)| *own);
        let action = match self.action {
            Action::Card => NoteAction::Card { number, state, title: text, plan: Plan::default() },
            Action::Remember => NoteAction::Remember { warm: false, text },
            Action::RememberWarm => NoteAction::Remember { warm: true, text },
            Action::Log => NoteAction::Log(text),
            Action::Remove => {
                NoteAction::Remove(number.ok_or_else(|| Problem::invalid("number", "Say which to remove."))?)
            }
        };
        let is_done = call.ask(&call.request_id()?, &place, Ask::Note(action)).await?;
        Ok(Outcome { value: read(call, &place).await?, is_done })
    }
}
