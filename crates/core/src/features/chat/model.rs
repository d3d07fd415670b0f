//! `/model`: another model goes on, with no brief.

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation, Suggestions};
use crate::step::sending::Response;
use crate::types::inputs::session::Directive;
use crate::types::inputs::space::SpaceInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::Answer;

pub(crate) struct Model(Option<String>);

impl Command for Model {
    const NAME: &str = "model";
    const SUMMARY: &str = "See or change the model";
    const FORMS: &[(&str, &str)] = &[("NAME", "switch to that model")];
    const SUGGESTIONS: Option<Suggestions> = Some(|settings| settings.models.keys().map(ToString::to_string).collect());

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Model(words.next().map(str::to_owned)))
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        place.direct_chat(invocation, Directive::Model(self.0))
    }
}

impl Step<'_, Session> {
    pub(crate) fn model_menu(&self) -> Post {
        let names = self.cx.settings.models.keys();
        let text = format!(
            "This session is on `{}`. `/model NAME` switches: {}.",
            self.agent.model,
            text::choices(names.clone())
        );
        Post::notice(text).with_choices(names.map(|name| (name.to_string(), format!("model {name}"))))
    }

    pub(crate) fn set_model(&mut self, typed: &str, by: &Requester) -> Answer {
        let names = self.cx.settings.models.keys();
        let found = names.clone().find(|name| name.as_str().eq_ignore_ascii_case(typed));
        let model = found.ok_or_else(|| text::unknown("model", typed, names))?;
        if self.agent.is_outside(self.cx.settings) {
            return Err(format!("An outside agent chooses its own model. `/handoff {model}` takes over from it."));
        }
        self.cx.may_have("model", model, &self.cx.settings.reserved.models, std::slice::from_ref(by))?;
        self.emit(SessionEvent::ModelSet(model.clone()));
        self.agent_changed();
        let threads = if self.opens_threads() { ", and so are new threads here" } else { "" };
        Ok(format!("This session is now on `{model}`{threads}.{}", self.who_chose(by)))
    }

    /// A sentence to add where others share the session.
    pub(crate) fn who_chose(&self, by: &Requester) -> String {
        if self.group { format!(" {} chose that.", text::inline(&by.person.name, 60)) } else { String::new() }
    }

    /// It is a channel's own session, and the talk goes on in threads.
    fn opens_threads(&self) -> bool {
        self.group && self.home.thread.is_none() && self.cx.chat_options(&self.home).reply_in_thread
    }

    pub(crate) fn agent_changed(&mut self) {
        if self.opens_threads() {
            let chosen = (!self.agent.follows_profile).then(|| self.agent.model.clone());
            self.tell_space(&self.space.clone(), SpaceInput::SetThreadModel(chosen));
        }
        self.update_standing_file(None, None);
    }
}
