//! The steps of `baton init`. Each adds to a [`Draft`], and nothing is saved until all have passed.

pub mod agents;
mod draft;
pub mod hermes;
pub mod model;
pub mod pairing;
pub mod platform;
pub mod search;

use anyhow::{Context, Result, bail};

pub use self::draft::Draft;
use crate::config::suggestion;
use crate::prompt;

/// Which attempt at a step this is.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    /// Flags name the choice, so nothing else is asked but a secret that no variable holds.
    Flagged,
    First,
    /// The last one failed, perhaps for a secret from the environment.
    Again,
}

/// Runs a step until its checks pass. With flags there is nobody to ask again.
async fn until_good(flagged: bool, step: impl AsyncFn(Attempt) -> Result<Option<Draft>>) -> Result<Draft> {
    let mut attempt = if flagged { Attempt::Flagged } else { Attempt::First };
    loop {
        match step(attempt).await {
            Ok(Some(draft)) => return Ok(draft),
            Ok(None) if flagged => bail!("Nothing was written."),
            Ok(None) => {}
            Err(error) if flagged || error.is::<std::io::Error>() => return Err(error),
            Err(error) => eprintln!("{error:#}"),
        }
        eprintln!("Once more. Ctrl+C leaves with nothing written.");
        attempt = Attempt::Again;
    }
}

fn choose(question: &str, choices: &[&str], default: &str) -> Result<String> {
    loop {
        let answer = prompt::ask(&format!("\n{question} ({})", choices.join(", ")), Some(default))?.to_lowercase();
        if choices.contains(&answer.as_str()) {
            return Ok(answer);
        }
        eprintln!("{}", suggestion(&answer, choices));
    }
}

/// Takes a secret from its variable or else from the keyboard. No flag takes one: other users can read arguments.
fn secret(draft: &mut Draft, variable: &str, question: &str, attempt: Attempt) -> Result<String> {
    let at_hand = draft.environment.get(variable).map(str::to_owned);
    let secret = match at_hand {
        Some(secret) if attempt != Attempt::Again => {
            eprintln!("Using {variable} from the environment.");
            secret
        }
        Some(secret) => {
            let typed = prompt::ask_unseen(&format!("{question} [as in {variable}]"))?;
            if typed.is_empty() { secret } else { typed }
        }
        None => prompt::ask_unseen(question).with_context(|| format!("{variable} is not set"))?,
    };
    if !secret.is_empty() {
        draft.secrets.insert(variable.to_owned(), secret.clone());
    }
    Ok(secret)
}
