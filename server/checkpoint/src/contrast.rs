//! Two stored versions of a file, which may come from different folders, set against each other.

use std::path::Path;

use crate::disk::Found;
use crate::error::Result;
use crate::{Change, Checkpoints, Version, text};

/// A side is absent if the file does not exist there, or if either side is not text.
pub struct Contrast {
    pub before: Option<String>,
    pub after: Option<String>,
    pub diff: String,
}

impl Checkpoints {
    /// Each version comes with a change that has it on one side. The diff calls the file `name`.
    pub fn contrast(&self, name: &Path, before: (&Change, Version), after: (&Change, Version)) -> Result<Contrast> {
        let load = |(change, version): (&Change, Version)| {
            let store = self.root_store(change.store());
            store.pack.refresh()?;
            store.load(&change.path, version)
        };
        let before = load(before)?;
        let after = load(after)?;
        let is_text = text::is_text(&before) && text::is_text(&after);
        let decode = |found: &Found| {
            (is_text && found.version != Version::Absent).then(|| String::from_utf8_lossy(&found.bytes).into_owned())
        };
        Ok(Contrast { before: decode(&before), after: decode(&after), diff: text::unified(name, &before, &after) })
    }
}
