//! Measures what a conversation keeps through ten handoffs, on a published data set. `docs/handoff.md` has the method.

mod baseline;
mod data;
mod evidence;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::Request;
use baton_bot_core::transcript::{Assistant, CallId, Message, ToolCall};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::Chat;
use clap::Parser;
use serde_json::json;

use crate::baseline::Baseline;
use crate::data::Conversation;
use crate::evidence::Evidence;

const WINDOW_TOKENS: u64 = 8_192;
const HANDOFFS: usize = 10;
/// Of what a search returns, only this much counts.
const RESULT_BYTES: usize = 3_000;

#[derive(Parser)]
struct Options {
    /// LoCoMo's `locomo10.json`, or a folder of BEAM's such as `chats/100K`
    data: PathBuf,
    /// Ask only every Nth question
    #[arg(long, default_value_t = 1, value_name = "N")]
    every: usize,
}

/// The share of one question's evidence that each way has found.
struct Score {
    unasked: f64,
    recall: f64,
    baseline: f64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut scores = Vec::new();
    for conversation in data::read(&options.data)? {
        scores.extend(on_virtual_time(score(&conversation, options.every.max(1)))?);
    }
    ensure!(!scores.is_empty(), "no question has evidence that can be told apart");
    let mean = |of: fn(&Score) -> f64| 100.0 * scores.iter().map(of).sum::<f64>() / scores.len() as f64;
    println!("{} questions. The evidence is", scores.len());
    println!("{:.1} % in the request, unasked", mean(|score| score.unasked));
    println!("{:.1} % in what recall returns", mean(|score| score.recall));
    println!("{:.1} % in what SQLite's FTS5 returns", mean(|score| score.baseline));
    Ok(())
}

async fn score(conversation: &Conversation, every: usize) -> Result<Vec<Score>> {
    let chat = play(&conversation.messages).await;
    let evidence = Evidence::of(&conversation.messages);
    let baseline = Baseline::of(&conversation.messages)?;
    let mut scores = Vec::new();
    for question in conversation.questions.iter().step_by(every) {
        let Some(share_in) = evidence.measure(&question.evidence) else { continue };
        let (request, recalled) = ask(chat.copy().await, &question.text).await;
        let first_bytes = |text: &str| share_in(&text[..text.floor_char_boundary(RESULT_BYTES)]);
        let baseline = first_bytes(&baseline.search(&question.text)?);
        scores.push(Score { unasked: share_in(&request), recall: first_bytes(&recalled), baseline });
    }
    Ok(scores)
}

/// No model writes a brief.
fn no_author(_: &Request) -> Option<String> {
    None
}

async fn play(messages: &[String]) -> Chat {
    let models = ["deep", "main"];
    let mut chat = Chat::start(|settings| {
        for name in models {
            settings.models.entry(ModelName::new(name)).and_modify(|model| model.context_tokens = WINDOW_TOKENS);
        }
    })
    .await;
    let says = |text: &str| Assistant { text: text.into(), ..Assistant::default() };
    let turns = Vec::from_iter(messages.chunks(2));
    for (number, stretch) in turns.chunks(turns.len().div_ceil(HANDOFFS).max(1)).enumerate() {
        for turn in stretch {
            chat.say(&turn[0], &no_author).await;
            chat.answer(says(turn.get(1).map_or("Yes.", String::as_str))).await;
        }
        chat.say(&format!("handoff: {}", models[number % 2]), &no_author).await;
        chat.answer(says("Ready.")).await;
    }
    chat
}

/// The request that carries the question, and what `recall` returns for it.
async fn ask(mut chat: Chat, question: &str) -> (String, String) {
    let request = chat.say(question, &no_author).await;
    let whole = request.messages.iter().map(|message| message.summary(usize::MAX) + "\n").collect();
    let call = ToolCall { id: CallId(0), name: "recall".into(), arguments: json!({"query": question}).to_string() };
    chat.answer(Assistant { calls: vec![call], ..Assistant::default() }).await;
    let messages = chat.next_request(&no_author).await.messages;
    let result = messages.into_iter().rev().find_map(|message| match message {
        Message::Tool(result) => Some(result.text),
        _ => None,
    });
    (whole, result.unwrap_or_default())
}
