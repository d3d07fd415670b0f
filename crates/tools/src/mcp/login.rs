//! OAuth for remote servers. `rmcp` does the protocol, and the tokens are kept in a file for each address.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use baton_bot_core::ids::digest;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, CredentialRefreshGuard, CredentialStore, OAuthClientConfig,
    OAuthState, StoredCredentials,
};

use super::START_TIMEOUT;
use super::connection::{Connection, NeedsLogin, install_tls};
use crate::{McpServer, McpTransport, OAuthClient, Secret, layout};

const CHALLENGE: &str = "challenge";

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error("it is a program on this machine, and takes its keys from `env`")]
    NotRemote,
    #[error(transparent)]
    OAuth(#[from] AuthError),
}

/// A login that waits for its person.
pub struct Login {
    /// Where they agree.
    pub address: String,
    state: OAuthState,
}

impl Login {
    pub async fn begin(server: &McpServer, data_dir: &Path, return_to: &str) -> Result<Login, LoginError> {
        let McpTransport::Http { url, oauth, .. } = &server.transport else { return Err(LoginError::NotRemote) };
        let mut request = AuthorizationRequest::new(return_to).with_client_name("Baton").with_scopes(&oauth.scopes);
        request.client_id = oauth.id.clone();
        request.client_secret = oauth.secret.as_ref().map(|secret| secret.0.clone());
        request.challenge = challenge(&server.transport, &TokenFile::of(url, data_dir), data_dir).await;
        let mut state = OAuthState::Unauthorized(manager(url, TokenFile::of(url, data_dir)).await?);
        state.start_authorization(request).await?;
        Ok(Login { address: state.get_authorization_url().await?, state })
    }

    /// Takes the address that the browser returned to, and keeps the tokens.
    pub async fn finish(mut self, returned_to: &str) -> Result<(), LoginError> {
        Ok(self.state.handle_callback_url(returned_to).await?)
    }

    pub async fn forget(server: &McpServer, data_dir: &Path) -> Result<(), LoginError> {
        let McpTransport::Http { url, .. } = &server.transport else { return Err(LoginError::NotRemote) };
        Ok(TokenFile::of(url, data_dir).clear().await?)
    }
}

/// What the server asks for now, or else what it last asked of a call: one tool may need more scopes than the rest.
async fn challenge(server: &McpTransport, file: &TokenFile, data_dir: &Path) -> Option<String> {
    let refusal = tokio::time::timeout(START_TIMEOUT, Connection::open(server, None, data_dir)).await.ok()?.err();
    match refusal.and_then(|cause| cause.downcast::<NeedsLogin>().ok()?.challenge) {
        None => file.with(|path| std::fs::read_to_string(path.with_extension(CHALLENGE))).await.ok(),
        now => now,
    }
}

/// For the next login, which another process makes. Without it, that asks for the usual scopes.
pub async fn keep_challenge(url: &Secret, data_dir: &Path, challenge: String) {
    let keep = move |path: &Path| create(&path.with_extension(CHALLENGE))?.write_all(challenge.as_bytes());
    TokenFile::of(url, data_dir).with(keep).await.ok();
}

/// What gives and refreshes a server's tokens, if someone has logged in to it.
pub async fn resume(
    url: &Secret,
    client: &OAuthClient,
    data_dir: &Path,
) -> Result<Option<AuthorizationManager>, AuthError> {
    let file = TokenFile::of(url, data_dir);
    if file.load().await?.is_none() {
        return Ok(None);
    }
    let mut manager = manager(url, file).await?;
    if !manager.initialize_from_store().await? {
        return Ok(None);
    }
    if let (Some(id), Some(secret)) = (&client.id, &client.secret) {
        manager.configure_client(OAuthClientConfig::new(id, &url.0).with_client_secret(&secret.0))?;
    }
    Ok(Some(manager))
}

async fn manager(url: &Secret, file: TokenFile) -> Result<AuthorizationManager, AuthError> {
    install_tls();
    let mut manager = AuthorizationManager::new(&url.0).await?;
    manager.set_credential_store(file);
    Ok(manager)
}

struct TokenFile(PathBuf);

impl TokenFile {
    /// Named after the address, so that a token never goes to another server that takes over the name.
    fn of(url: &Secret, data_dir: &Path) -> Self {
        TokenFile(data_dir.join("mcp-logins").join(digest(&url.0)))
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, AuthError> {
        let path = self.0.clone();
        let done = tokio::task::spawn_blocking(move || work(&path)).await.unwrap_or_else(|error| Err(error.into()));
        done.map_err(|error| AuthError::InternalError(format!("the login's file cannot be used: {error}")))
    }
}

fn create(path: &Path) -> io::Result<File> {
    layout::make(&path.with_file_name("")).map_err(io::Error::other)?;
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

#[async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let bytes = self.with(|path| unless_missing(std::fs::read(path))).await?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.with(move |path| {
            let mut file = create(&path.with_extension("new"))?;
            file.write_all(&serde_json::to_vec(&credentials)?)?;
            file.sync_all()?;
            std::fs::rename(path.with_extension("new"), path)
        })
        .await
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.with(|path| unless_missing(std::fs::remove_file(path)).map(drop)).await
    }

    /// A refresh token may work only once, and profiles and processes share it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        self.with(|path| {
            let lock = create(&path.with_extension("lock"))?;
            lock.lock()?;
            Ok(Some(CredentialRefreshGuard::new(lock)))
        })
        .await
    }
}
