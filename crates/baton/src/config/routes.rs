//! Changes the routes in a config's text, and nothing else in it.

use baton_bot_core::settings::Backend;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, Table, TableLike, TomlError, Value};

/// The key that names what a backend's route leads to.
pub fn target_key(backend: Backend) -> &'static str {
    if backend == Backend::ProfileRoutes { "profile" } else { "model" }
}

/// Adds the route if it is new.
pub fn set(text: &str, backend: Backend, name: &str, description: &str, target: &str) -> Result<String, TomlError> {
    let mut document: DocumentMut = text.parse()?;
    if let Some(route) = descend(&mut document, &["delegation", backend.name(), name]) {
        for (key, new) in [("description", description), (target_key(backend), target)] {
            let mut new = Value::from(new.replace("${", "$${"));
            let slot = route.entry(key).or_insert(Item::None);
            if let Some(old) = slot.as_value() {
                *new.decor_mut() = old.decor().clone();
            }
            *slot = Item::Value(new);
        }
    }
    Ok(document.to_string())
}

/// Adds a model with this id on the server of the model `like`, which stays the default. `None` if the text lacks that.
pub fn add_model(text: &str, name: &str, id: &str, like: &str) -> Result<Option<String>, TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let Some(old) = document.get("models").and_then(|models| models.get(like)).cloned() else { return Ok(None) };
    if let Some(model) = descend(&mut document, &["models", name]) {
        model.insert("model", toml_edit::value(id.replace("${", "$${")));
        for key in ["provider", "base_url", "api_key"] {
            old.get(key).and_then(Item::as_str).map(|written| model.insert(key, toml_edit::value(written)));
        }
    }
    if let Some(profile) = descend(&mut document, &["profiles", "default"]) {
        profile.entry("model").or_insert(toml_edit::value(like));
    }
    Ok(Some(document.to_string()))
}

pub fn remove(text: &str, backend: Backend, name: &str) -> Result<String, TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let removed = descend(&mut document, &["delegation", backend.name()]).and_then(|routes| routes.remove(name));
    if let Some(Item::Table(removed)) = removed {
        // The parser gives a table all comments since the last key. Those before a blank line are about something else.
        let above = removed.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
        let others = above.rfind("\n\n").map_or("", |blank| &above[..=blank]);
        keep_comments(&mut document, removed.position(), others);
    }
    Ok(document.to_string())
}

/// The table at `path`, made if need be.
pub fn descend<'a>(document: &'a mut DocumentMut, path: &[&str]) -> Option<&'a mut dyn TableLike> {
    let mut item = document.as_item_mut();
    for key in path {
        let mut table = Table::new();
        table.set_implicit(true);
        let new =
            if item.is_inline_table() { Item::Value(table.into_inline_table().into()) } else { Item::Table(table) };
        item = item.as_table_like_mut()?.entry(key).or_insert(new);
    }
    item.as_table_like_mut()
}

/// Puts comments above the table that followed the one at `position`, or else at the end.
fn keep_comments(document: &mut DocumentMut, position: Option<isize>, comments: &str) {
    struct Next<'a>(Option<isize>, Option<&'a str>);

    impl VisitMut for Next<'_> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if let Some(comments) = self.1.take_if(|_| table.position() == self.0) {
                let own = table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().to_owned();
                table.decor_mut().set_prefix(format!("{comments}{own}"));
            }
            visit_mut::visit_table_mut(self, table);
        }
    }

    let mut next = Next(position.map(|position| position + 1), Some(comments));
    next.visit_document_mut(document);
    if let Some(comments) = next.1 {
        let trailing = format!("{comments}{}", document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "[delegation] # mine\nbackend = \"model_map\"\n# model = \"fast\"\n";
    const ROUTE: &str =
        "\n# The quick one.\n[delegation.model_map.quick]\ndescription = \"Short\"  # why\nmodel = \"fast\"\n";
    const TAIL: &str = "\n# Chat.\n[telegram]\ntoken = \"${TOKEN}\"\n";

    #[test]
    fn edits_keep_every_comment_that_is_not_the_removed_routes_own() {
        let text = format!("{HEAD}{ROUTE}{TAIL}");
        assert_eq!(set(&text, Backend::ModelMap, "quick", "Brief", "fast").unwrap(), text.replace("Short", "Brief"));
        assert_eq!(remove(&text, Backend::ModelMap, "quick").unwrap(), format!("{HEAD}{TAIL}"));
        assert_eq!(remove(&format!("{HEAD}{ROUTE}"), Backend::ModelMap, "quick").unwrap(), HEAD);
        let added = "\n[delegation.profile_routes.code]\ndescription = \"Costs $${X}\"\nprofile = \"default\"\n";
        let with_more = set(&text, Backend::ProfileRoutes, "code", "Costs ${X}", "default").unwrap();
        assert_eq!(with_more, format!("{HEAD}{ROUTE}{added}{TAIL}"));
    }

    #[test]
    fn a_route_can_join_an_inline_table() {
        let text = set("delegation = { backend = \"default\" }", Backend::ModelMap, "a.b", "Short", "fast").unwrap();
        assert_eq!(
            text.parse::<DocumentMut>().unwrap()["delegation"]["model_map"]["a.b"]["model"].as_str(),
            Some("fast")
        );
    }
}
