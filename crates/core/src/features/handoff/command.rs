//! `/handoff`.

use std::collections::BTreeMap;

use super::takeover::takeover_names;
use crate::base::ids::AdapterId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::step::command::{Command, CommandSpec, Invocation, Suggestions};
use crate::step::sending::Response;
use crate::types::handoff::Handoff;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Settings;
use crate::types::task::Number;

#[derive(Debug, PartialEq)]
pub(crate) enum HandoffCommand {
    /// One that the current session carries out.
    Form(Handoff),
    Back(Option<Number>),
    Go,
    Move {
        platform: String,
    },
    /// A platform or a person, and any purpose.
    To(String),
}

/// Any after these are refused.
const MAX_WORDS: usize = 2_000;

impl Command for HandoffCommand {
    const NAME: &str = "handoff";
    const SUMMARY: &str = "Hand this conversation to another model, agent, person, file or platform";
    const FORMS: &[(&str, &str)] = &[
        ("NAME [PURPOSE]", "a model, personality or profile takes over"),
        ("go", "have it go on, once it has restated the task"),
        (
            "PURPOSE [output=PATH]",
            "write a brief, which is all that another agent needs to go on, and attach it. One word alone needs `purpose=`",
        ),
        ("PURPOSE target=AGENT", "send a brief to a child of that profile"),
        ("PURPOSE target=N", "send a brief to that running child"),
        ("back [N]", "end the takeover, or return what that child has learned"),
        ("[to=]PLATFORM", "move this session there"),
        ("to=PERSON [PURPOSE]", "offer a colleague a brief and your unfinished tasks here"),
        ("to=claude-code", "attach this session as a file that Claude Code resumes. So does `to=codex` for Codex"),
        ("update", "rewrite the standing `HANDOFF.md`"),
    ];
    const SUGGESTIONS: Option<Suggestions> = Some(|settings| {
        let moves = settings.platforms.keys().map(|platform| format!("to={platform}"));
        takeover_names(settings).into_iter().chain(["back".into(), "update".into()]).chain(moves).collect()
    });

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        let mut parts: BTreeMap<&str, String> = BTreeMap::new();
        for _ in 0..MAX_WORDS {
            // Loose words are the name and then the purpose, which may have lost its quotes.
            let loose = if parts.is_empty() { "name" } else { "purpose" };
            let option = words.option(&["purpose", "output", "target", "to"]);
            let Some((key, value)) = option.or_else(|| Some((loose, words.next()?))) else { break };
            parts.entry(key).and_modify(|so_far| so_far.extend([" ", value])).or_insert_with(|| value.into());
        }
        let mut part = |key| parts.remove(key).filter(|value| !value.is_empty());
        if let Some(to) = part("to") {
            if let Ok(agent) = to.parse() {
                return Ok(HandoffCommand::Form(Handoff::Export(agent)));
            }
            return Ok(HandoffCommand::To(part("purpose").map_or(to.clone(), |purpose| format!("{to} {purpose}"))));
        }
        let (name, purpose, target, output) = (part("name"), part("purpose"), part("target"), part("output"));
        let form = match (name, purpose) {
            (Some(first), Some(rest)) if target.is_some() || output.is_some() => {
                Handoff::from_parts(None, Some(format!("{first} {rest}")), target, output)
            }
            (name, purpose) => Handoff::from_parts(name, purpose, target, output),
        };
        form.map(HandoffCommand::of)
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        match self.in_light_of(place.cx.settings) {
            HandoffCommand::Form(form) => place.direct_chat(invocation, Directive::Handoff(form)),
            HandoffCommand::Back(number) => place.ask_back(number, invocation),
            HandoffCommand::To(words) => place.hand_to_person(&words, invocation),
            HandoffCommand::Go => place.direct_chat(invocation, Directive::GoOn),
            HandoffCommand::Move { platform } => place.offer_move(&platform, invocation.by),
        }
    }
}

impl HandoffCommand {
    /// A keyword counts only by itself, as "update the docs" is a purpose.
    fn of(form: Handoff) -> Self {
        let Handoff::Takeover { name, purpose } = &form else { return HandoffCommand::Form(form) };
        match (name.to_lowercase().as_str(), purpose.as_str()) {
            ("update", "") => HandoffCommand::Form(Handoff::Update),
            ("go", "" | "on") => HandoffCommand::Go,
            ("back", "") => HandoffCommand::Back(None),
            ("back", number) if let Ok(number) = number.parse() => HandoffCommand::Back(Some(number)),
            _ => HandoffCommand::Form(form),
        }
    }

    /// A first word that names nobody to take over is a platform, or begins a purpose.
    fn in_light_of(self, settings: &Settings) -> Self {
        if let HandoffCommand::To(words) = &self
            && let Some(platform) = words.split_whitespace().next().map(str::to_lowercase)
            && settings.platforms.contains_key(&AdapterId::new(&platform))
        {
            return HandoffCommand::Move { platform };
        }
        let HandoffCommand::Form(Handoff::Takeover { name, purpose }) = &self else { return self };
        let is_meant = |known: &str| known.rsplit(':').next().is_some_and(|known| known.eq_ignore_ascii_case(name));
        let has_kind = ["model:", "personality:", "profile:"].iter().any(|kind| name.to_lowercase().starts_with(kind));
        if has_kind || takeover_names(settings).iter().any(|known| is_meant(known)) {
            self
        } else if !purpose.is_empty() {
            HandoffCommand::Form(Handoff::Document { purpose: format!("{name} {purpose}"), output: None })
        } else if settings.platforms.keys().any(|platform| is_meant(platform.as_str())) {
            HandoffCommand::Move { platform: name.to_lowercase() }
        } else {
            self
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn handoff_command(&mut self, form: Handoff, by: Requester) {
        let asker = ReplyTo::Person(by.place.clone());
        if form == Handoff::Menu {
            let names = takeover_names(self.cx.settings);
            let text = format!(
                "{}\n\nWho should take over? {}",
                CommandSpec::of::<HandoffCommand>().usage(),
                text::choices(&names)
            );
            let choices = names.into_iter().map(|name| (name.clone(), format!("handoff {name}")));
            return self.post(&by.place, Post::notice(text).with_choices(choices));
        }
        let waits = matches!(form, Handoff::Takeover { .. }) && !self.calls().is_empty();
        let answer = self.hand_off(form, vec![by], &asker);
        let delay = if waits { " It begins when the running tool call ends." } else { "" };
        self.answer(&asker, answer.map(|confirmation| confirmation + delay));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::command::parse_all;

    fn document(purpose: &str, output: Option<&str>) -> Handoff {
        Handoff::Document { purpose: purpose.into(), output: output.map(Into::into) }
    }

    #[test]
    fn it_reads_as_phones_type_it() {
        for (arguments, expected) in [
            ("Purpose=“fix A & B”", document("fix A & B", None)),
            ("purpose = ‘don’t stop’\noutput=a.md", document("don’t stop", Some("a.md"))),
            ("purpose=fix the login output=a.md", document("fix the login", Some("a.md"))),
            ("fix the login output=a.md", document("fix the login", Some("a.md"))),
            ("deep be brief", Handoff::Takeover { name: "deep".into(), purpose: "be brief".into() }),
        ] {
            assert_eq!(parse_all(arguments), Ok(HandoffCommand::Form(expected)), "{arguments}");
        }
    }
}
