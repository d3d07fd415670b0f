//! What models, outside agents and commands are asked and answer in a script.

use baton_bot_core::brief::draft;
use baton_bot_core::ports::models::{Failure, ModelError, Reply};
use baton_bot_core::transcript::{Assistant, CallId, Message, ToolCall, Usage};

use super::{Checked, check, expect};
use crate::desk::{Answer, Ask, Desk};

pub fn act(desk: &Desk, who: &[&str], what: &str) -> Checked {
    let (role, verb) = match who {
        [role @ .., "is", "idle"] => (role, "is idle"),
        [role @ .., verb @ ("sees" | "lacks")] => (role, *verb),
        role => (role, "answers"),
    };
    let open = desk.calls().into_iter().rfind(|call| call.is_open() && plays(&call.ask, role));
    if verb == "is idle" {
        return expect(open.is_none(), "it has a request open");
    }
    let call = open.ok_or("it has no request open")?;
    match verb {
        "answers" => call.answer(answer(what)),
        verb => check(verb, &what.replace("\\n", "\n"), &shown(&call.ask))?,
    }
    Ok(())
}

fn plays(ask: &Ask, role: &[&str]) -> bool {
    match (ask, role) {
        (Ask::Model(request), ["author"]) => request.system == draft::SYSTEM,
        (Ask::Model(request), ["model"]) => {
            request.urgent && ![draft::SYSTEM, draft::PICKING].contains(&&*request.system)
        }
        (Ask::Model(request), ["picker"]) => request.system == draft::PICKING,
        (Ask::Model(request), ["child", goal @ ..]) => {
            !request.urgent
                && request.messages[0].summary(usize::MAX).contains(&format!("Your goal: {}", goal.join(" ")))
        }
        (Ask::Agent(_), ["agent"]) | (Ask::Shell(_), ["shell"]) => true,
        _ => false,
    }
}

/// A request as text, for patterns to match.
pub fn shown(ask: &Ask) -> String {
    match ask {
        Ask::Model(request) => {
            let tools = request
                .tools
                .iter()
                .map(|tool| format!("tool {} {} {}", tool.name, tool.description, tool.parameters.json()));
            let messages = request.messages.iter().map(|message| match message {
                Message::User { text, images } => {
                    let pictures = images.iter().map(|image| format!(" <image of {} bytes>", image.bytes.len()));
                    format!("user: {text}{}", pictures.collect::<String>())
                }
                other => other.summary(usize::MAX),
            });
            [format!("on {}.", request.model), request.system.clone()]
                .into_iter()
                .chain(tools)
                .chain(messages)
                .collect::<Vec<_>>()
                .join("\n")
        }
        Ask::Agent(prompt) => format!("as {}.\n{}\n{}", prompt.workspace.profile, prompt.briefing, prompt.text),
        Ask::Shell(job) => job.arguments.to_string(),
    }
}

fn answer(what: &str) -> Answer {
    if let Some(cause) = what.strip_prefix("✗ ") {
        let kind = match cause {
            "overflow" => Failure::Overflow,
            "away" => Failure::Away,
            "no credit" => Failure::Account,
            _ if cause.starts_with('4') => Failure::Refused,
            _ => Failure::Unavailable,
        };
        return Answer::Whole(Err(ModelError { kind, cause: cause.into() }));
    }
    if let Some(more) = what.strip_suffix(" …") {
        return Answer::Streams(more.into());
    }
    if let Some(what) = what.strip_prefix("may I ") {
        return Answer::NeedsLeave(what.replace("\\n", "\n"));
    }
    let mut pieces = what.trim_end_matches(" ✂").split("→ ");
    let text = pieces.next().unwrap_or_default().trim().replace("\\n", "\n");
    let calls = pieces.map(|call| call.split_once(' ').unwrap_or((call, "")));
    let calls = calls.map(|(name, arguments)| ToolCall {
        id: CallId(0),
        name: name.into(),
        arguments: arguments.trim().into(),
    });
    let message = Assistant { text, calls: calls.collect(), reasoning: None };
    Answer::Whole(Ok(Reply {
        message,
        truncated: what.ends_with('✂'),
        usage: Usage { input: 900, cached: 0, output: 100 },
        ..Reply::default()
    }))
}
