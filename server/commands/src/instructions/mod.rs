//! The user's instructions to the model: memory files and skills.

mod init;
mod memory;
mod skills;

use std::path::Path;

use tine_protocol::{Location, Outcome};
use tine_session::text;

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] =
    &[listed::<memory::Memory>(), listed::<skills::Skills>(), listed::<init::Init>()];

/// Has the frontend open a file for editing.
pub(crate) fn open_file(path: &Path) -> Outcome {
    Outcome { file: Some(Location { path: path.to_owned(), ..Location::default() }), ..Outcome::default() }
}

/// What was skipped while the files were read, as a block of Markdown.
fn skipped(warnings: &[String]) -> Option<String> {
    (!warnings.is_empty()).then(|| text::block("text", &warnings.join("\n")))
}
