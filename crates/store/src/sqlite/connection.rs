//! Opens the database file, and makes it if need be.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::format::check_readable;

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const OWNER_ONLY: u32 = 0o600;

/// What leads to each format from the one before it. A new file has format 0.
const SCHEMA: [&str; FORMAT as usize] = [include_str!("schema/1.sql"), include_str!("schema/2.sql")];

pub fn connect(file: &Path) -> Result<Connection, StoreError> {
    // Closing any handle on a file drops the process's locks on it, so one that exists is left to SQLite.
    if !file.exists() {
        create_private(file).map_err(|error| file_error(file, &error))?;
    }
    let mut connection = Connection::open(file).map_err(classify)?;
    connection.busy_timeout(BUSY_TIMEOUT).map_err(classify)?;
    connection.set_prepared_statement_cache_capacity(64);
    let format = format_of(&connection).map_err(classify)?;
    check_readable(format)?;
    make_private(file);
    configure(&connection).map_err(classify)?;
    if format == 0 {
        create_tables(&mut connection).map_err(classify)?;
    }
    Ok(connection)
}

/// Writes a copy as of one instant, while others go on using the file. It replaces nothing.
pub fn back_up(file: &Path, copy: &Path) -> Result<(), StoreError> {
    fs::metadata(file).map_err(|error| file_error(file, &error))?;
    let connection = connect(file)?;
    let made = OpenOptions::new().write(true).create_new(true).mode(OWNER_ONLY).open(copy);
    made.map_err(|error| file_error(copy, &error))?;
    let copied = connection.execute("VACUUM INTO ?", [copy.to_string_lossy()]);
    copied.map(drop).map_err(classify).inspect_err(|_| drop(fs::remove_file(copy)))
}

pub fn create_private(file: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(file.parent().unwrap_or(file))?;
    OpenOptions::new().append(true).create(true).mode(OWNER_ONLY).open(file).map(drop)
}

/// A database that was copied into place has whatever mode the copy gave it.
fn make_private(file: &Path) {
    for suffix in ["", "-wal", "-shm"] {
        // This fails for a file that is missing, or that another user owns and has chosen to share.
        let _ = fs::set_permissions(with_suffix(file, suffix), Permissions::from_mode(OWNER_ONLY));
    }
}

pub fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn configure(connection: &Connection) -> rusqlite::Result<()> {
    // SQLite does not apply the busy time-out when two processes switch to WAL at once.
    let began = Instant::now();
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        if !is_busy(&error) || began.elapsed() > BUSY_TIMEOUT {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    // A savepoint's copies of pages would otherwise spill into a file outside the data folder.
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
}

fn create_tables(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if format_of(&transaction)? == 0 {
        apply_schema(&transaction, 0)?;
    }
    transaction.commit()
}

/// Brings the tables and the format number up to date, within the caller's transaction.
pub fn apply_schema(connection: &Connection, from: u32) -> rusqlite::Result<()> {
    SCHEMA.iter().skip(from as usize).try_for_each(|step| connection.execute_batch(step))?;
    connection.pragma_update(None, "user_version", FORMAT)
}

pub fn format_of(connection: &Connection) -> rusqlite::Result<u32> {
    connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))
}

pub fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

pub fn classify(error: rusqlite::Error) -> StoreError {
    use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, OutOfMemory, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(DatabaseBusy | DatabaseLocked | DiskFull | OutOfMemory | SystemIoFailure) => {
            StoreError::Unavailable(error.to_string())
        }
        _ => StoreError::Broken(error.to_string()),
    }
}

fn file_error(file: &Path, error: &io::Error) -> StoreError {
    StoreError::Broken(format!("{}: {error}", file.display()))
}
