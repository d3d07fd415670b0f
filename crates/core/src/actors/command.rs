//! The table of chat commands, and what is made from it: the parser, `/help` and completion.

use crate::actors::deciding::Decide;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::features::chat::model::Model;
use crate::features::chat::retry::Retry;
use crate::features::chat::status::Status;
use crate::features::chat::stop::Stop;
use crate::features::delegation::agents_command::Agents;
use crate::features::delegation::command::Delegate;
use crate::features::delegation::routing::DelegationCommand;
use crate::features::forgetting::Forget;
use crate::features::handoff::command::HandoffCommand;
use crate::features::handoff::resume::Resume;
use crate::features::linking::LinkCommand;
use crate::features::memory::notebook::Notes;
use crate::features::memory::orders::Orders;
use crate::features::pairing::Pair;
use crate::features::search::command::Recall;
use crate::features::sessions::New;
use crate::features::sign_in::Dashboard;
use crate::features::users::Users;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation, Parsed};
use crate::step::sending::Response;
use crate::types::schedule::ScheduleAction;
use crate::types::settings::Settings;

pub use crate::step::command::CommandSpec;
pub use crate::types::task::AgentsAction;

pub const COMMANDS: &[CommandSpec] = &[
    CommandSpec::of::<Delegate>().under("Work in the background"),
    CommandSpec::of::<Agents>(),
    CommandSpec::of::<ScheduleAction>(),
    CommandSpec::of::<Decide<true>>(),
    CommandSpec::of::<Decide<false>>(),
    CommandSpec::of::<DelegationCommand>(),
    CommandSpec::of::<HandoffCommand>().under("This conversation"),
    CommandSpec::of::<Model>(),
    CommandSpec::of::<Status>(),
    CommandSpec::of::<Stop>(),
    CommandSpec::of::<Retry>(),
    CommandSpec::of::<New>(),
    CommandSpec::of::<Resume>(),
    CommandSpec::of::<Recall>().under("What I remember"),
    CommandSpec::of::<Orders>(),
    CommandSpec::of::<Notes>(),
    CommandSpec::of::<Forget>(),
    CommandSpec::of::<LinkCommand>().under("People and devices"),
    CommandSpec::of::<Dashboard>(),
    CommandSpec::of::<Pair>(),
    CommandSpec::of::<Users>(),
    CommandSpec::of::<Help>().under("Help"),
    // `parse` skips this word where a command follows it.
    CommandSpec {
        name: "baton",
        summary: "Run any Baton command",
        forms: &[("NAME [ARGS]", "for where `/NAME` is taken")],
        ..CommandSpec::of::<Help>()
    },
];

/// An entry in the menu of every message, and the command that it runs in reply to that message.
pub const DELEGATE_THIS: (&str, &str) =
    ("Delegate this", "delegate Handle this message: do what it asks, or look into what it reports.");

/// What a form should ask, where a button's command still needs a person's words after it.
pub fn question_for(line: &str) -> Option<String> {
    let number = line.strip_prefix("agents steer ").filter(|number| !number.contains(' '))?;
    Some(format!("What should {number} do?"))
}

/// The command line that a plain message stands for, if any.
pub(crate) fn find_in_message(message: &str) -> Option<String> {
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
pub(crate) struct Misread {
    /// There is no command of that name, so in a group it may be meant for another bot.
    pub unknown: bool,
    pub message: String,
}

pub(crate) fn parse(line: &str) -> Result<Parsed, Misread> {
    let mut words = Scanner::new(line);
    let name = loop {
        let word = words.next().unwrap_or(Help::NAME).trim_start_matches(['/', '!']).to_lowercase();
        match word.split('@').next().unwrap_or_default() {
            "baton" => {}
            // Telegram sends this when a chat is first opened.
            "start" => return parse(Help::NAME),
            name => break name.to_owned(),
        }
    };
    let spec = find(&name).map_err(|message| Misread { unknown: true, message })?;
    let misread = |problem| Misread { unknown: false, message: format!("{problem}\n\n{}", spec.usage()) };
    (spec.parse)(words.rest()).map_err(misread)
}

/// As in "/var is full again": several words, of which the first is nothing like a command.
pub(crate) fn is_sentence(line: &str) -> bool {
    let Some((first, _)) = line.trim().split_once(char::is_whitespace) else { return line.trim().contains('/') };
    let first = text::line(first, 60).to_lowercase();
    let is_near = |name: &str| strsim::damerau_levenshtein(&first, name) <= if name.len() > 5 { 2 } else { 1 };
    matches!(parse(&first), Err(Misread { unknown: true, .. })) && !COMMANDS.iter().any(|spec| is_near(spec.name))
}

/// What stops work is never held back.
pub(crate) fn is_brake(line: &str) -> bool {
    let mut words = Scanner::new(line);
    words.keyword("baton");
    words.keyword("agents");
    words.keyword("stop") || words.keyword("deny")
}

fn find(name: &str) -> Result<&'static CommandSpec, String> {
    let spec = COMMANDS.iter().find(|spec| spec.name.eq_ignore_ascii_case(name.trim_start_matches(['/', '!'])));
    spec.ok_or_else(|| {
        let guess = likely_command(name).map(|meant| format!(" Did you mean `/{meant}`?")).unwrap_or_default();
        format!("There is no command “{}”.{guess} `/help` lists them.", text::inline(name, 60))
    })
}

/// The one that is a typing mistake away, or that other bots call so.
fn likely_command(typed: &str) -> Option<&'static str> {
    let typed = text::line(typed, 60).to_lowercase();
    let meant = match typed.as_str() {
        "tasks" | "jobs" | "children" | "list" | "board" | "steer" | "accept" | "diff" => "agents",
        "background" | "spawn" | "run" => "delegate",
        "cancel" | "abort" => "stop",
        "reset" | "clear" => "new",
        "sessions" | "history" => "resume",
        "search" | "find" => "recall",
        "remember" | "memory" | "todo" => "notes",
        "remind" | "cron" => "schedule",
        "cost" | "usage" => "status",
        _ => return text::nearest(&typed, COMMANDS.iter().map(|spec| spec.name)),
    };
    Some(meant)
}

/// Whole argument strings that `typed` may be the start of.
pub fn complete(command: &str, typed: &str, settings: &Settings) -> Vec<String> {
    let suggestions = find(command).ok().and_then(|spec| spec.suggestions);
    let typed = typed.trim_start().to_lowercase();
    let all = suggestions.into_iter().flat_map(|suggest| suggest(settings));
    all.filter(|choice| choice.to_lowercase().starts_with(&typed)).collect()
}

const THINGS_TO_TRY: &str = "**Three things to try**
1. Ask me anything, with a file if you like.
2. `/delegate compare these three vendors` starts a *child*: an agent that works in the background, and posts its result here.
3. `/handoff` passes our conversation to another model, agent, person or platform, with no need to explain it again.";

struct Help(Option<String>);

impl Command for Help {
    const NAME: &str = "help";
    const SUMMARY: &str = "List the commands";
    const FORMS: &[(&str, &str)] = &[("NAME", "explain one")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Help(words.next().map(str::to_owned)))
    }

    fn run(self, _: &mut Step<'_, Place>, _: Invocation) -> Result<Response, String> {
        if let Some(name) = self.0 {
            return Ok(Response::Text(find(&name)?.usage()));
        }
        let entry = |spec: &CommandSpec| {
            let heading = spec.heading.map(|heading| format!("\n\n**{heading}**")).unwrap_or_default();
            format!("{heading}\n- `/{}` {}", spec.name, spec.summary)
        };
        let footer = "`/help NAME` explains one. Each also works as a plain message, such as `!agents`.";
        Ok(Response::Text(format!("{THINGS_TO_TRY}{}\n\n{footer}", String::from_iter(COMMANDS.iter().map(entry)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_phones_type_them() {
        for line in ["Agents@bot ", "baton  /STATUS", "baton", "start 123"] {
            assert_eq!(parse(line).err(), None, "{line}");
        }
    }

    #[test]
    fn mistakes_name_the_choices() {
        for (line, hint) in [
            ("agnets", "Did you mean `/agents`?"),
            ("cancel", "Did you mean `/stop`?"),
            ("delegation map", "`model_map`"),
            ("agents stop x", "not a child's number"),
            ("handoff target=dev", "What is this handoff for?"),
            ("new thing", "I did not understand “thing”"),
        ] {
            let message = parse(line).err().unwrap().message;
            assert!(message.contains(hint), "{line}: {message}");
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
