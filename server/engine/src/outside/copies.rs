//! The versions of files that a session's model last saw, kept in `known/SESSION/` so that another process has them too.
//!
//! Each names the entry that was the last when it was taken, and counts only while that is in the context. So a rewind
//! or a compaction needs no cleaning up here, and a branch can use its parent's.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tine_platform::private;
use tine_session::Session;
use tine_store::{EntryId, State};

/// The level of compression.
const FASTEST: i32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Version {
    entry: EntryId,
    prompt: u32,
    /// `None` if there was no such file.
    pub fingerprint: Option<String>,
    pub text: Option<String>,
}

pub(super) struct Copies {
    state: Arc<State>,
    own: PathBuf,
    parent: Option<PathBuf>,
}

impl Copies {
    pub fn of(session: &Session) -> Self {
        let state = session.state();
        let parent = state.facts.parent.as_ref().map(|parent| session.host().known_folder(parent));
        Self { own: session.host().known_folder(session.id()), parent, state }
    }

    pub fn get(&self, path: &Path) -> Option<Version> {
        let folders = [&self.own].into_iter().chain(&self.parent);
        let mut versions = folders.flat_map(|folder| slots(folder, path)).filter_map(|slot| load(&slot));
        versions.find(|version| self.state.live.iter().rev().any(|entry| entry.id() == version.entry))
    }

    /// A failure costs only a later note, so it stops no turn.
    pub fn keep(&self, path: &Path, fingerprint: Option<String>, text: Option<String>) {
        let Some(last) = self.state.live.last() else { return };
        let version = Version { entry: last.id(), prompt: self.state.carried.prompts, fingerprint, text };
        if let Err(error) = self.save(path, &version) {
            tracing::warn!("cannot keep a copy of {}: {error}", path.display());
        }
    }

    fn save(&self, path: &Path, version: &Version) -> io::Result<()> {
        let [latest, earlier] = slots(&self.own, path);
        private::create_dir(&self.own)?;
        if load(&latest).is_some_and(|old| old.prompt < version.prompt) {
            fs::rename(&latest, earlier)?;
        }
        // It is not synced: a copy that a crash cuts short does not parse, and counts as missing.
        let mut file = private::options().write(true).create(true).truncate(true).open(latest)?;
        file.write_all(&zstd::bulk::compress(&serde_json::to_vec(version)?, FASTEST)?)
    }
}

/// Where the latest version lies, and the one from an earlier prompt, which a rewind goes back to.
fn slots(folder: &Path, path: &Path) -> [PathBuf; 2] {
    let name = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
    ["latest", "earlier"].map(|slot| folder.join(format!("{}.{slot}", &name[..16])))
}

fn load(slot: &Path) -> Option<Version> {
    serde_json::from_slice(&zstd::decode_all(fs::File::open(slot).ok()?).ok()?).ok()
}
