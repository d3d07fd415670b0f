//! Which of a home's files are whose, and how they are removed.
//!
//! A session has its long results, its shell's scratch folder, its notes of what it has read, and the attachments that
//! are named in `owners/SESSION/`.
//! A file's age is that of its last change, which no program can set back.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_bot_core::ids::{SessionId, SpaceId};
use baton_bot_core::ports::workspaces::{DiskError, Home};
use baton_bot_core::time::Time;
use cap_std::fs::{Dir, DirEntry, MetadataExt};

use crate::folder::failed;
use crate::inbox::{self, INBOX};
use crate::layout::{self, Layout};
use crate::outputs;

const OWNERS: &str = "owners";
const OUTPUTS: &str = "outputs";
const SHELLS: &str = "shells";
pub const READS: &str = "reads";

/// One space's files on this disk.
pub struct SpaceFiles {
    home: PathBuf,
    own: PathBuf,
    /// The workspaces that may hold links to its attachments.
    shared: Vec<PathBuf>,
}

pub fn homes(spaces: &Path) -> Vec<Home> {
    let home = |name: String| {
        let folder = spaces.join(&name);
        let with_outputs = names(&folder.join(OUTPUTS)).filter_map(|name| outputs::owner(&name).map(str::to_owned));
        let sessions =
            with_outputs.chain([OWNERS, SHELLS, READS].iter().flat_map(|kind| names(&folder.join(kind)))).collect();
        folder.is_dir().then(|| Home { space: SpaceId::new(name), sessions })
    };
    names(spaces).filter_map(home).collect()
}

impl SpaceFiles {
    pub fn of(layout: &Layout, space: &SpaceId) -> Result<Self, DiskError> {
        let shared = layout.options.profiles.values().filter_map(|profile| profile.workspace.clone()).collect();
        Ok(SpaceFiles { home: layout.home(space)?, own: layout.own(space)?, shared })
    }

    /// Notes that the attachment of this name is the session's.
    pub fn claim(&self, session: &SessionId, name: &str) -> Result<(), DiskError> {
        let claims = self.home.join(OWNERS).join(layout::file_name(session.short())?);
        layout::make(&claims)?;
        fs::write(claims.join(name), "").map_err(failed(INBOX))
    }

    pub fn erase_session(&self, session: &SessionId, until: Time) -> Result<(), DiskError> {
        let short = layout::file_name(session.short())?;
        let owners = self.home.join(OWNERS);
        let others = Vec::from_iter(names(&owners).filter(|other| other != short));
        // A claim goes after its file, so that a crash in between leaves no file without an owner.
        for claim in entries(&owners.join(short)).filter(|claim| is_from_before(claim, until)) {
            let name = claim.file_name();
            if !others.iter().any(|other| owners.join(other).join(&name).exists()) {
                self.erase_attachment(&name)?;
            }
            unless_gone(claim.remove_file()).map_err(failed(INBOX))?;
        }
        let is_its_output = |name: &str| outputs::owner(name) == Some(short);
        self.erase_in(OUTPUTS, is_its_output, until)?;
        self.erase_in(SHELLS, |name| name == short, until)?;
        self.erase_in(READS, |name| name == short, until)?;
        // This fails while it holds later claims.
        let _ = fs::remove_dir(owners.join(short));
        Ok(())
    }

    fn erase_in(&self, folder: &str, is_meant: impl Fn(&str) -> bool, until: Time) -> Result<(), DiskError> {
        let mut meant = entries(&self.home.join(folder)).filter(|entry| is_meant(&entry.file_name().to_string_lossy()));
        meant.try_for_each(|entry| erase_until(&entry, until)).map_err(failed(folder))
    }

    fn erase_attachment(&self, name: &OsStr) -> Result<(), DiskError> {
        let path = Path::new(INBOX).join(name);
        // A program could have made `inbox` a link, which a handle does not follow out of the workspace.
        unless_gone(open(&self.own).and_then(|own| own.remove_file(&path))).map_err(failed(INBOX))?;
        self.unlink(&self.own.join(path))
    }

    pub fn erase_all(&self) -> Result<(), DiskError> {
        self.unlink(&self.own)?;
        unless_gone(fs::remove_dir_all(&self.home)).map_err(failed("the folder"))
    }

    /// Does nothing the second time for one `until`, so that a wrong clock cannot cost the files that came since.
    pub fn erase_all_until(&self, until: Time) -> Result<(), DiskError> {
        let done = self.home.with_added_extension("erased");
        if fs::read_to_string(&done).is_ok_and(|time| time == until.0.to_string()) {
            return Ok(());
        }
        let inbox = self.own.join(INBOX);
        let attachments = BTreeSet::from_iter(names(&inbox).map(|name| inbox.join(name)));
        entries(&self.home).try_for_each(|entry| erase_until(&entry, until)).map_err(failed("the folder"))?;
        attachments.iter().filter(|file| !file.exists()).try_for_each(|file| self.unlink(file))?;
        done.parent().map(layout::make).transpose()?;
        fs::write(done, until.0.to_string()).map_err(failed("the folder"))
    }

    fn unlink(&self, target: &Path) -> Result<(), DiskError> {
        self.shared.iter().try_for_each(|shared| inbox::unlink_all(shared, target))
    }
}

/// A folder goes once it is empty.
fn erase_until(entry: &DirEntry, until: Time) -> io::Result<()> {
    let is_old = is_from_before(entry, until);
    if !entry.file_type()?.is_dir() {
        return if is_old { unless_gone(entry.remove_file()) } else { Ok(()) };
    }
    unless_gone(
        entry.open_dir().and_then(|folder| folder.entries()?.try_for_each(|inner| erase_until(&inner?, until))),
    )?;
    if is_old {
        // This fails while it holds newer files.
        let _ = entry.remove_dir();
    }
    Ok(())
}

fn is_from_before(entry: &DirEntry, until: Time) -> bool {
    let changed = |about: cap_std::fs::Metadata| {
        Some(Time(Time::of_seconds(about.ctime())?.0 + u64::try_from(about.ctime_nsec()).ok()? / 1_000_000))
    };
    entry.metadata().ok().and_then(changed).is_some_and(|changed| changed <= until)
}

fn open(folder: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority())
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    open(folder).and_then(|folder| folder.entries()).into_iter().flatten().flatten()
}

fn names(folder: &Path) -> impl Iterator<Item = String> + use<> {
    entries(folder).filter_map(|entry| entry.file_name().into_string().ok())
}

fn unless_gone(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
