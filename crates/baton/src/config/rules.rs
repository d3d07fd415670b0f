//! `[delegation]`, `[budgets]` and `[limits]`.

use std::collections::BTreeMap;

use baton_bot_core::ids::{ModelName, ProfileName, RouteName};
use baton_bot_core::settings::{Backend, Budget, Budgets, Delegation, GatewayMode, Limits, Route};

use super::kinds::{amount, at_least, choice, days, flag, minutes, name_of, or_unlimited, tables, text, within};
use super::profiles::fallbacks;
use super::reader::Field;
use super::table::{Key, Table};
use crate::config::kinds::seconds;

/// All but `model`, which may add a model.
pub fn delegation(table: &Table, models: &[ModelName], profiles: &[ProfileName]) -> Delegation {
    let usual = Delegation::default();
    let backend = choice("backend", Backend::ALL.map(|backend| (backend.name(), backend)));
    let mode = choice("mode", [("auto", GatewayMode::Auto), ("post", GatewayMode::Post), ("wait", GatewayMode::Wait)]);
    Delegation {
        backend: table.key("backend", backend, "which routes agents may pick. `default` has none").or(usual.backend),
        max_concurrent_children: table
            .key("max_concurrent_children", at_least(1), "under one session")
            .or(usual.max_concurrent_children),
        max_spawn_depth: table.key("max_spawn_depth", within(1..=3), "levels of children").or(usual.max_spawn_depth),
        orchestrator_enabled: table
            .key("orchestrator_enabled", flag(), "whether children may delegate, within that depth")
            .or(usual.orchestrator_enabled),
        oneshot_max_children: table
            .key("oneshot_max_children", at_least(0), "for a whole `baton chat -q`")
            .or(usual.oneshot_max_children),
        worktree_isolation: table
            .key("worktree_isolation", flag(), "a git worktree and branch for each child")
            .or(usual.worktree_isolation),
        gateway_mode: table
            .key(
                "gateway_mode",
                mode,
                "when a batch ends, the parent gets a turn, gets none, or has waited in its turn",
            )
            .or(usual.gateway_mode),
        model: None,
        fallbacks: table
            .key(
                "fallback_providers",
                fallbacks(models, profiles),
                "models or profiles, tried in order for every child",
            )
            .or_empty(),
        model_map: routes(&table.key("model_map", tables(), "routes to models, by name"), |route| {
            route.key("model", name_of("model", models), "a model's name")
        }),
        profile_routes: routes(&table.key("profile_routes", tables(), "routes to profiles, by name"), |route| {
            route.key("profile", name_of("profile", profiles), "a profile's name")
        }),
    }
}

fn routes<'a, Name>(
    field: &Field<'a>,
    target: impl Fn(&Table<'a>) -> Key<'a, Name>,
) -> BTreeMap<RouteName, Route<Name>> {
    let route = |(name, field): (&str, Field<'a>)| {
        let table = field.to_table();
        let description = table.key("description", text(), "what an agent should pick it for").required().get();
        let target = target(&table).required().get();
        Some((RouteName::new(name), Route { description: description?, target: target? }))
    };
    field.named().into_iter().filter_map(route).collect()
}

pub fn budgets(table: &Table) -> Budgets {
    let usual = Budgets::default();
    Budgets {
        child: budget(&table.table("child", "one child"), usual.child),
        tree: budget(&table.table("tree", "a child and all that it started"), usual.tree),
        space_day: budget(&table.table("space_day", "every request of a space, in one UTC day"), usual.space_day),
        person_day: budget(&table.table("person_day", "the same for one person, over all chats"), usual.person_day),
        bot_day: budget(&table.table("bot_day", "the same for the whole bot"), usual.bot_day),
    }
}

fn budget(table: &Table, usual: Budget) -> Budget {
    Budget {
        time: table.key("minutes", or_unlimited(minutes()), "time spent").or(usual.time),
        steps: table.key("steps", or_unlimited(at_least(1)), "model requests").or(usual.steps),
        tokens: table.key("tokens", or_unlimited(at_least(1)), "read and written").or(usual.tokens),
        dollars: table.key("dollars", or_unlimited(amount()), "cost").or(usual.dollars),
    }
}

pub fn limits(table: &Table) -> Limits {
    let usual = Limits::default();
    let approval =
        table.key("approval_minutes", minutes(), "how long a request for approval, or a child's question, waits");
    let approval = approval.default_is("`30`; a day for a child").get();
    Limits {
        message_chars: table.key("message_chars", at_least(1), "one message").or(usual.message_chars),
        file_bytes: table.key("file_bytes", at_least(1), "one attachment").or(usual.file_bytes),
        queued_messages: table.key("queued_messages", at_least(1), "waiting for one session").or(usual.queued_messages),
        messages_per_minute: table
            .key("messages_per_minute", at_least(1), "one person in one place")
            .or(usual.messages_per_minute),
        children_per_place: table
            .key("children_per_place", at_least(1), "unfinished, at every depth")
            .or(usual.children_per_place),
        children_in_all: table
            .key("children_in_all", at_least(1), "at work in one process, over all chats")
            .or(usual.children_in_all),
        turn_steps: table.key("turn_steps", at_least(1), "model requests in one turn").or(usual.turn_steps),
        compact_at_tokens: table
            .key("compact_at_tokens", at_least(2_000), "a longer conversation is compacted, however large its window")
            .or(usual.compact_at_tokens),
        approval_timeout: approval.unwrap_or(usual.approval_timeout),
        child_approval_timeout: approval.unwrap_or(usual.child_approval_timeout),
        outage: table
            .key("outage_minutes", minutes(), "how long a child waits for a model that is away")
            .or(usual.outage),
        shutdown: table
            .key("shutdown_seconds", seconds(), "how long running commands get to finish after SIGTERM")
            .or(usual.shutdown),
        session_lifetime: table
            .key("session_days", or_unlimited(days()), "an untouched session is then erased")
            .or(usual.session_lifetime),
    }
}
