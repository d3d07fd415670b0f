//! `/retry`: the last question is asked again.

use crate::base::scanner::Scanner;
use crate::state::place::Place;
use crate::state::session::{Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::inputs::session::Directive;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::task_request::TaskAction;

pub(crate) struct Retry;

impl Command for Retry {
    const NAME: &str = "retry";
    const SUMMARY: &str = "Ask the last question again";

    fn parse(_: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Retry)
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        if place.act_on_author(&invocation, TaskAction::Retry { route: None }) {
            return Ok(Response::Deferred);
        }
        Ok(place.direct_author(invocation, Directive::AskAgain))
    }
}

impl Step<'_, Session> {
    pub(crate) fn ask_again(&mut self, by: Requester) {
        let refusal = match self.last_people.as_slice() {
            _ if self.turn.is_some() => "A turn is in progress. `/stop` ends it.",
            [] => "Nothing has been asked in this session.",
            // The question keeps the rights of those who asked it.
            asked_by => {
                let people = [by].into_iter().chain(asked_by.iter().cloned()).collect();
                let text = "[The person asks you to answer their last request again.]".into();
                return self.queue(Waiting { text, people, wakes: Wakes::Yes, ..Waiting::default() });
            }
        };
        self.post(&by.place, Post::failure(refusal));
    }
}
