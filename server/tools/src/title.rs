//! How a call is shown in one line, and where a click on it leads.

use std::path::Path;

use serde_json::{Map, Value};
use tine_protocol::Location;

use crate::arguments::Arguments;
use crate::output::shorten;
use crate::paths;

const MAX_TITLE_BYTES: usize = 160;

/// The arguments that say most about a call, best first.
const SUBJECTS: [&str; 9] = ["command", "pattern", "url", "query", "skill", "description", "task_id", "name", "prompt"];

pub fn title(name: &str, input: &Map<String, Value>, folder: &Path) -> String {
    let subject = match location(name, input, folder) {
        Some(location) => paths::label(&location.path, folder),
        None => {
            let subject = SUBJECTS.iter().find_map(|key| input.get(*key)?.as_str());
            shorten(subject.unwrap_or_default().trim(), MAX_TITLE_BYTES)
        }
    };
    format!("{name} {subject}").trim_end().replace('\n', " ⏎ ").replace(char::is_control, " ")
}

pub fn location(name: &str, input: &Map<String, Value>, folder: &Path) -> Option<Location> {
    let arguments = Arguments(input);
    let file = arguments.file().ok().filter(|_| matches!(name, "Read" | "Write" | "Edit"))?;
    let line = arguments.number("offset").ok().flatten().and_then(|line| u32::try_from(line.max(1)).ok());
    Some(Location { path: paths::lexical(&paths::absolute(file, folder)), line })
}
