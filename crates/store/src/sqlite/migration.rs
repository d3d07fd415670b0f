//! Migrates a database file, with no other process in it and after a backup.
//!
//! Every process that has a WAL database open holds a shared lock on it. So the exclusive lock shows that no older
//! replica is left, idle or busy, and that any lease in the file is a dead process's.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use rusqlite::Connection;

use super::connection::{apply_schema, classify, create_private, format_of, is_busy, with_suffix};
use crate::format::{self, Progress};

type Step = fn(&Migration) -> Result<(), Box<dyn Error>>;

/// Until the last is done the store has its old format, and the next start takes them all again.
const STEPS: [Step; 4] = [Migration::copy, Migration::keep_copy, Migration::apply, Migration::commit];

pub async fn migrate(file: &Path, report: impl Fn(Progress)) -> Result<(), StoreError> {
    let attempt_off_the_runtime = || async {
        let file = file.to_owned();
        let attempted = tokio::task::spawn_blocking(move || attempt(&file)).await;
        attempted.map_err(|error| StoreError::Broken(error.to_string()))?
    };
    format::migrate(attempt_off_the_runtime, report).await
}

fn attempt(file: &Path) -> Result<Option<Progress>, StoreError> {
    let migration = match Migration::begin(file) {
        Ok(Some(migration)) => migration,
        Ok(None) => return Ok(None),
        Err(error) if is_busy(&error) => {
            return Ok(Some(Progress::Waiting(format!("another process has {} open", file.display()))));
        }
        Err(error) => return Err(classify(error)),
    };
    if let Err(error) = STEPS.iter().try_for_each(|step| step(&migration)) {
        // It may be what filled the disk.
        let _ = fs::remove_file(&migration.partial_backup);
        let cause = format!("cannot back it up to {} and migrate it: {error}", migration.backup.display());
        return Err(StoreError::Broken(cause));
    }
    Ok(Some(Progress::Migrated { from: migration.from, backup: Some(migration.backup) }))
}

struct Migration {
    /// Holds the exclusive lock until it is closed.
    connection: Connection,
    from: u32,
    backup: PathBuf,
    partial_backup: PathBuf,
}

impl Migration {
    /// `None`: there is nothing to migrate.
    fn begin(file: &Path) -> rusqlite::Result<Option<Self>> {
        let is_older = |format| (1..FORMAT).contains(&format);
        if !file.exists() || !is_older(format_of(&Connection::open(file)?)?) {
            return Ok(None);
        }
        let connection = Connection::open(file)?;
        // Waiting here would keep a lock that stops the older Baton's commands.
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")?;
        let from = format_of(&connection)?;
        let backup = with_suffix(file, &format!(".format-{from}"));
        let partial_backup = with_suffix(&backup, ".partial");
        Ok(is_older(from).then_some(Migration { connection, from, backup, partial_backup }))
    }

    fn copy(&self) -> Result<(), Box<dyn Error>> {
        // A crash leaves the copy's own journal too, which SQLite would play into the next copy.
        for leftover in [self.partial_backup.clone(), with_suffix(&self.partial_backup, "-journal")] {
            if leftover.exists() {
                fs::remove_file(leftover)?;
            }
        }
        create_private(&self.partial_backup)?;
        let name = self.partial_backup.as_os_str().as_encoded_bytes();
        self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [name])?;
        Ok(File::open(&self.partial_backup)?.sync_all()?)
    }

    fn keep_copy(&self) -> Result<(), Box<dyn Error>> {
        fs::rename(&self.partial_backup, &self.backup)?;
        Ok(File::open(std::path::absolute(&self.backup)?.with_file_name(""))?.sync_all()?)
    }

    fn apply(&self) -> Result<(), Box<dyn Error>> {
        self.connection.execute_batch("PRAGMA synchronous = FULL; BEGIN")?;
        Ok(apply_schema(&self.connection, self.from)?)
    }

    fn commit(&self) -> Result<(), Box<dyn Error>> {
        Ok(self.connection.execute_batch("COMMIT")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::tests::migration::{assert_backed_up, assert_migrates, sqlite_of_format_1};

    /// What `kill -9` would leave: the files as they are while the connection is open.
    fn crash_image(folder: &Path) -> tempfile::TempDir {
        let image = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), image.path().join(entry.file_name())).unwrap();
        }
        image
    }

    #[tokio::test]
    async fn a_crash_after_any_step_loses_nothing() {
        for taken in 0..=STEPS.len() {
            let (folder, file) = sqlite_of_format_1();
            let migration = Migration::begin(&file).unwrap().unwrap();
            STEPS[..taken].iter().for_each(|step| step(&migration).unwrap());
            let image = crash_image(folder.path());
            let file = image.path().join("baton.db");
            let format = format_of(&Connection::open(&file).unwrap()).unwrap();
            assert_eq!(format, if taken < STEPS.len() { 1 } else { FORMAT });
            assert_migrates(&Options::Sqlite(file.clone())).await;
            assert_backed_up(&file).await;
        }
    }

    #[tokio::test]
    async fn a_crash_within_the_copy_loses_nothing() {
        let (_folder, file) = sqlite_of_format_1();
        fs::write(with_suffix(&file, ".format-1.partial"), &fs::read(&file).unwrap()[..5000]).unwrap();
        fs::write(with_suffix(&file, ".format-1.partial-journal"), [7; 600]).unwrap();
        assert_migrates(&Options::Sqlite(file.clone())).await;
        assert_backed_up(&file).await;
    }

    #[test]
    fn without_a_backup_nothing_is_migrated() {
        let (_folder, file) = sqlite_of_format_1();
        fs::create_dir(with_suffix(&file, ".format-1")).unwrap();
        assert!(attempt(&file).unwrap_err().to_string().contains("cannot back it up"));
        assert_eq!(format_of(&Connection::open(&file).unwrap()).unwrap(), 1);
        assert!(!with_suffix(&file, ".format-1.partial").exists());
    }
}
