//! What the user has typed before. It is read from the logs, so a session that is deleted takes its prompts along.

use std::path::Path;

use tine_session::{Host, Result};
use tine_store::record::{Kind, Origin, Place, Record};

use super::place::is_in_project;

const MAX_SESSIONS: usize = 200;
const MAX_PROMPTS: usize = 1_000;

/// The prompts of this project's sessions, newest first. This blocks.
pub fn recent_prompts(host: &Host, folder: &Path) -> Result<Vec<String>> {
    let place = Place::of(folder);
    let mut rows = host.store.catalog()?.rows;
    rows.retain(|row| {
        row.used && !matches!(row.origin, Origin::Subagent | Origin::Script) && is_in_project(row, &place)
    });
    let mut prompts = Vec::new();
    for row in rows.iter().take(MAX_SESSIONS) {
        let mut history = match host.store.history(row) {
            // It has just been deleted.
            Err(tine_store::Error::NotFound(_)) => continue,
            history => history?,
        };
        while prompts.len() < MAX_PROMPTS
            && let Some(entry) = history.find(|head| head.kind == Kind::Prompt)?
        {
            if let Record::Prompt(prompt) = entry.record {
                prompts.push(prompt.text);
            }
        }
    }
    Ok(prompts)
}
