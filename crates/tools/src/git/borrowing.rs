//! Repositories that borrow the workspace's objects, and can write nothing of it. Their commits come back as a bundle,
//! which is plain data.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use baton_bot_core::ports::workspaces::DiskError;
use cap_std::fs::Dir;

use super::{Git, directory};
use crate::folder::{Folder, failed};
use crate::process::Jail;
use crate::{layout, off_thread};

/// Of the workspace's branches and tags, a borrower sees this many of the newest.
const COPIED_REFS: &str = "--count=3000";
/// Copied from the workspace's git directory, if it has them.
const COPIED_FILES: [&str; 3] = ["shallow", "info/exclude", "info/attributes"];
const COPIED_BYTES: u64 = 4_000_000;
const TEMPORARY: &str = "temporary";
const SENT_REF: &str = "refs/baton/sent";

impl<'a> Git<'a> {
    /// Makes a borrower in `folder`, with no files yet. `git clone` would refuse a workspace that another user owns.
    pub async fn lend_to(&self, folder: &Path, jail: Jail) -> Result<Git<'a>, DiskError> {
        let folder = folder.to_owned();
        let made = folder.clone();
        off_thread(move || layout::make(&made)).await?;
        let mut borrower = Git::in_folder(self.layout, folder.clone(), jail).await?;
        borrower.set("GIT_DEFAULT_REF_FORMAT", "files");
        let format = self.run(&["rev-parse", "--show-object-format"]).await?;
        borrower.run(&["init", "--quiet", "--template=", "--object-format", &format]).await?;

        let list = ["for-each-ref", COPIED_REFS, "--sort=-creatordate", "--format=%(objectname) %(refname)"];
        let refs = self.capture(&[&list[..], &["refs/heads", "refs/tags", "refs/remotes"]].concat(), &[]).await?;
        let refs = refs
            .into_bytes()
            .ok_or_else(|| DiskError::Failed("the repository's branches have too long names".into()))?;
        let lender = directory::of(&self.root);
        off_thread(move || borrow(lender, &folder, refs)).await.map(|()| borrower)
    }

    /// Copies `commit` here from a borrower that is Baton's own. This repository has `known`.
    pub async fn receive(&self, borrower: &Git<'_>, commit: &str, known: &[&str]) -> Result<(), DiskError> {
        if self.run(&["rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"]).await.is_ok() {
            return Ok(());
        }
        let bundle = borrower.temporary_file().await?;
        let name = bundle.to_string_lossy();
        borrower.run(&["update-ref", SENT_REF, commit]).await?;
        borrower.run(&[&["bundle", "create", &name, SENT_REF, "--not"], known].concat()).await?;
        let mut lender = self.clone();
        lender.jail.readable.push(bundle.clone());
        lender.set("GIT_ALLOW_PROTOCOL", "file");
        lender.configure("fetch.fsckObjects", "true");
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        lender.change(&[&fetch[..], &[&name, SENT_REF]].concat()).await
    }

    /// A name that no lock of a killed call can hold. It is for a borrower that is Baton's own.
    pub async fn temporary_file(&self) -> Result<PathBuf, DiskError> {
        let directory = self.env.get("GIT_DIR").map_or(".git", |directory| &directory.0);
        let folder = self.root.join(directory).join(TEMPORARY);
        let file = folder.join(format!("{:x}", fastrand::u64(..)));
        off_thread(move || layout::make(&folder)).await.map(|()| file)
    }

    pub async fn remove_temporary_files(&self) -> Result<(), DiskError> {
        layout::remove(self.root.join(".git").join(TEMPORARY)).await
    }
}

fn borrow(lender: PathBuf, folder: &Path, refs: Vec<u8>) -> Result<(), DiskError> {
    let objects = [lender.join("objects").as_os_str().as_bytes(), b"\n"].concat();
    let mut files = vec![("objects/info/alternates", objects), ("packed-refs", refs)];
    let lender = Folder::at(lender).map_err(failed("the workspace"))?;
    for name in COPIED_FILES {
        files.extend(lender.read(name, COPIED_BYTES)?.map(|bytes| (name, bytes)));
    }
    let write = || {
        // A model may have put links in the folder, and none may lead Baton out of it.
        let directory = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?.open_dir(".git")?;
        directory.create_dir_all("info")?;
        files.iter().try_for_each(|(name, bytes)| directory.write(name, bytes))
    };
    write().map_err(failed("the worktree"))
}
