//! Where things are on disk, and which of them a confined program may reach.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use baton_bot_core::ids::{FolderId, ProfileName, SpaceId};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use cap_std::fs::{Dir, Permissions, PermissionsExt};

use crate::folder::{Folder, failed};
use crate::git::directory;
use crate::inbox::INBOX;
use crate::process::Jail;
use crate::{Options, OptionsError, ProfileOptions, off_thread};

/// The options, with every path absolute and free of links.
pub struct Layout {
    pub options: Options,
}

impl Layout {
    pub fn new(mut options: Options) -> Result<Self, OptionsError> {
        options.data_dir = resolved(&options.data_dir);
        options.hidden.push(options.data_dir.clone());
        options.hidden.iter_mut().for_each(|path| *path = resolved(path));
        let homes = options.data_dir.join("spaces");
        for (name, profile) in &mut options.profiles {
            profile.readable.iter_mut().chain(&mut profile.skills).for_each(|path| *path = resolved(path));
            for folder in profile.workspace.iter_mut().chain(&mut profile.writable) {
                *folder = resolved(folder);
                if let Some(hidden) = options.hidden.iter().chain([&homes]).find(|hidden| hidden.starts_with(&folder)) {
                    return Err(OptionsError::Exposed {
                        profile: name.clone(),
                        folder: folder.clone(),
                        hidden: hidden.clone(),
                    });
                }
            }
        }
        Ok(Layout { options })
    }

    pub fn profile(&self, name: &ProfileName) -> Result<&ProfileOptions, DiskError> {
        self.options.profiles.get(name).ok_or_else(|| DiskError::Failed(format!("there is no profile {name}")))
    }

    pub fn home(&self, space: &SpaceId) -> Result<PathBuf, DiskError> {
        Ok(self.options.data_dir.join("spaces").join(file_name(space.as_str())?))
    }

    /// The workspace of a profile that names none. It holds the space's inbox.
    pub fn own(&self, space: &SpaceId) -> Result<PathBuf, DiskError> {
        Ok(self.home(space)?.join("work"))
    }

    /// The folder that a workspace's worktrees are made from.
    pub fn base(&self, workspace: &Workspace) -> Result<PathBuf, DiskError> {
        self.shared(workspace)?.map_or_else(|| self.own(&workspace.space), Ok)
    }

    /// `None`: it is the space's own folder.
    pub fn shared(&self, workspace: &Workspace) -> Result<Option<PathBuf>, DiskError> {
        let inherited = workspace.folder_of.as_ref().and_then(|owner| self.options.profiles.get(owner));
        let own = self.profile(&workspace.profile)?.workspace.as_ref();
        match (own.or(inherited.and_then(|owner| owner.workspace.as_ref())), &workspace.project) {
            (None, Some(project)) => self.project(project).map(Some),
            (folder, _) => Ok(folder.cloned()),
        }
    }

    /// A terminal registered it, and may have had another config than this process.
    fn project(&self, id: &FolderId) -> Result<PathBuf, DiskError> {
        let folder = project_link(&self.options.data_dir, id)?.canonicalize();
        let folder = folder.map_err(|_| DiskError::Failed("this session's project is not on this machine".into()))?;
        if self.options.hidden.iter().any(|hidden| hidden.starts_with(&folder)) {
            return Err(DiskError::Failed("this session's project holds Baton's own config or data".into()));
        }
        Ok(folder)
    }

    pub fn root(&self, workspace: &Workspace) -> Result<PathBuf, DiskError> {
        match &workspace.worktree {
            Some(name) => Ok(self.home(&workspace.space)?.join("worktrees").join(file_name(name)?)),
            None => self.base(workspace),
        }
    }

    /// The root, made if need be. A worktree is not: work in an empty folder would be in no branch.
    pub async fn ready(&self, workspace: &Workspace) -> Result<PathBuf, DiskError> {
        let root = self.root(workspace)?;
        let is_worktree = workspace.worktree.is_some();
        off_thread(move || match is_worktree && !root.exists() {
            true => Err(DiskError::Failed("the worktree is gone".into())),
            false => make(&root).map(|()| root),
        })
        .await
    }

    pub async fn within<T: Send + 'static>(
        &self,
        workspace: &Workspace,
        work: impl FnOnce(&Folder) -> Result<T, DiskError> + Send + 'static,
    ) -> Result<T, DiskError> {
        let root = self.ready(workspace).await?;
        let own = self.own(&workspace.space)?;
        let open = move || {
            make(&own)?;
            Folder::at(root).and_then(|folder| folder.with_inbox_in(&own)).map_err(failed("the folder"))
        };
        off_thread(move || work(&open()?)).await
    }

    /// What a program that works in this workspace may reach.
    pub fn jail(&self, workspace: &Workspace) -> Result<Jail, DiskError> {
        let mut jail = self.profile_jail(self.profile(&workspace.profile)?);
        jail.writable.push(self.root(workspace)?);
        jail.writable.push(self.own(&workspace.space)?.join(INBOX));
        match workspace.worktree {
            Some(_) => jail.readable.extend(self.objects(workspace)?),
            None => jail.writable.extend(self.linked_git_directory(&self.base(workspace)?)),
        }
        Ok(jail)
    }

    /// What a program that works in `folder` may reach, where that holds a repository which borrows the workspace's.
    pub fn borrowers_jail(&self, workspace: &Workspace, folder: &Path) -> Result<Jail, DiskError> {
        let mut jail = self.profile_jail(self.profile(&workspace.profile)?);
        jail.writable.push(folder.to_owned());
        jail.readable.extend(self.objects(workspace)?);
        Ok(jail)
    }

    fn objects(&self, workspace: &Workspace) -> Result<Option<PathBuf>, DiskError> {
        let base = self.base(workspace)?;
        let objects = self.linked_git_directory(&base).unwrap_or_else(|| base.join(".git")).join("objects");
        // A program could have put a link in its place.
        Ok((resolved(&objects) == objects).then_some(objects))
    }

    fn linked_git_directory(&self, root: &Path) -> Option<PathBuf> {
        let directory = directory::of_linked(root)?;
        let is_exposed = |hidden: &PathBuf| hidden.starts_with(&directory) || directory.starts_with(hidden);
        (!self.options.hidden.iter().any(is_exposed)).then_some(directory)
    }

    pub fn profile_jail(&self, profile: &ProfileOptions) -> Jail {
        Jail {
            readable: [&profile.readable[..], &profile.skills].concat(),
            writable: profile.writable.clone(),
            hidden: self.options.hidden.clone(),
            network: profile.network,
            blocked_ports: self.options.blocked_ports.clone(),
            allowance: profile.allowance,
        }
    }
}

fn project_link(data_dir: &Path, id: &FolderId) -> Result<PathBuf, DiskError> {
    Ok(data_dir.join("projects").join(file_name(id.as_str())?))
}

/// Lets every process on this data folder find a project by its id.
pub fn register_project(data_dir: &Path, id: &FolderId, folder: &Path) -> Result<(), DiskError> {
    make(&data_dir.join("projects"))?;
    match std::os::unix::fs::symlink(folder, project_link(data_dir, id)?) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(failed("the project")(error)),
        _ => Ok(()),
    }
}

/// Makes a folder that only we can enter.
pub fn make(folder: &Path) -> Result<(), DiskError> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed("the folder"))
}

/// Removes a folder with all that it holds, if it is there.
pub async fn remove(folder: PathBuf) -> Result<(), DiskError> {
    let remove = move || {
        std::fs::remove_dir_all(&folder).or_else(|_| {
            let _ = Dir::open_ambient_dir(&folder, cap_std::ambient_authority()).map(|folder| unlock(&folder));
            std::fs::remove_dir_all(&folder)
        })
    };
    off_thread(move || match remove() {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(failed("the folder")(error)),
        _ => Ok(()),
    })
    .await
}

/// Some programs, such as Go, make the folders of their caches read-only.
fn unlock(folder: &Dir) {
    for entry in folder.entries().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let _ = folder.set_permissions(entry.file_name(), Permissions::from_mode(0o700));
            let _ = entry.open_dir().map(|inner| unlock(&inner));
        }
    }
}

pub fn file_name(name: &str) -> Result<&str, DiskError> {
    let plain = !matches!(name, "" | "." | "..") && !name.contains(['/', '\0']);
    if plain { Ok(name) } else { Err(DiskError::Outside(name.to_owned())) }
}

/// As `canonicalize`, for a path whose end may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |start: &Path| Some(start.canonicalize().ok()?.iter().chain(path.strip_prefix(start).ok()?).collect());
    path.ancestors().find_map(real).unwrap_or(path)
}
