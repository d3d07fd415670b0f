//! Copies a session's own files to the space that it has moved to.

use baton_bot_core::ids::{SessionId, SpaceId, digest, digest_bytes};
use baton_bot_core::job::Carried;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{DiskError, OwnFile, Workspace};

use crate::util::services::Services;

/// Other chats get the thread after each piece of this size.
const PIECE_BYTES: usize = 256_000;

struct Move<'a> {
    services: &'a Services,
    session: &'a SessionId,
    from: Workspace,
    to: Workspace,
}

pub async fn carry(
    services: &Services,
    session: &SessionId,
    from: Workspace,
    to: SpaceId,
    files: Vec<OwnFile>,
) -> Carried {
    let moving = Move { services, session, to: Workspace { space: to.clone(), ..from.clone() }, from };
    let mut carried = Carried { to, files: Vec::new(), left: Vec::new() };
    for file in files {
        match moving.copy(&file).await {
            Ok(Some(version)) => carried.files.push(OwnFile { path: file.path, versions: vec![version] }),
            Ok(None) => {}
            Err(why) => carried.left.push(why.to_string()),
        }
    }
    carried
}

impl Move<'_> {
    /// Returns the digest of what it holds, or `None` if it is gone. It replaces nothing but the session's own copy.
    async fn copy(&self, OwnFile { path, versions }: &OwnFile) -> Result<Option<String>, DiskError> {
        let disk = &self.services.workspaces;
        let max_bytes = self.services.settings.limits.file_bytes;
        let Some(bytes) = disk.read(&self.from, path, max_bytes).await? else { return Ok(None) };
        let version = fingerprint(&bytes).await;
        match (disk.read(&self.to, path, max_bytes).await?, path.strip_prefix("inbox/")) {
            (Some(there), _) if there == bytes => {}
            (Some(there), _) if !versions.contains(&fingerprint(&there).await) => {
                return Err(DiskError::Failed(format!("{path}, as this chat has another file of that name")));
            }
            // As an attachment, it is erased with its session.
            (None, Some(name)) => {
                drop(disk.save_attachment(&self.to, self.session, &File { name: name.into(), bytes }).await?)
            }
            _ => disk.write(&self.to, path, &bytes).await?,
        }
        Ok(Some(version))
    }
}

async fn fingerprint(bytes: &[u8]) -> String {
    let mut digests = String::new();
    for piece in bytes.chunks(PIECE_BYTES) {
        digests += &digest_bytes(piece);
        tokio::task::yield_now().await;
    }
    digest(&digests)[..16].to_owned()
}
