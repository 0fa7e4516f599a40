//! The user's instructions to the model: memory files and skills.

mod init;
mod memory;
mod review;
mod skills;

use std::path::Path;

use tine_engine::prompt::{prepare, submit};
use tine_protocol::{Location, Outcome};
use tine_session::{Result, text};
use tine_store::record::{Note, Topic};

use crate::Invocation;
use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] =
    &[listed::<memory::Memory>(), listed::<skills::Skills>(), listed::<init::Init>(), listed::<review::Review>()];

/// Has the frontend open a file for editing.
pub(crate) fn open_file(path: &Path) -> Outcome {
    Outcome { file: Some(Location { path: path.to_owned(), ..Location::default() }), ..Outcome::default() }
}

/// What was skipped while the files were read, as a block of Markdown.
fn skipped(warnings: &[String]) -> Option<String> {
    (!warnings.is_empty()).then(|| text::block("text", &warnings.join("\n")))
}

/// Starts a turn on `typed`, with the instructions of one of Tine's own skills attached.
fn run_built_in_skill(call: &Invocation, instructions: &str, typed: &str) -> Result<Outcome> {
    let session = call.session()?;
    call.block_on(async {
        let mut prompt = prepare(session, typed.trim().to_owned(), Vec::new()).await?;
        prompt.attached.insert(0, Note::new(Topic::Skill, call.name, instructions));
        submit(session, prompt).await?;
        Ok(Outcome::default())
    })
}
