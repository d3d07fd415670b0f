//! Holds the crate to its layout: each part uses only the parts before it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex_lite::Regex;

const PARTS: &[&str] = &[
    "base",
    "types",
    "ports",
    "state",
    "step",
    "turn",
    "features::sessions",
    "features::spending",
    "features::people",
    "features::approvals",
    "features::pairing",
    "features::users",
    "features::linking",
    "features::sign_in",
    "features::memory",
    "features::seeing",
    "features::history",
    "features::search",
    "features::chat",
    "features::handoff",
    "features::board",
    "features::delegation",
    "features::outside",
    "features::schedules",
    "features::programs",
    "features::bots",
    "features::forgetting",
    "actors",
];

fn rank(module: &str) -> Option<usize> {
    PARTS.iter().position(|part| module == *part || module.starts_with(&format!("{part}::")))
}

/// Each file's module, with its code and without its comments.
fn sources(folder: &Path, module: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = format!("{module}{}", path.file_stem().unwrap().display());
        if path.is_dir() {
            found.extend(sources(&path, &format!("{name}::")));
        } else if !["lib", "layout", "stored_schema", "features::mod"].contains(&name.as_str()) {
            let text = fs::read_to_string(path).unwrap();
            found.push((
                name,
                text.lines().filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"),
            ));
        }
    }
    found
}

fn captures<'a>(pattern: &str, code: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(code).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[test]
fn each_part_uses_only_those_before_it() {
    let sources = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "");
    let rank_of_file = |module: &str| rank(module).unwrap_or_else(|| panic!("{module} is in no part"));
    // A method needs no import, so calls are checked by name.
    let mut first_defined = BTreeMap::new();
    for (module, code) in &sources {
        for name in captures(r"fn (\w+)", code) {
            let first = first_defined.entry(name).or_insert(usize::MAX);
            *first = rank_of_file(module).min(*first);
        }
    }
    for (module, code) in &sources {
        let own = rank_of_file(module);
        for used in captures(r"\bcrate::([\w:]+)", code) {
            assert!(rank(used).is_some_and(|used| used <= own), "{module} uses {used}");
        }
        for called in captures(r"\b(?:self|step|place|session)\s*\.(\w+)\(", code) {
            assert!(first_defined.get(called).is_none_or(|first| *first <= own), "{module} calls {called}");
        }
    }
}
