//! OAuth tokens on disk: one private file for each server URL, so a token is only ever sent where it was issued for.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use tine_platform::{Lock, private};
use url::Url;

#[derive(Clone)]
pub struct TokenFile {
    path: PathBuf,
    url: Url,
}

impl TokenFile {
    pub fn new(folder: &Path, url: &Url) -> Self {
        let path = folder.join(format!("{}.json", blake3::hash(url.as_str().as_bytes())));
        Self { path, url: url.clone() }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// rmcp's side of OAuth, keeping its tokens in this file. Company log-in servers often have private addresses.
    pub async fn authorizer(&self) -> Result<AuthorizationManager, AuthError> {
        let mut authorizer = AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?;
        authorizer.set_credential_store(self.clone());
        Ok(authorizer)
    }

    fn write(&self, credentials: &StoredCredentials) -> io::Result<()> {
        private::write(&self.path, &serde_json::to_vec(credentials)?)
    }

    fn lock(&self) -> io::Result<Lock> {
        Lock::at(&self.path.with_extension("lock"))
    }

    fn fault(&self, error: impl std::fmt::Display) -> AuthError {
        AuthError::CredentialStoreError(format!("{}: {error}", self.path.display()))
    }
}

#[async_trait::async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        match fs::read(&self.path) {
            // The parser's own message could quote a token.
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| self.fault("damaged; log out, then log in again")),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.fault(error)),
        }
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.write(&credentials).map_err(|error| self.fault(error))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.fault(error)),
            _ => Ok(()),
        }
    }

    /// A refresh token may work only once, and several processes share it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let file = self.clone();
        let lock = tokio::task::spawn_blocking(move || file.lock()).await.map_err(|error| self.fault(error))?;
        Ok(Some(CredentialRefreshGuard::new(lock.map_err(|error| self.fault(error))?)))
    }
}
