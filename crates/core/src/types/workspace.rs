//! The folder that a session works in, and what git says of it.

use serde::{Deserialize, Serialize};

use crate::base::ids::{FolderId, ProfileName, SpaceId};

/// Names a folder without holding its path: the `workspace` of `profile`, or of `folder_of`, or `project`, or else the
/// space's own `work/`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Workspace {
    pub space: SpaceId,
    pub profile: ProfileName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder_of: Option<ProfileName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<FolderId>,
    /// A child's own git worktree of that folder. Letters, digits and `-`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GitFacts {
    pub branch: String,
    /// At most 20 lines of `git status --short`.
    pub status: Vec<String>,
    /// At most 5 lines of `git log --oneline`.
    pub commits: Vec<String>,
}

/// A file that a session wrote or was sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OwnFile {
    pub path: String,
    /// Digests of the copies that it left behind in moves. It may replace those when it comes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
}
