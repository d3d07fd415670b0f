//! Reads the data sets as their authors publish them. Baton ships none.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::Value;

pub struct Conversation {
    /// The person's and the model's, in turn.
    pub messages: Vec<String>,
    pub questions: Vec<Question>,
}

pub struct Question {
    pub text: String,
    /// The positions of the messages that answer it.
    pub evidence: Vec<usize>,
}

pub fn read(path: &Path) -> Result<Vec<Conversation>> {
    if !path.is_dir() {
        return items(&json(path)?).map(locomo).collect();
    }
    let mut folders: Vec<_> = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    folders.sort();
    folders.iter().filter(|folder| folder.is_dir()).map(|folder| beam(folder)).collect()
}

fn json(path: &Path) -> Result<Value> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn locomo(sample: &Value) -> Result<Conversation> {
    /// Its questions have no answer.
    const ADVERSARIAL: u64 = 5;
    let turn_id = Regex::new(r"D:?(\d+):(\d+)")?;
    let ids_in = |text: &str| -> Vec<(u32, u32)> {
        turn_id.captures_iter(text).filter_map(|id| Some((id[1].parse().ok()?, id[2].parse().ok()?))).collect()
    };
    let days = sample["conversation"].as_object().context("this is not LoCoMo: a sample has no conversation")?;
    let turns = days.values().flat_map(items).filter_map(|turn| Some((ids_in(text(&turn["dia_id"])).pop()?, turn)));
    let turns = BTreeMap::from_iter(turns);
    let question = |asked: &Value| {
        let ids = items(&asked["evidence"]).flat_map(|id| ids_in(text(id)));
        let evidence = ids.filter_map(|id| turns.keys().position(|known| *known == id)).collect();
        Question { text: text(&asked["question"]).into(), evidence }
    };
    Ok(Conversation {
        messages: turns.values().map(|turn| format!("{}: {}", text(&turn["speaker"]), text(&turn["text"]))).collect(),
        questions: items(&sample["qa"]).filter(|asked| asked["category"] != ADVERSARIAL).map(question).collect(),
    })
}

fn beam(folder: &Path) -> Result<Conversation> {
    let batches = json(&folder.join("chat.json"))?;
    let messages = Vec::from_iter(items(&batches).flat_map(|batch| items(&batch["turns"])).flat_map(items));
    let question = |asked: &Value| {
        let ids = numbers(&asked["source_chat_ids"]).into_iter();
        let evidence = ids.filter_map(|id| messages.iter().position(|message| message["id"] == id)).collect();
        Question { text: text(&asked["question"]).into(), evidence }
    };
    let kinds = json(&folder.join("probing_questions/probing_questions.json"))?;
    Ok(Conversation {
        messages: messages.iter().map(|message| text(&message["content"]).into()).collect(),
        questions: kinds.as_object().into_iter().flatten().flat_map(|(_, all)| items(all)).map(question).collect(),
    })
}

/// At any depth.
fn numbers(value: &Value) -> Vec<u64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values().flat_map(numbers).collect(),
        other => other.as_u64().into_iter().collect(),
    }
}
