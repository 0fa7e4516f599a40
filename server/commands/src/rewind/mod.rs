//! `/rewind`, `/changes`, `/diff` and `/blame`, and the preview and undo that they share with `/apply`.

mod blame;
mod changes;
pub(crate) mod choices;
mod command;
mod diff;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod undo;

pub use blame::{blame_text, show_conversation};
pub use choices::resolutions;
pub use command::{Rewind, restore_parser};
pub use report::{describe_files, failures, headline, plain, restore_words, rewind, undo};

use crate::table::{Listed, listed};

pub(crate) const COMMANDS: &[Listed] =
    &[listed::<Rewind>(), listed::<changes::Changes>(), listed::<diff::Diff>(), listed::<blame::Blame>()];
