//! A file as it is now, for what Tine tells the model unasked.

use std::io;
use std::path::Path;

use tine_config::secret_files::holds_secrets;

use super::disk;
use super::document::Document;
use crate::{Decision, Workspace, paths};

/// The text of a larger file is not looked at.
const MAX_TEXT_BYTES: u64 = 512 << 10;

pub struct Current {
    /// Differs when the content does. `None` if there is no such file.
    pub fingerprint: Option<String>,
    /// With no key masked. `None` if the file is large, is not text, holds secrets or needs an approval to be read.
    pub text: Option<String>,
}

impl Current {
    /// The file at this absolute path, or its unsaved buffer. `None` if it lies outside the project, a deny rule hides
    /// it or it cannot be read. This blocks.
    pub fn of(workspace: &Workspace, path: &Path) -> Option<Self> {
        let real = paths::real(path);
        let input = serde_json::Map::from_iter([("file_path".to_owned(), path.to_string_lossy().into())]);
        if !workspace.policy.is_inside(&real) || workspace.policy.denies_read(path) {
            return None;
        }
        let may_show =
            workspace.check("Read", &input) == Decision::Allow && !holds_secrets(path) && !holds_secrets(&real);
        let metadata = match real.metadata() {
            Ok(metadata) if metadata.is_file() => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Some(Self { fingerprint: None, text: None });
            }
            _ => return None,
        };
        if !may_show || metadata.len() > MAX_TEXT_BYTES {
            let fingerprint = format!("{} {:?}", metadata.len(), metadata.modified().ok()?);
            return Some(Self { fingerprint: Some(fingerprint), text: None });
        }
        let document = Document::new(match workspace.unsaved_text(&real) {
            Some(text) => text.into_bytes(),
            None => disk::load(&real).ok()??,
        });
        let fingerprint = Some(document.stamp());
        Some(Self { fingerprint, text: if document.is_binary() { None } else { Some(document.text) } })
    }
}

/// The text of the file at a real path, or of its unsaved buffer, with no key masked. No rule is asked.
pub(crate) fn text(workspace: &Workspace, path: &Path) -> Result<String, String> {
    let document = Document::new(match workspace.unsaved_text(path) {
        Some(text) => text.into_bytes(),
        None => disk::load(path).map_err(|error| error.to_string())?.ok_or("there is no such file")?,
    });
    if document.is_binary() { Err("it is not a text file".to_owned()) } else { Ok(document.text) }
}
