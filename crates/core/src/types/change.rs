//! What a child in a worktree starts from, and what it leaves.

use serde::{Deserialize, Serialize};

use crate::base::ids::Commit;
use crate::types::workspace::Workspace;

/// What a new worktree is made from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Origin {
    /// Its parent's worktree. `None`: its parent works in the workspace itself.
    pub parent: Option<Workspace>,
    /// The work of the tasks that it comes after.
    pub after: Vec<Commit>,
    /// The branch that an earlier round started from. `None`: the one that is checked out.
    pub into: Option<String>,
}

/// What a child should know of its files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// Files with its parent's uncommitted edits.
    pub inherited: Vec<String>,
    /// Files with such edits that were not copied.
    pub withheld: Vec<String>,
    /// Files that earlier tasks changed, or that changed on its branches since its last round.
    pub brought_in: Vec<String>,
    /// Those of them that hold conflict markers.
    pub conflicts: Vec<String>,
    /// What else it should have had, and why it has not.
    pub gaps: Vec<String>,
}

/// A child's work, as commits in the workspace's repository.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Change {
    pub branch: String,
    /// The branch that it started from. `None`: a detached `HEAD`.
    pub into: Option<String>,
    /// The newest commit of `into` that it holds. The change is all from there to `commit`.
    pub base: Commit,
    pub commit: Commit,
    /// `2 files changed, 9 insertions(+)`.
    pub stat: String,
    /// At most 100, tests first.
    pub files: Vec<String>,
}

/// What came of committing a worktree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Committed {
    /// `None` if the child has no change of its own.
    pub change: Option<Change>,
    /// These are only in its worktree. They are sorted by their reason.
    pub left_out: Vec<(LeftOut, String)>,
    /// Files whose commit also holds inherited edits, since the child built on those.
    pub mixed: Vec<String>,
    /// Files that were committed with conflict markers.
    pub unresolved: Vec<String>,
    /// The worktree held nothing, and is gone.
    pub is_removed: bool,
}

/// Why a path is never committed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LeftOut {
    Secret,
    /// Baton runs no filter, so it would store the file in the wrong form.
    Filtered,
    TooLarge,
    Repository,
    Ignored,
}

/// By its name or its folder's, as test runners find them.
pub fn is_test(path: &str) -> bool {
    const WORDS: [&str; 8] = ["test", "tests", "spec", "specs", "conftest", "testdata", "pytest", "snap"];
    let is_telling = |word: &str| {
        WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)) || word.ends_with("Test") || word.ends_with("Tests")
    };
    path.split(['/', '.', '_', '-']).any(is_telling)
}

#[test]
fn tests_are_told_by_whole_words() {
    let tests = "tests/a.rs test_a.py a_test.go a.spec.ts src/__tests__/a.js CartTest.java conftest.py test.sh";
    assert_eq!(tests.split(' ').find(|path| !is_test(path)), None);
    assert_eq!("latest.rs src/contest.py inspect.go".split(' ').find(|path| is_test(path)), None);
}
