//! A folder held by its handle, so that no `..`, absolute path or link leads out of it, and no secret file's value.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Cursor, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use baton_bot_core::encoding::{self, UTF_8, text_of};
use baton_bot_core::ids::digest;
use baton_bot_core::ports::workspaces::DiskError;
use cap_std::fs::{Dir, File, FileType, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;
use sha2::{Digest, Sha256};

use crate::inbox::{self, INBOX};
use crate::ownership::Owner;
use crate::secret_files::{self, SecretFile};
use crate::{layout, off_thread};

const SECRET_FILE_BYTES: u64 = 4_000_000;
/// A larger file is told by its size and time.
const DIGESTED_BYTES: u64 = 4_000_000;

/// A file as a model may see it.
pub struct View {
    pub content: Box<dyn Content>,
    pub size: u64,
    pub is_secret: bool,
}

pub trait Content: Read + Seek {}

impl<T: Read + Seek> Content for T {}

pub struct Folder {
    handle: Dir,
    root: PathBuf,
    /// The space's own folder, where that is another. Its `inbox/` lies over this folder's.
    own: Option<Dir>,
}

/// Words an error about `path`, which is as the caller named it.
pub fn failed(path: &str) -> impl Fn(io::Error) -> DiskError {
    move |error| match error.kind() {
        // The system's own refusals carry a number.
        ErrorKind::PermissionDenied if error.raw_os_error().is_none() => DiskError::Outside(path.to_owned()),
        ErrorKind::NotFound => DiskError::Missing(path.to_owned()),
        ErrorKind::IsADirectory => {
            DiskError::Failed(format!("{path} is a folder. Name a file in it: list_files shows them"))
        }
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            DiskError::Failed(format!("{path} leads through a file as if it were a folder. Choose another path"))
        }
        _ => DiskError::Failed(format!("{path}: {error}")),
    }
}

impl Folder {
    /// Runs `work` off the runtime's thread, making the folder if need be.
    pub async fn within<T: Send + 'static>(
        root: PathBuf,
        work: impl FnOnce(&Folder) -> Result<T, DiskError> + Send + 'static,
    ) -> Result<T, DiskError> {
        off_thread(move || work(&layout::make(&root).and_then(|()| Folder::at(root).map_err(failed("the folder")))?))
            .await
    }

    pub fn at(root: PathBuf) -> io::Result<Folder> {
        Ok(Folder { handle: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?, root, own: None })
    }

    pub fn with_inbox_in(self, own: &Path) -> io::Result<Folder> {
        if own == self.root || !own.exists() {
            return Ok(self);
        }
        Ok(Folder { own: Some(Folder::at(own.to_owned())?.handle), ..self })
    }

    /// The handle that `path` is under. What a workspace's own `inbox/` holds, other than links, stays in reach.
    fn holder(&self, path: &Path) -> &Dir {
        let Some(own) = self.own.as_ref().filter(|_| inbox::contains(path)) else { return &self.handle };
        let is_here = self.handle.symlink_metadata(path).is_ok_and(|found| !found.is_symlink());
        if is_here && own.symlink_metadata(path).is_err() { &self.handle } else { own }
    }

    /// A shell prints absolute paths, so those inside the folder count too.
    pub fn relative<'a>(&self, path: &'a str) -> &'a Path {
        let path = Path::new(path).strip_prefix(&self.root).unwrap_or(Path::new(path));
        if path.as_os_str().is_empty() { Path::new(".") } else { path }
    }

    /// Also tells whether the file is secret: by its name, the name that it links to, or its content.
    fn open(&self, path: &str) -> io::Result<(File, Option<SecretFile>)> {
        let path = self.relative(path);
        let handle = self.holder(path);
        // Opening a named pipe would otherwise wait for ever.
        let flags = OFlags::NONBLOCK.bits().cast_signed();
        let mut file = handle.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?;
        match file.metadata()?.file_type() {
            kind if kind.is_file() => {}
            kind if kind.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            _ => return Err(io::Error::other("not a file, but a pipe or a device. Name a plain file")),
        }
        let real = if handle.symlink_metadata(path)?.is_symlink() { handle.canonicalize(path)? } else { path.into() };
        let mut head = Vec::with_capacity(secret_files::HEAD_BYTES);
        (&file).take(secret_files::HEAD_BYTES as u64).read_to_end(&mut head)?;
        file.rewind()?;
        let by_name = SecretFile::by_name(path).or(SecretFile::by_name(&real));
        Ok((file, SecretFile::by_content(&real, &head).or(by_name)))
    }

    pub fn secrecy(&self, path: &str) -> Option<SecretFile> {
        self.open(path).ok()?.1
    }

    pub fn view(&self, path: &str) -> io::Result<View> {
        let (file, secret) = self.open(path)?;
        let Some(secret) = secret else {
            return Ok(View { size: file.metadata()?.len(), content: Box::new(file), is_secret: false });
        };
        let mut bytes = Vec::new();
        file.take(SECRET_FILE_BYTES).read_to_end(&mut bytes)?;
        let shown = secret.view(&text_of(&bytes));
        Ok(View { size: shown.len() as u64, content: Box::new(Cursor::new(shown)), is_secret: true })
    }

    /// The whole file as it is, so a secret file is refused.
    pub fn read(&self, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>, DiskError> {
        let mut bytes = Vec::new();
        let read = self.open(path).and_then(|(file, secret)| match secret {
            Some(secret) => Err(io::Error::other(secret.refusal())),
            None => file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes),
        });
        match read {
            Ok(length) if length as u64 > max_bytes => Err(DiskError::TooLarge { path: path.to_owned(), max_bytes }),
            Ok(_) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed(path)(error)),
        }
    }

    /// Digests of which file this is, by whatever name, and of what it holds.
    pub fn fingerprint(&self, path: &str) -> Option<(String, String)> {
        let (file, _) = self.open(path).ok()?;
        let real = self.root.join(resolve(self.holder(self.relative(path)), self.relative(path)).ok()?);
        let about = file.metadata().ok()?;
        let mut content = Sha256::new();
        if about.len() > DIGESTED_BYTES {
            content.update(format!("{} {:?}", about.len(), about.modified().ok()?));
        } else {
            io::copy(&mut file.take(DIGESTED_BYTES), &mut content).ok()?;
        }
        Some((digest(&real.to_string_lossy()), format!("{:x}", content.finalize())))
    }

    /// Also counts another space's link.
    pub fn has(&self, path: &str) -> bool {
        [&self.handle, self.holder(Path::new(path))].iter().any(|handle| handle.symlink_metadata(path).is_ok())
    }

    pub fn holds(&self, path: &str, bytes: &[u8]) -> bool {
        let mut held = Vec::new();
        let read = self.open(path).and_then(|(file, _)| file.take(bytes.len() as u64 + 1).read_to_end(&mut held));
        read.is_ok() && held == bytes
    }

    /// Adds lines in the file's encoding and line ends, and leaves what it holds as it is.
    pub fn append(&self, path: &str, lines: &str) -> io::Result<()> {
        let path = self.relative(path);
        let mut file = self.holder(path).open_with(path, OpenOptions::new().read(true).append(true))?;
        let mut head = Vec::new();
        (&file).take(secret_files::HEAD_BYTES as u64).read_to_end(&mut head)?;
        let head = encoding::decode(&head, UTF_8);
        let line_end = if head.text.contains("\r\n") { "\r\n" } else { "\n" };
        let added = format!("{line_end}{}{line_end}", Vec::from_iter(lines.trim().lines()).join(line_end));
        file.write_all(&encoding::encode(&added, head.encoding).ok_or(ErrorKind::InvalidData)?)
    }

    /// Replaces the file in one step, so that a crash leaves the old one or the new.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), DiskError> {
        let handle = self.holder(self.relative(path));
        let real = resolve(handle, self.relative(path)).map_err(failed(path))?;
        if real.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(DiskError::Failed(format!(
                "{path} is in .git, which only git may change. Choose another path"
            )));
        }
        if handle.is_dir(&real) {
            return Err(failed(path)(ErrorKind::IsADirectory.into()));
        }
        // Whoever wrote `bytes` has not seen what would be lost.
        if let Some(secret) = self.secrecy(path) {
            return Err(DiskError::Failed(format!("{path}: {}", secret.refusal())));
        }
        let draft = real.with_file_name(format!(".baton-{:x}", fastrand::u64(..)));
        let replace = || {
            let old = handle.metadata(&real).ok();
            let is_new = |folder: &&Path| !folder.as_os_str().is_empty() && !handle.exists(folder);
            let new_folders = Vec::from_iter(real.ancestors().skip(1).take_while(is_new));
            handle.create_dir_all(real.parent().unwrap_or(&real))?;
            let mut file = handle.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            file.write_all(bytes)?;
            if let Some(old) = &old {
                file.set_permissions(old.permissions())?;
            }
            if let Some(owner) = Owner::of(handle) {
                new_folders.iter().try_for_each(|folder| owner.receive(handle, folder, None))?;
                owner.receive(handle, &draft, old.as_ref())?;
            }
            handle.rename(&draft, handle, &real)
        };
        replace().inspect_err(|_| drop(handle.remove_file(&draft))).map_err(failed(path))
    }

    /// The real path of a folder, which is empty for this one. `None` is a file.
    pub fn subfolder(&self, path: &str) -> io::Result<Option<PathBuf>> {
        let path = self.relative(path);
        let handle = self.holder(path);
        if !handle.metadata(path)?.is_dir() {
            return Ok(None);
        }
        Ok(Some(handle.canonicalize(path)?.iter().filter(|part| *part != ".").collect()))
    }

    /// The names in a subfolder, and whether each is a folder. A workspace's own `inbox/` may hold what any chat was
    /// sent, so it counts only `with_shared_inbox`.
    pub fn entries(&self, subfolder: &Path, with_shared_inbox: bool) -> io::Result<BTreeMap<OsString, bool>> {
        let is_folder = |(name, kind): (OsString, FileType)| (name, kind.is_dir());
        let Some(own) = self.own.as_ref().filter(|_| inbox::contains(subfolder)) else {
            let mut entries = BTreeMap::from_iter(list(&self.handle, subfolder)?.into_iter().map(is_folder));
            if subfolder.as_os_str().is_empty() && self.own.as_ref().is_some_and(|own| own.is_dir(INBOX)) {
                entries.insert(INBOX.into(), true);
            }
            return Ok(entries);
        };
        let shared = if with_shared_inbox { self.shared_entries(subfolder) } else { Vec::new() };
        let own = if own.is_dir(subfolder) { list(own, subfolder)? } else { Vec::new() };
        Ok(shared.into_iter().chain(own).map(is_folder).collect())
    }

    pub fn has_shared_inbox(&self) -> bool {
        self.own.is_some() && self.has_files_in_inbox()
    }

    /// Other than links.
    pub fn has_files_in_inbox(&self) -> bool {
        !self.shared_entries(Path::new(INBOX)).is_empty()
    }

    fn shared_entries(&self, subfolder: &Path) -> Vec<(OsString, FileType)> {
        list(&self.handle, subfolder).into_iter().flatten().filter(|(_, kind)| !kind.is_symlink()).collect()
    }

    /// Makes `path` a link to a file outside, unless it is taken.
    pub fn link(&self, path: &str, target: &Path) -> io::Result<()> {
        if self.has(path) {
            return Ok(());
        }
        if let Some(parent) = Path::new(path).parent().filter(|parent| !self.handle.exists(parent)) {
            self.handle.create_dir_all(parent)?;
            Owner::of(&self.handle).map(|owner| owner.receive(&self.handle, parent, None)).transpose()?;
        }
        self.handle.symlink_contents(target, path)
    }

    /// Removes a subfolder's links that lead into `target`.
    pub fn remove_links(&self, subfolder: &str, target: &Path) -> io::Result<()> {
        for (name, _) in list(&self.handle, Path::new(subfolder)).unwrap_or_default() {
            let path = Path::new(subfolder).join(name);
            if self.handle.read_link_contents(&path).is_ok_and(|leads_to| leads_to.starts_with(target)) {
                self.handle.remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Removes all but the `keep` newest files.
    pub fn prune(&self, keep: usize) {
        let entries = self.handle.entries().into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry))).collect();
        files.sort_by_key(|(modified, _)| std::cmp::Reverse(*modified));
        files.iter().skip(keep).for_each(|(_, entry)| drop(entry.remove_file()));
    }
}

/// Follows links as far as the path exists.
fn resolve(handle: &Dir, path: &Path) -> io::Result<PathBuf> {
    match (handle.canonicalize(path), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == ErrorKind::NotFound => {
            Ok(if parent.as_os_str().is_empty() { name.into() } else { resolve(handle, parent)?.join(name) })
        }
        (outcome, _) => outcome,
    }
}

fn list(handle: &Dir, subfolder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries = handle.read_dir(Path::new(".").join(subfolder))?;
    entries.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
}
