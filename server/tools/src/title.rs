//! How a call is shown in one line, and where a click on it leads.

use std::path::Path;

use serde_json::{Map, Value};
use tine_protocol::Location;

use crate::arguments::Arguments;
use crate::output::shorten;
use crate::{APPLY_PATCH, paths, split};

const MAX_TITLE_BYTES: usize = 160;

/// The arguments that say most about a call, best first.
const SUBJECTS: [&str; 9] = ["command", "pattern", "url", "query", "skill", "description", "task_id", "name", "prompt"];

pub fn title(name: &str, input: &Map<String, Value>, folder: &Path) -> String {
    if name == crate::language::TOOL {
        return language_title(input, folder);
    }
    let files: Vec<_> = locations(name, input, folder).iter().map(|place| paths::label(&place.path, folder)).collect();
    let subject = match &files[..] {
        [] => {
            let subject = SUBJECTS.iter().find_map(|key| input.get(*key)?.as_str());
            shorten(subject.unwrap_or_default().trim(), MAX_TITLE_BYTES)
        }
        [file] => file.clone(),
        files => shorten(&files.join(", "), MAX_TITLE_BYTES),
    };
    let name = if name == APPLY_PATCH { "Edit" } else { name };
    format!("{name} {subject}").trim_end().replace('\n', " ⏎ ").replace(char::is_control, " ")
}

/// Such as `LSP rename total → sum src/cart.ts`.
fn language_title(input: &Map<String, Value>, folder: &Path) -> String {
    let arguments = Arguments(input);
    let text = |name| arguments.filled(name).ok().map(str::to_owned);
    let new_name = text("newName").map(|name| format!("→ {name}"));
    let file = arguments.file().ok().map(|file| paths::label(&paths::absolute(file, folder), folder));
    let words: Vec<_> =
        [text("operation"), text("symbol"), text("query"), new_name, file].into_iter().flatten().collect();
    format!("LSP {}", shorten(&words.join(" "), MAX_TITLE_BYTES)).trim_end().replace(char::is_control, " ")
}

pub fn location(name: &str, input: &Map<String, Value>, folder: &Path) -> Option<Location> {
    locations(name, input, folder).into_iter().next()
}

/// One for each file of the call.
fn locations(name: &str, input: &Map<String, Value>, folder: &Path) -> Vec<Location> {
    let Ok(Some(parts)) = split(name, input) else { return own_location(name, input, folder).into_iter().collect() };
    let mut all: Vec<Location> = Vec::new();
    for location in parts.iter().filter_map(|part| own_location(part.name, &part.input, folder)) {
        if all.iter().all(|known| known.path != location.path) {
            all.push(location);
        }
    }
    all
}

fn own_location(name: &str, input: &Map<String, Value>, folder: &Path) -> Option<Location> {
    let arguments = Arguments(input);
    let file = arguments.file().ok().filter(|_| matches!(name, "Read" | "Write" | "Edit"))?;
    let line = arguments.number("offset").ok().flatten().and_then(|line| u32::try_from(line.max(1)).ok());
    Some(Location { path: paths::lexical(&paths::absolute(file, folder)), line })
}
