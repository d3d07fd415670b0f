//! `/delegate`: a person starts a child directly.

use super::check::read_check;
use super::parent::TaskArguments;
use crate::base::scanner::Scanner;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::GatewayMode;
use crate::types::task::Task;
use crate::types::transcript::Message;

const RECENT_MESSAGES: usize = 6;

#[derive(Debug, PartialEq)]
pub(crate) struct Delegate {
    route: Option<String>,
    check: Option<String>,
    card: Option<u32>,
    goal: String,
}

impl Command for Delegate {
    const NAME: &str = "delegate";
    const SUMMARY: &str = "Give a job to a child, which works on it in the background";
    const FORMS: &[(&str, &str)] = &[
        ("[route=NAME] GOAL", "give it a goal"),
        ("check=\"COMMAND\" GOAL", "it is done only when that passes"),
        ("card=N [MORE]", "run a card of the notebook, which then follows it"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        let mut command = Delegate { route: None, check: None, card: None, goal: String::new() };
        while let Some((key, value)) = words.option(&["route", "check", "card"]) {
            match key {
                "card" => {
                    command.card = Some(value.trim_start_matches('#').parse().map_err(|_| "A card has a number.")?)
                }
                "check" => command.check = read_check(Some(value.to_owned()))?,
                _ => command.route = Some(value.to_owned()),
            }
        }
        command.goal =
            if command.card.is_some() { words.rest().into() } else { words.required("What should the child do?")? };
        Ok(command)
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, material, .. }: Invocation) -> Result<Response, String> {
        let Delegate { route, check, card, mut goal } = self;
        // A model may have written the card.
        let provenance = Provenance::of_person(&goal);
        if let Some(number) = card {
            goal = format!("{}\n{goal}", place.cx.card_to_run(number)?).trim_end().into();
        }
        place.session_about(&goal);
        Ok(place.direct(
            by,
            Directive::Delegate { goal, route, check, material, with_recent_turns: true, card, provenance },
        ))
    }
}

impl Step<'_, Session> {
    pub(crate) fn delegate_for(&mut self, by: Requester, task: Result<Task, String>) {
        self.list_as_parent(&by);
        let asker = ReplyTo::Person(by.place.clone());
        match task {
            Ok(task) => self.update_home(SessionUpdate::Delegate(self.spawn_request(
                vec![task],
                vec![by],
                asker,
                GatewayMode::Post,
            ))),
            Err(why) => self.answer(&asker, Err(why)),
        }
    }

    pub(crate) fn plain_task(&self, goal: String, route: Option<String>, context: String) -> Result<Task, String> {
        let backend = self.backend.offering(route.as_deref(), self.cx.settings);
        self.task(
            TaskArguments { goal: Some(goal), context: Some(context), route, ..TaskArguments::default() },
            backend,
        )
    }

    /// What `/delegate` tells a child of the chat. Where that came from is added to `provenance`.
    pub(crate) fn recent_turns(&mut self, provenance: &mut Provenance) -> String {
        let spoken = self.context.iter().filter(|message| !matches!(message, Message::Tool(_))).cloned();
        let unread = self.waiting.iter().map(|waiting| Message::user(&waiting.text));
        let mut recent = Vec::from_iter(spoken.chain(unread).rev().take(RECENT_MESSAGES).map(|m| m.summary(1_500)));
        if recent.is_empty() {
            return String::new();
        }
        recent.reverse();
        let turns = self.frame("the last turns of the chat", &recent.join("\n"));
        provenance.add(self.provenance.of_writing(&turns));
        turns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::command::parse_all;

    #[test]
    fn the_goal_stays_as_it_was_typed() {
        let expected = Delegate {
            route: Some("quick".into()),
            check: Some("make -k test".into()),
            card: None,
            goal: "a=b\n  c".into(),
        };
        assert_eq!(parse_all("check=“make -k test” route=quick a=b\n  c"), Ok(expected));
    }
}
