//! The commands that a session answers itself. None of them waits for its model or its tools.

use super::Event;
use super::inputs::Directive;
use super::state::{CallState, Session, Waiting, Wakes};
use crate::actor::Step;
use crate::brief::draft::Draft;
use crate::brief::{MAX_ORDER_CHARS, MAX_ORDERS, OrderChange};
use crate::effect::{Answer, Hint, ReplyTo};
use crate::post::Post;
use crate::rights::Requester;
use crate::settings::Backend;
use crate::spending::Spent;
use crate::text;

impl Step<'_, Session> {
    pub(super) fn obey(&mut self, by: Requester, directive: Directive) {
        let place = by.place.clone();
        let answer = match directive {
            Directive::Delegate { goal, route, quote, with_recent_turns } => {
                let context = self.chat_context(quote, with_recent_turns);
                return self.delegate_for(by, goal, route, context);
            }
            Directive::Retry { route, parent } => return self.retry(by, route.as_deref(), parent),
            Directive::Handoff(form) => return self.handoff_command(form, by),
            Directive::SetBackend(backend) => return self.emit(Event::BackendSet(backend)),
            Directive::ShowRoutes => return self.post(&place, self.routes()),
            Directive::Model(None) => return self.post(&place, self.models()),
            Directive::Model(Some(name)) => self.set_model(&name),
            Directive::HandBack => self.hand_back(by),
            Directive::Stop => self.stop(&by),
            Directive::Status => Ok(self.status(&by)),
            Directive::Orders { remove: None } => Ok(self.list_orders()),
            Directive::Orders { remove: Some(number) } => self.remove_order(number, &by),
            Directive::Log => Ok(self.show_log()),
        };
        self.answer(&ReplyTo::Person(place), answer);
    }

    pub(super) fn shelve(&mut self) {
        self.interrupt();
        self.emit(Event::Shelved);
        self.hint(Hint::Release(self.id().clone()));
    }

    /// Ends the turn. What was waiting stays in the conversation, and starts no other.
    fn interrupt(&mut self) -> bool {
        let busy = self.turn.is_some() || self.waiting.iter().any(|waiting| waiting.wakes != Wakes::No);
        if busy {
            self.abandon_turn("The person stopped this turn.");
            let gathering: Vec<_> = self.waiting.iter().filter_map(|waiting| waiting.gathering).collect();
            gathering.into_iter().for_each(|effect| self.cancel(effect));
            self.emit(Event::Read(self.waiting.len()));
            self.emit(Event::Noted("[The person stopped that turn. Do not take it up again unless they ask.]".into()));
        }
        busy
    }

    fn stop(&mut self, by: &Requester) -> Answer {
        if !self.people().is_empty() && !self.people().iter().any(|owner| self.cx.may_direct(by, owner.user())) {
            return Err("Only the person who asked, or an admin, can stop this turn.".into());
        }
        let stopped = if self.interrupt() { "⏹ Stopped this turn." } else { "No turn is in progress." };
        Ok(match self.running.as_slice() {
            [] => stopped.into(),
            _ => format!("{stopped} Still running:\n{}\n\n`/agents stop all` ends those.", self.running_list()),
        })
    }

    fn running_list(&self) -> String {
        self.running.iter().map(|(number, goal)| format!("\n- {number} · {}", text::inline(goal, 60))).collect()
    }

    fn status(&self, by: &Requester) -> String {
        let cx = &self.cx;
        let state = match (&self.turn, self.calls().iter().find(|call| !matches!(call.state, CallState::Ended(_)))) {
            (None, _) => "idle".into(),
            (_, Some(call)) if call.state == CallState::Approving => "waiting for an approval".into(),
            (_, Some(call)) => format!("running {}", text::inline(&call.call.name, 64)),
            _ => "thinking".into(),
        };
        let room = self.room_now(cx);
        let mut lines = vec![
            format!("**Session** `{}`: {state}", self.id().short()),
            format!("**Agent** {}", text::inline(&self.agent.describe(cx.settings), 120)),
            format!("**Window** {} % full", (self.size_from(0, room) * 100 / room).min(100)),
            format!("**Spent** {}", self.spent.summary()),
            format!(
                "**Children** {} running, on `{}`; today {}",
                self.running.len(),
                self.backend.name(),
                cx.space.spent_on(cx.now.day()).summary()
            ),
        ];
        // Dead letters are from every chat, so they are shown in an admin's direct chat alone.
        let dead = &cx.access.dead_letters;
        if !dead.is_empty() && cx.is_admin(by) && !self.group {
            lines.push(format!(
                "**Undeliverable** {}, the latest first:",
                text::count(dead.len(), "message", "messages")
            ));
            lines.extend(
                dead.iter()
                    .rev()
                    .take(5)
                    .map(|dead| format!("- {}", text::inline(&format!("{}: {}", dead.place, dead.why), 200))),
            );
        }
        lines.join("\n")
    }

    fn models(&self) -> Post {
        let names = self.cx.settings.models.keys();
        let text = format!(
            "This session is on `{}`. `/model NAME` switches: {}.",
            self.agent.model,
            text::choices(names.clone())
        );
        Post::notice(text).with_choices(names.map(|name| (name.to_string(), format!("model {name}"))))
    }

    fn set_model(&mut self, typed: &str) -> Answer {
        let names = self.cx.settings.models.keys();
        let found = names.clone().find(|name| name.as_str().eq_ignore_ascii_case(typed));
        let model = found.ok_or_else(|| text::unknown("model", typed, names))?;
        if self.agent.is_outside(self.cx.settings) {
            return Err(format!("An outside agent chooses its own model. `/handoff {model}` takes over from it."));
        }
        self.emit(Event::ModelSet(model.clone()));
        self.update_standing_file(None);
        Ok(format!("This session is now on `{model}`."))
    }

    fn routes(&self) -> Post {
        let settings = self.cx.settings;
        let next = self.cx.space.backend.unwrap_or(settings.delegation.backend);
        let mut lines = vec![format!(
            "This session delegates by `{}`, and the next will by `{}`.",
            self.backend.name(),
            next.name()
        )];
        for backend in Backend::ALL {
            let routes = backend.routes(settings);
            let listed: String =
                routes.iter().map(|(name, about)| format!("\n- `{name}` {}", text::inline(about, 120))).collect();
            lines.extend((!routes.is_empty()).then(|| format!("**{}**{listed}", text::inline(backend.name(), 20))));
        }
        let choices = Backend::ALL.map(|backend| (backend.name().to_owned(), format!("delegation {}", backend.name())));
        Post::notice(lines.join("\n\n")).with_choices(choices)
    }

    fn list_orders(&self) -> String {
        let orders = (1..).zip(self.orders(&self.cx)).map(|(number, order)| {
            let reach = if order.lasting { "" } else { ", this session only" };
            format!(
                "{number}. “{}” ({}{reach})",
                text::inline(&order.text, MAX_ORDER_CHARS),
                text::inline(&order.author.name, 40)
            )
        });
        let listed = orders.collect::<Vec<_>>().join("\n");
        let listed = if listed.is_empty() { "There are no standing orders.".into() } else { listed };
        match self.intent.words.iter().filter(|words| !words.sifted).count() {
            0 => listed,
            unsifted => format!(
                "{listed}\n\n`/handoff update` looks for more in {}.",
                text::count(unsifted, "recent message", "recent messages")
            ),
        }
    }

    fn remove_order(&mut self, number: usize, by: &Requester) -> Answer {
        let order = self.orders(&self.cx).get(number.wrapping_sub(1)).cloned();
        let order = order.ok_or_else(|| format!("There is no order {number}. `/orders` lists them."))?;
        if self.group && !self.cx.may_direct(by, &order.author.id) {
            return Err("Only its author or an admin can remove an order.".into());
        }
        let confirmation = format!("Withdrawn: “{}”", text::inline(&order.text, MAX_ORDER_CHARS));
        let text = format!("[This standing order has been withdrawn: {}]", order.text);
        self.change_orders(OrderChange { add: Vec::new(), remove: vec![order] });
        self.queue(Waiting { text, ..Waiting::default() });
        Ok(confirmation)
    }

    /// For the model, which may only point at words that a person typed.
    pub(super) fn record_order(&mut self, quote: &str, replaces: Option<u32>) -> Answer {
        let (words, quote) = self.intent.find(quote).ok_or("Nobody typed those words. Quote the person exactly.")?;
        let orders = self.orders(&self.cx);
        let earlier = replaces.and_then(|number| orders.get((number as usize).wrapping_sub(1)));
        if earlier.is_some_and(|order| !words.may_replace(order)) {
            return Err("Only its author or an admin can replace that order.".into());
        }
        if quote.chars().count() > MAX_ORDER_CHARS || (earlier.is_none() && orders.len() >= MAX_ORDERS) {
            return Err(format!("The limits are {MAX_ORDERS} orders of {MAX_ORDER_CHARS} characters."));
        }
        self.change_orders(OrderChange {
            add: vec![words.order(quote)],
            remove: earlier.cloned().into_iter().collect(),
        });
        Ok("Recorded.".into())
    }

    fn change_orders(&mut self, orders: OrderChange) {
        self.take_draft(Draft { orders, ..Draft::default() }, Spent::default());
    }
}
