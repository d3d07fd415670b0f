//! From a typed line to a [`Command`].

use std::collections::BTreeMap;
use std::str::FromStr;

use super::scanner::Scanner;
use super::{AgentsAction, Applies, COMMANDS, Command, Handoff, help};
use crate::place::{ScheduleAction, When};
use crate::settings::Backend;
use crate::space::{CardState, NoteAction};
use crate::text;

/// The command line that a plain message stands for, if any.
pub fn find_in_message(message: &str) -> Option<String> {
    let message = message.trim();
    if let Some(line) = message.strip_prefix('!') {
        return line.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| line.to_owned());
    }
    if message.trim_end_matches('.').eq_ignore_ascii_case("update handoff") {
        return Some("handoff update".into());
    }
    let (prefix, arguments) = message.split_once(':')?;
    prefix.eq_ignore_ascii_case("handoff").then(|| format!("handoff {arguments}"))
}

#[derive(Debug, PartialEq)]
pub struct Misread {
    /// There is no command of that name, so in a group it may be meant for another bot.
    pub unknown: bool,
    pub message: String,
}

pub fn parse(line: &str) -> Result<Command, Misread> {
    let mut words = Scanner::new(line);
    let name = loop {
        let word = words.next().unwrap_or("help").trim_start_matches(['/', '!']).to_lowercase();
        match word.split('@').next().unwrap_or_default() {
            "baton" => {}
            // Telegram sends this when a chat is first opened.
            "start" => return Ok(Command::Help(None)),
            name => break name.to_owned(),
        }
    };
    let Some(spec) = COMMANDS.iter().find(|spec| spec.name == name) else {
        return Err(Misread {
            unknown: true,
            message: text::unknown("command", &name, COMMANDS.iter().map(|spec| spec.name)),
        });
    };
    let whole = arguments(spec.name, &mut words).and_then(|command| match words.rest() {
        "" => Ok(command),
        extra => Err(format!("I did not understand “{}”.", text::inline(extra, 60))),
    });
    whole.map_err(|problem| Misread { unknown: false, message: format!("{problem}\n\n{}", help::usage(spec)) })
}

fn arguments(name: &str, words: &mut Scanner<'_>) -> Result<Command, String> {
    let word = |words: &mut Scanner<'_>| words.next().map(str::to_owned);
    Ok(match name {
        "agents" => Command::Agents(agents(words)?),
        "delegate" => {
            let route = words.option(&["route"]).map(|(_, route)| route.to_owned());
            Command::Delegate { route, goal: needed(words.rest(), "What should the child do?")? }
        }
        "delegation" => Command::Delegation(backend(words)?),
        "handoff" => handoff(words)?,
        "model" => Command::Model(word(words)),
        "new" => Command::New,
        "resume" => Command::Resume(word(words)),
        "stop" => Command::Stop,
        "status" => Command::Status,
        "orders" => Command::Orders { remove: words.keyword("remove").then(|| number(words)).transpose()? },
        "notes" => Command::Notes(notes(words)?),
        "schedule" => Command::Schedule(schedule(words)?),
        "approve" | "deny" => Command::Decide {
            approve: name == "approve",
            number: (!words.is_empty()).then(|| number(words)).transpose()?,
        },
        "pair" => Command::Pair(needed(words.rest(), "Which code?")?),
        "forget" => Command::Forget { space: words.keyword("space") },
        _ => Command::Help(word(words)),
    })
}

fn needed(text: &str, question: &str) -> Result<String, String> {
    if text.is_empty() { Err(question.into()) } else { Ok(text.into()) }
}

fn number<T: FromStr>(words: &mut Scanner<'_>) -> Result<T, String> {
    words.take(|word| word.parse().ok()).ok_or_else(|| "That needs a number.".into())
}

fn agents(words: &mut Scanner<'_>) -> Result<AgentsAction, String> {
    let child = |words: &mut Scanner<'_>| words.next().ok_or("Which child?")?.parse();
    Ok(if words.keyword("steer") {
        let (early, number, late) = (words.flag("reopen"), child(words)?, words.flag("reopen"));
        AgentsAction::Steer { number, reopen: early || late, text: words.rest().into() }
    } else if words.keyword("stop") {
        AgentsAction::Stop((!words.keyword("all")).then(|| child(words)).transpose()?)
    } else if words.keyword("log") {
        AgentsAction::Log(child(words)?)
    } else if words.keyword("retry") {
        let number = child(words)?;
        let route = words.option(&["route"]).map(|(_, route)| route).or_else(|| words.next());
        AgentsAction::Retry { number, route: route.map(str::to_owned) }
    } else {
        words.keyword("list");
        AgentsAction::List
    })
}

fn backend(words: &mut Scanner<'_>) -> Result<Option<(Backend, Applies)>, String> {
    let early = words.flag("now");
    let Some(name) = words.next() else { return Ok(None) };
    let found = Backend::ALL.into_iter().find(|backend| backend.name() == name.to_lowercase().replace('-', "_"));
    let backend = found.ok_or_else(|| text::unknown("backend", name, Backend::ALL.map(Backend::name)))?;
    Ok(Some((backend, if words.flag("now") || early { Applies::Now } else { Applies::FromNextSession })))
}

fn handoff(words: &mut Scanner<'_>) -> Result<Command, String> {
    if words.keyword("back") {
        return Ok(Command::HandoffBack);
    }
    if words.keyword("update") {
        return Ok(Command::Handoff(Handoff::Update));
    }
    let mut parts: BTreeMap<&str, String> = BTreeMap::new();
    loop {
        // Loose words are the name and then the purpose, which may have lost its quotes.
        let loose = if parts.is_empty() { "name" } else { "purpose" };
        let option = words.option(&["purpose", "output", "target", "to"]);
        let Some((key, value)) = option.or_else(|| Some((loose, words.next()?))) else { break };
        parts.entry(key).and_modify(|so_far| *so_far = format!("{so_far} {value}")).or_insert_with(|| value.into());
    }
    let mut part = |key| parts.remove(key).filter(|value| !value.is_empty());
    match part("to") {
        Some(platform) => Ok(Command::Move { platform: platform.to_lowercase() }),
        None => {
            Handoff::from_parts(part("name"), part("purpose"), part("target"), part("output")).map(Command::Handoff)
        }
    }
}

fn notes(words: &mut Scanner<'_>) -> Result<NoteAction, String> {
    Ok(if words.keyword("card") {
        let (number, state) = (number(words).ok(), words.take(CardState::named));
        NoteAction::Card { number, state, title: words.rest().into() }
    } else if words.keyword("remember") {
        NoteAction::Remember { warm: words.keyword("warm"), text: needed(words.rest(), "Remember what?")? }
    } else if words.keyword("log") {
        NoteAction::Log(needed(words.rest(), "Log what?")?)
    } else if words.keyword("remove") {
        NoteAction::Remove(number(words)?)
    } else {
        NoteAction::Show
    })
}

fn schedule(words: &mut Scanner<'_>) -> Result<ScheduleAction, String> {
    Ok(if words.is_empty() || words.keyword("list") {
        ScheduleAction::List
    } else if words.keyword("remove") {
        ScheduleAction::Remove(number(words)?)
    } else if words.keyword("zone") {
        ScheduleAction::Zone(needed(words.rest(), "Which time zone?")?)
    } else {
        ScheduleAction::Add { when: When::read(words)?, goal: needed(words.rest(), "What should the child do?")? }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(purpose: &str, output: Option<&str>) -> Command {
        Command::Handoff(Handoff::Document { purpose: purpose.into(), output: output.map(Into::into) })
    }

    #[test]
    fn commands_read_as_phones_type_them() {
        for (line, expected) in [
            ("Agents@bot ", Command::Agents(AgentsAction::List)),
            ("baton  /STATUS", Command::Status),
            ("delegation  model_map —now", Command::Delegation(Some((Backend::ModelMap, Applies::Now)))),
            ("handoff Purpose=“fix A & B”", document("fix A & B", None)),
            ("handoff purpose = ‘don’t stop’\noutput=a.md", document("don’t stop", Some("a.md"))),
            ("handoff purpose=fix the login output=a.md", document("fix the login", Some("a.md"))),
            (
                "handoff deep be brief",
                Command::Handoff(Handoff::Takeover { name: "deep".into(), purpose: "be brief".into() }),
            ),
            (
                "delegate route=quick a=b\n  c",
                Command::Delegate { route: Some("quick".into()), goal: "a=b\n  c".into() },
            ),
        ] {
            assert_eq!(parse(line), Ok(expected), "{line}");
        }
    }

    #[test]
    fn mistakes_name_the_choices() {
        for (line, hint) in [
            ("agnets", "Did you mean `agents`?"),
            ("delegation map", "`model_map`"),
            ("agents stop x", "not a child's number"),
            ("handoff target=dev", "What is this handoff for?"),
            ("new thing", "I did not understand “thing”"),
        ] {
            let message = parse(line).unwrap_err().message;
            assert!(message.contains(hint), "{line}: {message}");
        }
    }

    #[test]
    fn every_declared_command_has_its_own_parser() {
        for spec in COMMANDS.iter().filter(|spec| !["help", "baton"].contains(&spec.name)) {
            assert!(!matches!(parse(spec.name), Ok(Command::Help(_))), "{}", spec.name);
        }
    }

    #[test]
    fn no_line_makes_the_parser_panic() {
        let pieces = [
            " ",
            "\n",
            "\"",
            "“",
            "”",
            "’",
            "«",
            "=",
            "—",
            "é",
            "🦀",
            "purpose",
            "to",
            "steer",
            "stop",
            "1.2",
            "9999999999999999999",
            "every",
            "at",
            "cron",
            "in",
            "h",
            "card",
            ":",
            "remove",
            "* ",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        let outcomes = (0..20_000).map(|_| {
            let tail: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            parse(&format!("{} {tail}", COMMANDS[random.usize(..COMMANDS.len())].name)).is_ok()
        });
        assert!((1000..19_000).contains(&outcomes.filter(|ok| *ok).count()), "the lines should be of both kinds");
    }
}
