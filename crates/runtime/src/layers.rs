//! Keeps the crate free of import cycles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each imports only from itself and those before it.
const LAYERS: &[&str] = &[
    "util", "store", "search", "tasks", "sessions", "board", "lease", "mail", "effects", "actor", "roles", "ingress",
    "inspect", "backfill", "door", "wiring", "runtime",
];

/// Each module's path within the crate, with its source less its tests.
fn read_modules(folder: &Path, prefix: &str, modules: &mut BTreeMap<String, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            read_modules(&path, &format!("{prefix}{name}::"), modules);
        } else if !["lib", "layers"].contains(&name) {
            let source = std::fs::read_to_string(&path).unwrap();
            let code = source.split("#[cfg(test)]").next().unwrap();
            modules.insert(format!("{prefix}{name}"), code.to_owned());
        }
    }
}

/// The modules that each module names.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut modules);
    let mut imports = BTreeMap::new();
    for (module, code) in &modules {
        let folder = module.rsplit_once("::").map_or("", |(folder, _)| folder);
        let own_folder = format!("crate::{folder}::");
        let code = code.replace("super::", &own_folder).replace("self::", &own_folder);
        let mut named = BTreeSet::new();
        for path in code.split("crate::").skip(1) {
            let is_named = |other: &&String| {
                let rest = path.strip_prefix(other.strip_suffix("::mod").unwrap_or(other));
                rest.is_some_and(|rest| rest.starts_with([':', ';']))
            };
            let closest = modules.keys().filter(is_named).max_by_key(|other| other.trim_end_matches("::mod").len());
            named.insert(closest.unwrap_or_else(|| panic!("{module} names no module in `{path:.40}`")).clone());
        }
        imports.insert(module.trim_end_matches("::mod").to_owned(), named);
    }
    for named in imports.values_mut() {
        *named = named.iter().map(|module| module.trim_end_matches("::mod").to_owned()).collect();
    }
    imports
}

fn layer(module: &str) -> usize {
    let top = module.split("::").next().unwrap();
    LAYERS.iter().position(|layer| *layer == top).unwrap_or_else(|| panic!("{top} has no place in LAYERS"))
}

#[test]
fn no_module_imports_from_a_later_layer() {
    for (module, named) in imports() {
        for other in named {
            assert!(layer(&other) <= layer(&module), "{module} imports {other}");
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    let mut left = imports();
    while let Some(leaf) = left.keys().find(|module| left[*module].iter().all(|other| !left.contains_key(other))) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "these are in or above a cycle: {:?}", left.keys());
}
