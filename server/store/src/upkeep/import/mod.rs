//! Reading conversations from other programs and from bundles, and adding them to the store.
//!
//! Each reader gives [`Transcript`]s whose ids derive from the source's, so the same source always gives the same
//! entries, and a fork shares those that it has in common with its root.

mod builder;
pub mod bundle;
mod claude;
mod codex;
mod left_out;
mod merge;
mod source;
pub(crate) mod tine_log;

use std::path::{Path, PathBuf};

pub use left_out::LeftOut;
pub use merge::Merged;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use source::Source;
pub use source::{Fault, files_in, stem};
use tine_protocol::SessionId;

use crate::EntryId;
use crate::record::{Facts, Record};

/// One conversation as a straight line.
#[derive(Debug, Default)]
pub struct Transcript {
    pub id: SessionId,
    pub facts: Facts,
    pub steps: Vec<Step>,
}

/// Two steps with the same id have the same steps before them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub id: EntryId,
    pub time: i64,
    #[serde(flatten)]
    pub record: Record,
}

/// One session of a source.
#[derive(Debug, Default)]
pub struct Found {
    pub session: Transcript,
    pub subagents: Vec<Transcript>,
    /// The source's id for the session that this one was forked from.
    pub forked_from: Option<String>,
    /// The files that its subagents were read from.
    pub subagent_files: Vec<PathBuf>,
    /// It comes from a bundle or a log, and so perhaps from another machine.
    pub is_from_tine: bool,
    pub left_out: LeftOut,
}

/// Reads the files of one import, and remembers what it learns of their folders.
pub struct Reader<'a> {
    /// Where a fork's root may be found.
    files: &'a [PathBuf],
    claude_folders: claude::Folders,
    codex_subagents: codex::Subagents,
}

/// The fields of a first line that tell its format.
#[derive(Default, Deserialize)]
struct Opening {
    #[serde(rename = "tineBundle")]
    bundle: Option<u32>,
    tine: Option<u32>,
    payload: Option<IgnoredAny>,
    record_type: Option<IgnoredAny>,
    id: Option<IgnoredAny>,
    uuid: Option<IgnoredAny>,
}

impl Opening {
    fn is_codex(&self) -> bool {
        self.payload.is_some() || self.record_type.is_some() || self.id.is_some() && self.uuid.is_none()
    }
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a [PathBuf]) -> Self {
        Self { files, claude_folders: claude::Folders::default(), codex_subagents: codex::Subagents::among(files) }
    }

    /// The sessions in a transcript of Claude Code or Codex, a bundle, or a log. Only a log has more than one.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Found>, Fault> {
        let source = Source::open(path)?;
        let found = match source.first::<Opening>()?.unwrap_or_default() {
            Opening { bundle: Some(version), .. } => return Ok(vec![bundle::read(&source, version)?]),
            Opening { tine: Some(_), .. } => return tine_log::read(path),
            opening if opening.is_codex() || codex::is_one_document(&source) => {
                codex::read(&source, self.files, &self.codex_subagents)?
            }
            _ => claude::read(&source, &mut self.claude_folders)?,
        };
        let said = |step: &Step| matches!(step.record, Record::Prompt(_) | Record::Reply(_) | Record::Compaction(_));
        if found.session.steps.iter().any(said) { Ok(vec![found]) } else { Err(Fault::Empty) }
    }
}
