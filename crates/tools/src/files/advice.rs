//! Adds to an error about a path the path to try instead. A small model repeats a call that it is only told is wrong.

use std::ops::ControlFlow;
use std::path::Path;

use baton_bot_core::ports::workspaces::DiskError;

use crate::folder::Folder;
use crate::walk::{Entry, Kind, walk};

const ENTRIES_SEARCHED: usize = 5000;
const NAMES_SHOWN: usize = 12;

/// For a call that needs `path` to exist.
pub fn on_existing(folder: &Folder, path: &str) -> impl FnOnce(DiskError) -> DiskError {
    move |error| match error {
        DiskError::Outside(_) | DiskError::Missing(_) => {
            DiskError::Failed(format!("{error}. {}", instead(folder, path)))
        }
        other => other,
    }
}

/// For a call that makes `path`.
pub fn on_new(path: &str) -> impl FnOnce(DiskError) -> DiskError {
    move |error| match error {
        DiskError::Outside(_) => {
            let name = Path::new(path).file_name().map_or("notes.txt".into(), |name| name.to_string_lossy());
            DiskError::Failed(format!("{error}. Call again with a path inside it, such as \"{name}\""))
        }
        other => other,
    }
}

pub fn on_skills_file(skill: &Folder, error: DiskError) -> DiskError {
    let why = match &error {
        DiskError::Outside(file) => format!("{file} is outside the skill"),
        DiskError::Missing(file) => format!("the skill has no file {file}"),
        _ => return error,
    };
    let files = nearest_names(skill).into_iter().filter(|name| !name.ends_with('/')).take(4 * NAMES_SHOWN);
    DiskError::Failed(format!("{why}. Call again with one of: {}", Vec::from_iter(files).join(", ")))
}

fn instead(folder: &Folder, path: &str) -> String {
    let names = nearest_names(folder);
    let wanted = path.replace('\\', "/").to_lowercase();
    // How many parts of the path match, from its end.
    let likeness = |name: &String| {
        let name = name.to_lowercase();
        Path::new(&name).iter().rev().zip(Path::new(&wanted).iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let others = names.iter().filter(|name| name.trim_end_matches('/') != path);
    if let Some(name) = others.rev().max_by_key(|name| likeness(name)).filter(|name| likeness(name) > 0) {
        return format!("The workspace has {name}: call again with path \"{name}\"");
    }
    match names.len() {
        0 => "The workspace has no files".into(),
        1..=NAMES_SHOWN => format!("Call again with one of its paths: {}", names.join(", ")),
        _ => format!("Its paths are like these, and list_files has them all: {}", names[..NAMES_SHOWN].join(", ")),
    }
}

fn nearest_names(folder: &Folder) -> Vec<String> {
    let mut names = Vec::new();
    let _ = walk(folder, "", |Entry { name, kind }| {
        if matches!(kind, Kind::File | Kind::Folder) {
            names.push(name);
        }
        if names.len() < ENTRIES_SEARCHED { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    names
}
