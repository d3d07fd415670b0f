//! What one chat has of its own, and `[reserved]`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use baton_bot_core::ids::{ModelName, ProfileName};
use baton_bot_core::settings::{ChatSetup, Delegation, Reserved};

use super::kinds::{Kind, Shape, flag, name_of, text};
use super::suggest::suggestion;
use super::table::Table;

pub fn setup(table: &Table, profiles: &[ProfileName]) -> ChatSetup {
    let table = table.under("`[PLATFORM.chats.ID]`");
    ChatSetup {
        profile: table.key("profile", name_of("profile", profiles), "what new sessions here start on").get(),
        team: table.key("team", text(), "groups with the same team share a board").get(),
        shared_control: table
            .key("shared_control", flag(), "trusted members may steer, stop, approve and take each other's tasks")
            .or(false),
    }
}

pub fn reserved(table: &Table, models: &[ModelName], profiles: &[ProfileName], delegation: &Delegation) -> Reserved {
    let routes = Vec::from_iter(delegation.model_map.keys().chain(delegation.profile_routes.keys()).cloned());
    let meaning = "by name: the people and chats that may use it, such as `slack:U0123`. Admins always may";
    Reserved {
        models: table.key("models", kept_to("model", models), meaning).or_empty(),
        profiles: table.key("profiles", kept_to("profile", profiles), "the same").or_empty(),
        routes: table.key("routes", kept_to("route", &routes), "the same").or_empty(),
    }
}

fn kept_to<Name: Display + Ord + Clone + 'static>(
    noun: &'static str,
    names: &[Name],
) -> Kind<BTreeMap<Name, BTreeSet<String>>> {
    let names = names.to_vec();
    Kind::new(Shape::Named(Box::new(Shape::List(Box::new(Shape::Text)))), move |field| {
        let mut kept = BTreeMap::new();
        for (written, list) in field.entries() {
            let mut ids = BTreeSet::new();
            for item in list.list() {
                let id = item.text().filter(|id| id.split_once(':').is_some_and(|(_, id)| !id.is_empty()));
                ids.extend(item.expect(id, "a platform and an id, such as slack:U0123"));
            }
            match names.iter().find(|name| name.to_string() == written) {
                Some(name) => drop(kept.insert(name.clone(), ids)),
                None => {
                    list.problem(format!("names no {noun}. {}", suggestion(written, names.iter().map(Name::to_string))))
                }
            }
        }
        Some(kept)
    })
}
