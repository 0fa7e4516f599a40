//! Which model a session talks to, and what is known of it. Nothing here makes a request.

pub mod choice;
pub mod facts;
mod findings;

use std::path::PathBuf;

pub use choice::choose;
pub use facts::{ModelFacts, facts};
pub use findings::Findings;
use tine_config::Home;

/// The user's own copy of the catalog of models, which `tine doctor --update-models` writes.
pub fn catalog_file(home: &Home) -> PathBuf {
    home.data_dir.join("models.jsonl")
}
