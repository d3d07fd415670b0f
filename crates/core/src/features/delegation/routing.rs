//! Which agent a child runs on, and `/delegation`, which chooses among the ways to decide that.

use crate::base::ids::{ModelName, RouteName};
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation, Suggestions};
use crate::step::sending::Response;
use crate::types::agent::Agent;
use crate::types::inputs::session::Directive;
use crate::types::inputs::space::SpaceInput;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::{Backend, Settings};

#[derive(Debug, PartialEq)]
pub(crate) enum DelegationCommand {
    Show,
    Choose(Backend, Applies),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Applies {
    FromNextSession,
    Now,
}

impl Command for DelegationCommand {
    const NAME: &str = "delegation";
    const SUMMARY: &str = "See or choose which models and agents do delegated work";
    const FORMS: &[(&str, &str)] =
        &[("BACKEND [--now]", "choose for the next session, or with `--now` for this one too")];
    const SUGGESTIONS: Option<Suggestions> = Some(|_| {
        Backend::ALL
            .iter()
            .flat_map(|backend| [backend.name().to_owned(), format!("{} --now", backend.name())])
            .collect()
    });

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        let flag_came_first = words.flag("now");
        let Some(name) = words.next() else { return Ok(DelegationCommand::Show) };
        let found = Backend::ALL.into_iter().find(|backend| backend.name() == name.to_lowercase().replace('-', "_"));
        let backend = found.ok_or_else(|| text::unknown("backend", name, Backend::ALL.map(Backend::name)))?;
        let applies = if words.flag("now") || flag_came_first { Applies::Now } else { Applies::FromNextSession };
        Ok(DelegationCommand::Choose(backend, applies))
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        Ok(match self {
            DelegationCommand::Show => place.direct(by, Directive::ShowRoutes),
            DelegationCommand::Choose(backend, applies) => place.set_backend(backend, applies, by),
        })
    }
}

impl Step<'_, Place> {
    fn set_backend(&mut self, backend: Backend, applies: Applies, by: Requester) -> Response {
        let name = backend.name();
        let routeless = backend != Backend::Default && backend.routes(self.cx.settings).is_empty();
        let warning = if routeless { " It has no routes yet: `baton delegation config` adds some." } else { "" };
        let confirmation = match applies {
            Applies::Now => {
                format!("{} (`{name}`) from the next turn, and in new sessions.{warning}", backend.meaning())
            }
            Applies::FromNextSession => {
                format!("Saved `{name}` for the next `/new`. `/delegation {name} --now` applies it here too.{warning}")
            }
        };
        // The session is opened first in either case, so that "the next session" is never this one.
        self.session_about("");
        if applies == Applies::Now {
            self.direct(by.clone(), Directive::SetBackend(backend));
        }
        self.tell_space(
            &self.space_id(),
            SpaceInput::SetBackend { backend, asker: ReplyTo::Person(by.place), confirmation },
        );
        Response::Deferred
    }
}

impl Step<'_, Session> {
    pub(crate) fn route_menu(&self) -> Post {
        let settings = self.cx.settings;
        let next = self.cx.space.backend.unwrap_or(settings.delegation.backend);
        let mut lines = vec![format!("{} (`{}`).", self.backend.meaning(), self.backend.name())];
        if next != self.backend {
            lines.push(format!("After `/new`, that changes to `{}`.", next.name()));
        }
        if Backend::ALL.iter().all(|backend| backend.routes(settings).is_empty()) {
            lines.push(
                "To have other models or agents for some jobs, add routes with `baton delegation config`.".into(),
            );
        }
        for backend in Backend::ALL {
            let routes = backend.routes(settings);
            let listed: String =
                routes.iter().map(|(name, about)| format!("\n- `{name}` {}", text::inline(about, 120))).collect();
            lines.extend((!routes.is_empty()).then(|| format!("**{}**{listed}", text::inline(backend.name(), 20))));
        }
        let choices = Backend::ALL.map(|backend| (backend.name().to_owned(), format!("delegation {}", backend.name())));
        Post::notice(lines.join("\n\n")).with_choices(choices)
    }
}

impl Backend {
    fn meaning(self) -> &'static str {
        match self {
            Backend::Default => "All delegated work goes to one model",
            Backend::ModelMap => "I pick a model for each delegated job",
            Backend::ProfileRoutes => "I pick an agent, with its own tools, for each delegated job",
        }
    }

    /// The routes that it offers, each with its description.
    pub fn routes(self, settings: &Settings) -> Vec<(&RouteName, &str)> {
        let delegation = &settings.delegation;
        match self {
            Backend::Default => Vec::new(),
            Backend::ModelMap => delegation.model_map.iter().map(|(name, r)| (name, &*r.description)).collect(),
            Backend::ProfileRoutes => {
                delegation.profile_routes.iter().map(|(name, r)| (name, &*r.description)).collect()
            }
        }
    }

    /// A person may name any route that the config has, whichever backend the model picks from.
    pub(crate) fn offering(self, route: Option<&str>, settings: &Settings) -> Backend {
        let offers = |backend: &Backend| backend.routes(settings).iter().any(|(name, _)| Some(name.as_str()) == route);
        [self].into_iter().chain(Backend::ALL).find(offers).unwrap_or(self)
    }

    /// The route that a child of `parent` takes, and the agent at its end.
    pub(crate) fn resolve(
        self,
        asked: Option<&str>,
        parent: &Agent,
        settings: &Settings,
    ) -> Result<(RouteName, Agent), String> {
        let delegation = &settings.delegation;
        let on = |model: &ModelName| parent.on(model.clone());
        let route = RouteName::new(asked.map(str::trim).filter(|name| !name.is_empty()).unwrap_or("default"));
        let routed = match self {
            Backend::Default => None,
            Backend::ModelMap => delegation.model_map.get(&route).map(|route| on(&route.target)),
            Backend::ProfileRoutes => {
                let agent = delegation.profile_routes.get(&route).and_then(|r| Agent::of(&r.target, settings));
                agent.map(|agent| agent.after(parent, settings))
            }
        };
        let usual = (route.as_str() == "default").then(|| on(delegation.model.as_ref().unwrap_or(&parent.model)));
        let names = self.routes(settings).into_iter().map(|(name, _)| name.as_str()).chain(["default"]);
        let agent = routed.or(usual).ok_or_else(|| text::unknown("route", route.as_str(), names))?;
        Ok((route, agent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::command::parse_all;

    #[test]
    fn a_long_dash_begins_a_flag() {
        assert_eq!(parse_all(" model_map —now"), Ok(DelegationCommand::Choose(Backend::ModelMap, Applies::Now)));
    }
}
