//! The public catalog of models: a snapshot in the binary, and a newer one that the user may have downloaded.
//!
//! A catalog is JSON Lines: a header, then one model to a line. A look-up parses only the line that it needs.

mod models_dev;
pub(crate) mod name;
mod prices;
#[cfg(test)]
mod tests;
mod update;

use std::path::PathBuf;
use std::sync::OnceLock;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
pub use update::{MODELS_URL, PRICES_URL, download};

use crate::models::ModelInfo;

const EMBEDDED: &str = include_str!("../../catalog/models.jsonl");

static DOWNLOADED_FILE: OnceLock<PathBuf> = OnceLock::new();
static DOWNLOADED: OnceLock<String> = OnceLock::new();

#[derive(Serialize, Deserialize)]
struct Header {
    made: Date,
}

/// `id` is written first, so that a line can be found by how it starts.
#[derive(Serialize, Deserialize)]
struct Row {
    id: String,
    #[serde(flatten)]
    info: ModelInfo,
}

/// Names the file that holds a downloaded catalog, if there is one. The first look-up reads it.
pub fn prefer(file: PathBuf) {
    DOWNLOADED_FILE.get_or_init(|| file);
}

/// The model with this id, as [`name::id`] writes it. A download that lacks it leaves it to the snapshot.
pub(crate) fn find(id: &str) -> Option<ModelInfo> {
    find_in(downloaded(), id).or_else(|| find_in(EMBEDDED, id))
}

/// Empty if there is none, if it is damaged, or if Tine has since come with a newer one.
fn downloaded() -> &'static str {
    let Some(file) = DOWNLOADED_FILE.get() else { return "" };
    DOWNLOADED.get_or_init(|| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        if made(&text) >= made(EMBEDDED) { text } else { String::new() }
    })
}

fn made(catalog: &str) -> Option<Date> {
    let header: Header = serde_json::from_str(catalog.lines().next()?).ok()?;
    Some(header.made)
}

fn find_in(catalog: &str, id: &str) -> Option<ModelInfo> {
    let start = format!("{{\"id\":{},", serde_json::Value::from(id));
    let line = catalog.lines().find(|line| line.starts_with(&start))?;
    let row: Row = serde_json::from_str(line).ok()?;
    Some(row.info)
}
