//! How changed files are named in lists, and in notes to the model.

use std::path::{Path, PathBuf};

use tine_checkpoint::{Change, squash};
use tine_store::record::{Note, Topic};

/// The most files that a note to the model names.
const NAMED_FILES: usize = 40;

pub const LEFT_AS_THEY_ARE: &str =
    "These files differ from how this conversation left them: they hold changes from turns that are not part of it.";

/// Relative to the session's folder when inside it.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(folder) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => path.to_owned(),
    }
}

/// The relative path, safe to show on one line.
pub fn label(folder: &Path, path: &Path) -> String {
    relative(folder, path).display().to_string().replace(char::is_control, "?")
}

/// Lists of changed files leave out folders, and what checkpoints do not cover.
pub fn is_listed(change: &Change) -> bool {
    change.is_file() && !change.is_uncovered()
}

/// A line for each file, such as `src/a.rs (deleted)`.
pub fn listed(folder: &Path, changes: &[Change]) -> Vec<String> {
    let line = |change: &Change| {
        let how = match (change.before.blob(), change.after.blob()) {
            (None, Some(_)) => "created",
            (_, None) if change.after.is_known() => "deleted",
            _ => "changed",
        };
        format!("{} ({how})", label(folder, &change.full_path()))
    };
    let mut lines: Vec<_> = squash(changes).iter().filter(|change| is_listed(change)).map(line).collect();
    lines.dedup();
    lines
}

/// Tells the model `what` happened to the files, if there are any.
pub fn files_note(what: &str, files: impl IntoIterator<Item = String>) -> Option<Note> {
    let files: Vec<_> = files.into_iter().collect();
    if files.is_empty() {
        return None;
    }
    let mut list: String = files.iter().take(NAMED_FILES).map(|file| format!("\n- {file}")).collect();
    if files.len() > NAMED_FILES {
        list += &format!("\n- and {} more", files.len() - NAMED_FILES);
    }
    let text = format!("{what} Read them again before you rely on them.{list}");
    Some(Note::new(Topic::Event, "How the files stand", text))
}
