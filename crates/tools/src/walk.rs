//! Visits a folder's files, nearest first, following no link and honouring `.gitignore`.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use baton_bot_core::encoding::text_of;
use baton_bot_core::ports::workspaces::DiskError;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::folder::{Folder, failed};
use crate::git::directory::OWN_PATTERN;
use crate::inbox::{self, INBOX};

/// Treated as ignored even where no `.gitignore` says so.
pub const BULKY: [&str; 5] = [".git", "node_modules", "target", ".venv", "__pycache__"];
const RULES_BYTES: u64 = 1_000_000;

pub struct Entry {
    /// A folder's ends in `/`.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Folder,
    /// A file, or a folder that is not entered.
    Ignored,
    /// A folder that was visited before, and whose entries cannot be listed.
    Unreadable,
}

/// What `path` itself names is visited even if it is ignored.
pub fn walk(
    folder: &Folder,
    path: &str,
    mut visit: impl FnMut(Entry) -> ControlFlow<()>,
) -> Result<ControlFlow<()>, DiskError> {
    let Some(start) = folder.subfolder(path).map_err(failed(path))? else {
        return Ok(visit(Entry { name: folder.relative(path).to_string_lossy().into_owned(), kind: Kind::File }));
    };
    let rules = Rules::above(folder, &start);
    Ok(descend(folder, start, rules, visit))
}

fn descend(
    folder: &Folder,
    start: PathBuf,
    rules: Rules,
    mut visit: impl FnMut(Entry) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let starts_in_inbox = inbox::contains(&start);
    let mut queue = VecDeque::from([(start, rules)]);
    while let Some((parent, rules)) = queue.pop_front() {
        let Ok(entries) = folder.entries(&parent, starts_in_inbox) else {
            visit(Entry { name: format!("{}/", parent.display()), kind: Kind::Unreadable })?;
            continue;
        };
        let rules = rules.with(folder, &parent, ".gitignore");
        for (name, is_folder) in entries {
            let path = parent.join(&name);
            let is_bulky = is_folder && BULKY.iter().any(|bulky| name == *bulky);
            let kind = match is_folder {
                // People sent these to be read, and often keep them out of git.
                _ if inbox::contains(&path) && !is_bulky => {
                    if is_folder {
                        Kind::Folder
                    } else {
                        Kind::File
                    }
                }
                _ if is_bulky || rules.ignore(&path, is_folder) => Kind::Ignored,
                true => Kind::Folder,
                false => Kind::File,
            };
            visit(Entry { name: format!("{}{}", path.display(), if is_folder { "/" } else { "" }), kind })?;
            if path == Path::new(INBOX) && folder.has_shared_inbox() {
                visit(Entry { name: format!("the workspace's own {INBOX}/"), kind: Kind::Ignored })?;
            }
            if kind == Kind::Folder {
                queue.push_back((path, rules.clone()));
            }
        }
    }
    ControlFlow::Continue(())
}

/// Each folder's patterns, outermost first.
#[derive(Clone, Default)]
struct Rules(Vec<Rc<(PathBuf, Gitignore)>>);

impl Rules {
    /// None hold in a folder that they would hide whole, since it was asked for by name.
    fn above(folder: &Folder, start: &Path) -> Rules {
        let mut rules = Rules::default().with(folder, Path::new(""), ".git/info/exclude");
        let mut parent = PathBuf::new();
        for name in start {
            rules = rules.with(folder, &parent, ".gitignore");
            parent.push(name);
            if rules.ignore(&parent, true) || (parent == start && rules.ignore(&parent.join("\u{1}"), false)) {
                return Rules::default();
            }
        }
        rules
    }

    /// Adds the patterns of a file in `parent`. Like git, it passes over what is no pattern.
    fn with(mut self, folder: &Folder, parent: &Path, file: &str) -> Rules {
        let Ok(Some(bytes)) = folder.read(&parent.join(file).to_string_lossy(), RULES_BYTES) else { return self };
        let mut builder = GitignoreBuilder::new(".");
        // Baton's own files are hidden from git alone.
        for line in text_of(&bytes).replace(OWN_PATTERN, "# ").lines() {
            let _ = builder.add_line(None, line);
        }
        self.0.extend(builder.build().map(|patterns| Rc::new((parent.to_owned(), patterns))));
        self
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let verdict = |rule: &Rc<(PathBuf, Gitignore)>| {
            let (parent, patterns) = &**rule;
            let found = patterns.matched(path.strip_prefix(parent).ok()?, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        };
        self.0.iter().rev().find_map(verdict).unwrap_or(false)
    }
}
