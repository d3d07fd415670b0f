//! A child's own checkout, with a git directory of its own that borrows the workspace's objects. The child can write
//! nothing of the workspace's repository. Its work comes back as a bundle, which is plain data, to its one branch.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use baton_bot_core::ports::workspaces::{Changes, DiskError, Workspace};
use cap_std::fs::Dir;
use tokio::fs;

use crate::folder::{Folder, failed};
use crate::git::{DIFF, Git};
use crate::layout::{self, Layout};
use crate::secret_files::SecretFile;
use crate::{off_thread, shell};

/// Of the workspace's branches and tags, the child sees this many of the newest.
const COPIED_REFS: &str = "--count=3000";
/// Copied from the workspace's git directory, if it has them.
const COPIED_FILES: [&str; 2] = ["shallow", "info/exclude"];
const COPIED_BYTES: u64 = 4_000_000;
const RESULT_REF: &str = "refs/baton/result";
const BUNDLE: &str = ".git/baton.bundle";

struct Worktree<'a> {
    layout: &'a Layout,
    workspace: &'a Workspace,
    /// The repository that it was made from.
    main: Git<'a>,
    folder: PathBuf,
    branch: String,
}

/// Holds the commit that a worktree began at. Written last and removed first, so it also says that the worktree is whole.
fn marker(folder: &Path) -> PathBuf {
    folder.with_added_extension("began")
}

pub async fn open(layout: &Layout, workspace: &Workspace) -> Result<bool, DiskError> {
    let base = layout.base(workspace)?;
    // A space's own folder is nobody's checkout, until it becomes a repository.
    if layout.shared(workspace)?.is_none() && !exists(&base.join(".git")).await? {
        return Ok(false);
    }
    let tree = Worktree::of(layout, workspace).await?;
    if exists(&marker(&tree.folder)).await? {
        return Ok(true);
    }
    let head =
        tree.main.commit("HEAD").await.map_err(|_| DiskError::Failed("the repository has no commit yet".into()))?;
    // A branch of this name may hold work, so it is taken up rather than reset.
    let began = match tree.tip(&tree.main).await {
        Ok(tip) => tree.main.run(&["merge-base", &head, &tip]).await?,
        Err(_) => tree.main.run(&["branch", "--no-track", &tree.branch, &head]).await.map(|_| head)?,
    };
    layout::remove(tree.folder.clone()).await?;
    tree.make_git_directory().await?.run(&["reset", "--hard", "--quiet"]).await?;
    fs::write(marker(&tree.folder), began).await.map_err(failed("the worktree")).map(|()| true)
}

pub async fn close(layout: &Layout, workspace: &Workspace) -> Result<Option<Changes>, DiskError> {
    if workspace.worktree.is_none() {
        return Ok(None);
    }
    let folder = layout.root(workspace)?;
    if !exists(&marker(&folder)).await? {
        return layout::remove(folder).await.map(|()| None);
    }
    let began = fs::read_to_string(marker(&folder)).await.map_err(failed("the worktree"))?;
    let mut tree = Worktree::of(layout, workspace).await?;
    let child = Git::open(layout, workspace).await?;
    let left_out = tree.commit_changes().await;
    let mut work = child.commit("HEAD").await?;
    if work == began {
        work = tree.tip(&child).await.unwrap_or(work);
    }
    if work != began {
        tree.fetch(&child, &began, &work).await?;
    }
    // Only now, so that what the child committed itself is safe.
    let left_out = left_out?;
    if work != began || left_out > 0 || has_own_objects(&child).await? {
        let stat = child.run(&[&DIFF[..], &["--shortstat", &began, &work]].concat()).await?;
        let mut stat = if stat.is_empty() { "0 files changed".into() } else { stat.trim().to_owned() };
        if left_out > 0 {
            stat += &format!("; {left_out} more left in its worktree, being secret files or repositories");
        }
        return Ok(Some(Changes { branch: tree.branch, stat }));
    }
    if tree.tip(&tree.main).await.is_ok_and(|tip| tip == began) {
        tree.main.run(&["update-ref", "-d", &format!("refs/heads/{}", tree.branch)]).await?;
    }
    fs::remove_file(marker(&folder)).await.map_err(failed("the worktree"))?;
    layout::remove(folder).await.map(|()| None)
}

/// Whether it is a linked worktree of format 1, which shares the workspace's git directory.
pub async fn is_linked(layout: &Layout, workspace: &Workspace) -> Result<bool, DiskError> {
    Ok(workspace.worktree.is_some() && exists(&layout.root(workspace)?.with_added_extension("base")).await?)
}

/// Gives a linked worktree a git directory of its own, and keeps its files.
pub async fn migrate(layout: &Layout, workspace: &Workspace) -> Result<(), DiskError> {
    if !is_linked(layout, workspace).await? {
        return Ok(());
    }
    let tree = Worktree::of(layout, workspace).await?;
    let record = Path::new(".git/worktrees").join(tree.folder.file_name().unwrap_or_default());
    let links = [(tree.folder.clone(), ".git".into()), (layout.base(workspace)?, record)];
    off_thread(move || {
        links.iter().try_for_each(|(root, path)| remove_within(root, path)).map_err(failed("the worktree"))
    })
    .await?;
    tree.make_git_directory().await?.run(&["reset", "--quiet"]).await?;
    fs::rename(tree.folder.with_added_extension("base"), marker(&tree.folder)).await.map_err(failed("the worktree"))
}

impl<'a> Worktree<'a> {
    async fn of(layout: &'a Layout, workspace: &'a Workspace) -> Result<Self, DiskError> {
        let name = workspace.worktree.as_ref().ok_or_else(|| DiskError::Failed("no worktree is named".into()))?;
        let main = Git::open(layout, &Workspace { worktree: None, ..workspace.clone() }).await?;
        Ok(Worktree { layout, workspace, main, folder: layout.root(workspace)?, branch: format!("baton/{name}") })
    }

    async fn tip(&self, repository: &Git<'_>) -> Result<String, DiskError> {
        repository.commit(&format!("refs/heads/{}", self.branch)).await
    }

    /// With the branch as `HEAD`, and no index yet. `git clone` would refuse a workspace that another user owns.
    async fn make_git_directory(&self) -> Result<Git<'a>, DiskError> {
        let folder = self.folder.clone();
        off_thread(move || layout::make(&folder)).await?;
        let mut child = Git::in_folder(self.layout, self.folder.clone(), self.layout.jail(self.workspace)?).await?;
        child.set("GIT_DEFAULT_REF_FORMAT", "files");
        let format = self.main.run(&["rev-parse", "--show-object-format"]).await?;
        child
            .run(&["init", "--quiet", "--template=", "--object-format", &format, "--initial-branch", &self.branch])
            .await?;

        let list = ["for-each-ref", COPIED_REFS, "--sort=-creatordate", "--format=%(objectname) %(refname)"];
        let refs = self.main.capture(&[&list[..], &["refs/heads", "refs/tags", "refs/remotes"]].concat(), &[]).await?;
        let refs = refs
            .into_bytes()
            .ok_or_else(|| DiskError::Failed("the repository's branches have too long names".into()))?;
        let base = self.layout.base(self.workspace)?;
        let folder = self.folder.clone();
        off_thread(move || borrow_from(base, &folder, refs)).await?;
        child.run(&["update-ref", "HEAD", &self.tip(&self.main).await?]).await?;
        Ok(child)
    }

    /// Commits what the child has not, since a child with no shell cannot. Returns how many paths it left out.
    async fn commit_changes(&self) -> Result<usize, DiskError> {
        let mut git = Git::open(self.layout, self.workspace).await?;
        // The child's own index may be locked by a command that was killed.
        git.set("GIT_INDEX_FILE", &format!(".git/baton-index-{:x}", fastrand::u64(..)));
        let head = git.commit("HEAD").await?;
        git.run(&["read-tree", &head]).await?;
        // `git add` would look into submodules. A name that ends in `/` is a repository of its own.
        let changed = git.paths(&[&DIFF[..], &["--name-only", "--no-renames", "-z", &head]].concat()).await?;
        let new = git.paths(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let stays = |path: &PathBuf| path.as_os_str().as_bytes().ends_with(b"/") || SecretFile::by_name(path).is_some();
        let (left_out, new): (Vec<_>, Vec<_>) = new.into_iter().partition(stays);
        let paths = Vec::from_iter(changed.iter().chain(&new).flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]));
        git.capture(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths.concat()).await?;
        let tree = git.run(&["write-tree"]).await?;
        if tree != git.run(&["rev-parse", &format!("{head}^{{tree}}")]).await? {
            let env = &self.layout.profile(&self.workspace.profile)?.env;
            let own = env.iter().filter(|(name, _)| {
                name.starts_with("GIT_AUTHOR_") || name.starts_with("GIT_COMMITTER_") || *name == "EMAIL"
            });
            for (name, value) in shell::GIT_IDENTITY.into_iter().chain(own.map(|(name, value)| (&**name, &*value.0))) {
                git.set(name, value);
            }
            let message = "Keep the changes that were not committed";
            let commit = git.run(&["commit-tree", "--no-gpg-sign", "-p", &head, "-m", message, &tree]).await?;
            git.run(&["update-ref", "HEAD", &commit, &head]).await?;
            git.set("GIT_INDEX_FILE", ".git/index");
            // That index only decides what `git status` shows there.
            let _ = git.run(&["reset", "--quiet"]).await;
        }
        Ok(left_out.len())
    }

    /// Moves the workspace's branch to `work`, unless that would lose a commit that was put there meanwhile.
    async fn fetch(&mut self, child: &Git<'_>, began: &str, work: &str) -> Result<(), DiskError> {
        if self.main.commit(work).await.is_err() {
            child.run(&["update-ref", RESULT_REF, work]).await?;
            child.run(&["bundle", "create", BUNDLE, &format!("{began}..{RESULT_REF}")]).await?;
            // Out of the child's reach, and never a link or a folder, which git would take for a repository.
            let bundle = self.folder.with_added_extension("bundle");
            let folder = self.folder.clone();
            let copy = bundle.clone();
            off_thread(move || take_bundle(&folder, &copy).map_err(failed("the child's commits"))).await?;
            self.main.jail.readable.push(bundle.clone());
            self.main.set("GIT_ALLOW_PROTOCOL", "file");
            let fetch = [
                "-c",
                "fetch.fsckObjects",
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
            ];
            self.main.run(&[&fetch[..], &[&bundle.to_string_lossy(), RESULT_REF]].concat()).await?;
            fs::remove_file(bundle).await.map_err(failed("the child's commits"))?;
        }
        match self.tip(&self.main).await {
            Ok(tip) if self.main.is_ancestor(work, &tip).await && tip != began => Ok(()),
            Ok(tip) if tip != began && !self.main.is_ancestor(&tip, work).await => Err(DiskError::Failed(format!(
                "{} has commits that the child lacks. Its work is commit {work}",
                self.branch
            ))),
            _ => self.main.run(&["branch", "--force", "--no-track", &self.branch, work]).await.map(drop),
        }
    }
}

/// Commits on other branches, stashes and staged files all leave some.
async fn has_own_objects(child: &Git<'_>) -> Result<bool, DiskError> {
    let counts = child.run(&["count-objects", "-v"]).await?;
    Ok(!["count: 0", "in-pack: 0"].iter().all(|none| counts.lines().any(|line| line == *none)))
}

fn borrow_from(base: PathBuf, folder: &Path, refs: Vec<u8>) -> Result<(), DiskError> {
    let objects = [base.join(".git/objects").as_os_str().as_bytes(), b"\n"].concat();
    let mut files = vec![("objects/info/alternates", objects), ("packed-refs", refs)];
    let main = Folder::at(base).map_err(failed("the workspace"))?;
    for name in COPIED_FILES {
        files.extend(main.read(&format!(".git/{name}"), COPIED_BYTES)?.map(|bytes| (name, bytes)));
    }
    let write = || {
        let git_directory = handle(folder)?.open_dir(".git")?;
        git_directory.create_dir_all("info")?;
        files.iter().try_for_each(|(name, bytes)| git_directory.write(name, bytes))
    };
    write().map_err(failed("the worktree"))
}

fn take_bundle(folder: &Path, copy: &Path) -> io::Result<()> {
    let folder = handle(folder)?;
    if !folder.symlink_metadata(BUNDLE)?.is_file() {
        return Err(io::Error::other("not a file"));
    }
    io::copy(&mut folder.open(BUNDLE)?, &mut std::fs::File::create(copy)?)?;
    folder.remove_file(BUNDLE)
}

fn remove_within(root: &Path, path: &Path) -> io::Result<()> {
    let root = handle(root)?;
    match root.symlink_metadata(path) {
        Ok(found) if found.is_dir() => root.remove_dir_all(path),
        Ok(_) => root.remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// A model may have put links in the folder, and none may lead Baton out of it.
fn handle(folder: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority())
}

async fn exists(path: &Path) -> Result<bool, DiskError> {
    fs::try_exists(path).await.map_err(failed("the worktree"))
}
