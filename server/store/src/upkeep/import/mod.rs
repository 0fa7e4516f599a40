//! Reading conversations from other programs and from bundles, and adding them to the store.
//!
//! Each reader gives [`Transcript`]s whose ids derive from the source's, so the same source always gives the same
//! entries, and a fork shares those that it has in common with its root.

mod builder;
pub mod bundle;
mod claude;
mod codex;
mod merge;
mod source;

use std::path::Path;

pub use merge::Merged;
use serde::{Deserialize, Serialize};
use source::Source;
pub use source::{Fault, files_in};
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

/// What one file holds.
#[derive(Debug, Default)]
pub struct Found {
    pub session: Transcript,
    pub subagents: Vec<Transcript>,
    /// The source's id for the session that this one was forked from.
    pub forked_from: Option<String>,
    pub is_bundle: bool,
    /// What of it could not be brought.
    pub left_out: Vec<String>,
}

/// Reads a transcript of Claude Code or Codex, or a bundle. `others` are where a fork's root may be found.
pub fn read(path: &Path, others: &[std::path::PathBuf]) -> Result<Found, Fault> {
    #[derive(Default, Deserialize)]
    struct Opening {
        #[serde(rename = "tineBundle")]
        bundle: Option<u32>,
        tine: Option<u32>,
        payload: Option<serde::de::IgnoredAny>,
    }
    let source = Source::open(path)?;
    let found = match source.first::<Opening>()?.unwrap_or_default() {
        Opening { bundle: Some(version), .. } => bundle::read(&source, version),
        Opening { tine: Some(_), .. } => Err(Fault::Log),
        Opening { payload: Some(_), .. } => codex::read(&source, others),
        _ => claude::read(&source),
    }?;
    let said = |step: &Step| matches!(step.record, Record::Prompt(_) | Record::Reply(_) | Record::Compaction(_));
    if found.is_bundle || found.session.steps.iter().any(said) { Ok(found) } else { Err(Fault::Empty) }
}
