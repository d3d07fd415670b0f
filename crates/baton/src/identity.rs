//! Random ids that outlive a process, but that no two running processes share.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::data_dir;

const ID_DIGITS: usize = 12;

pub struct Identity {
    pub id: String,
    _lock: File,
}

impl Identity {
    /// The id in the first `folder/KIND-N` that no other process holds.
    pub fn claim(folder: &Path, kind: &str) -> io::Result<Identity> {
        let mut number = 0;
        let mut file = loop {
            number += 1;
            let path = folder.join(format!("{kind}-{number}"));
            let file = data_dir::private_file().read(true).write(true).open(path)?;
            match file.try_lock() {
                Ok(()) => break file,
                Err(std::fs::TryLockError::WouldBlock) => {}
                Err(std::fs::TryLockError::Error(error)) => return Err(error),
            }
        };
        let mut kept = Vec::new();
        file.read_to_end(&mut kept)?;
        let mut id = String::from_utf8_lossy(kept.trim_ascii()).into_owned();
        if id.len() != ID_DIGITS || !id.chars().all(|c| c.is_ascii_hexdigit()) {
            id = format!("{:0ID_DIGITS$x}", random()? >> (64 - 4 * ID_DIGITS));
            file.set_len(0)?;
            file.rewind()?;
            file.write_all(id.as_bytes())?;
        }
        Ok(Identity { id, _lock: file })
    }
}

pub fn random() -> io::Result<u64> {
    getrandom::u64().map_err(|error| io::Error::other(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_back_after_a_restart_and_is_never_shared() {
        let folder = tempfile::tempdir().unwrap();
        let claim = || Identity::claim(folder.path(), "terminal").unwrap();
        let first = claim();
        let second = claim();
        assert_ne!(first.id, second.id);
        let id = first.id.clone();
        drop(first);
        assert_eq!(claim().id, id);
    }
}
