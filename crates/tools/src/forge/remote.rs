//! Fetches and pushes, from a repository that is made for the purpose.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use baton_bot_core::ports::workspaces::DiskError;

use crate::Forge;
use crate::git::Git;
use crate::scratch::Scratch;
use crate::worktree::Worktree;

const PROXY_VARIABLES: [&str; 7] =
    ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"];
const FETCHED: &str = "refs/baton/fetched";

pub struct Remote<'a> {
    /// It has neither the token nor a network.
    pub git: Git<'a>,
    connected: Git<'a>,
    url: String,
    _folder: Scratch,
}

impl<'a> Remote<'a> {
    pub async fn open(forge: &Forge, tree: &Worktree<'a>) -> Result<Self, DiskError> {
        let (git, _folder) = tree.borrow().await?;
        let mut connected = git.clone();
        connected.jail.network = true;
        connected.set("GIT_ALLOW_PROTOCOL", "http:https");
        connected.set("GIT_TERMINAL_PROMPT", "0");
        connected.set("LC_ALL", "C");
        for name in PROXY_VARIABLES {
            std::env::var(name).iter().for_each(|value| connected.set(name, value));
        }
        if let Ok(certificates) = std::env::var("SSL_CERT_FILE") {
            connected.set("GIT_SSL_CAINFO", &certificates);
            connected.jail.readable.push(certificates.into());
        }
        let login = BASE64.encode(format!("x-access-token:{}", forge.token.0));
        connected.configure("http.extraHeader", &format!("Authorization: Basic {login}"));
        connected.configure("http.followRedirects", "false");
        Ok(Remote { git, connected, url: format!("{}/{}.git", forge.url, forge.repository), _folder })
    }

    /// The branch's tip, or `None` if the forge has no such branch.
    pub async fn fetch(&self, branch: &str) -> Result<Option<String>, DiskError> {
        let refs = format!("+refs/heads/{branch}:{FETCHED}");
        let fetched = self.connected.output(&["fetch", "--quiet", "--no-tags", &self.url, &refs], &[]).await?;
        match fetched.succeeded {
            true => self.git.commit(FETCHED).await.map(Some),
            false if fetched.stderr.contains("couldn't find remote ref") => Ok(None),
            false => Err(self.failure(&fetched.stderr)),
        }
    }

    pub async fn push(&self, commit: &str, branch: &str) -> Result<(), DiskError> {
        let refs = format!("{commit}:refs/heads/{branch}");
        let pushed = self.connected.output(&["push", "--quiet", &self.url, &refs], &[]).await?;
        match pushed.succeeded {
            true => Ok(()),
            false if pushed.stderr.contains("! [rejected]") => Err(DiskError::Failed(format!(
                "{branch} has gained commits on the forge. Send it back, and it takes those in"
            ))),
            false => Err(self.failure(&pushed.stderr)),
        }
    }

    fn failure(&self, errors: &str) -> DiskError {
        if errors.contains("could not read Username") || errors.contains("Authentication failed") {
            return DiskError::Failed("the forge refused the `token`".into());
        }
        self.git.failure(errors.lines().find(|line| line.contains("[remote rejected]")).unwrap_or(errors))
    }
}
