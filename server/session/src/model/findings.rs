//! What has been found out about one model at one endpoint. It is a cache: a damaged file only means asking again.

use std::io;
use std::path::{Path, PathBuf};

use dashmap::DashMap;
use serde::{Deserialize, Serialize};
use tine_config::Profile;
use tine_platform::{private, replace};

use crate::{Host, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Findings {
    /// The limit that a refusal about tokens showed. A field named `learned` may hold one that was learned from any
    /// refusal at all, and is not read.
    pub token_limit: Option<u64>,
    /// When the server was last asked for the rest, in milliseconds since 1970.
    pub asked: i64,
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub counts_tokens: bool,
    /// The server must load the model before it tells the window.
    pub unloaded: bool,
    /// The server does not list the model, but lists this relative.
    pub stand_in: Option<String>,
}

/// By file: the findings of a process that leaves nothing on disk.
#[derive(Default)]
struct Unsaved(DashMap<PathBuf, Findings>);

fn file(host: &Host, profile: &Profile) -> PathBuf {
    let hash = blake3::hash(format!("{} {}", profile.endpoint.display_url(), profile.model).as_bytes());
    host.home.data_dir.join("models").join(format!("{}.json", &hash.to_hex()[..32]))
}

impl Findings {
    pub fn read(host: &Host, profile: &Profile) -> Self {
        let file = file(host, profile);
        let on_disk = || serde_json::from_slice(&std::fs::read(&file).ok()?).ok();
        host.parts.get::<Unsaved>().0.get(&file).map(|findings| findings.clone()).or_else(on_disk).unwrap_or_default()
    }

    /// With no sync, since a first request may be waiting.
    fn save(&self, file: &Path) -> io::Result<()> {
        let folder = file.parent().unwrap_or(file);
        private::create_dir(folder)?;
        replace::write_unsynced(file, &[&serde_json::to_vec(self)?]).map(drop)
    }

    /// If it cannot be saved, the change still holds in this process.
    pub fn change(host: &Host, profile: &Profile, change: impl FnOnce(&mut Self)) -> Result<()> {
        let (file, mut findings) = (file(host, profile), Self::read(host, profile));
        change(&mut findings);
        host.parts.get::<Unsaved>().0.insert(file.clone(), findings.clone());
        if host.store.persists() {
            findings.save(&file).map_err(|cause| tine_config::Error::Write { path: file.clone(), cause })?;
            host.parts.get::<Unsaved>().0.remove(&file);
        }
        Ok(())
    }
}
