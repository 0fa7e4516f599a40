//! The mentions that are not files: `@problems`, `@terminal` and `@diff`.

use std::path::{Path, PathBuf};

use tine_session::{Session, text};
use tine_store::record::{Note, Topic};
use tine_tools::language::may_show;
use tine_tools::{Workspace, git};
use tokio::runtime::Handle;

use crate::diagnostics;
use crate::tools::lsp;

const MAX_PROBLEMS: usize = 200;
const MAX_TERMINAL_BYTES: usize = 20_000;
const MAX_DIFF_BYTES: usize = 50_000;
const MAX_DIFF_FILES: usize = 200;

/// A file of the same name comes first.
pub struct Named {
    pub name: &'static str,
    pub about: &'static str,
    pub needs_editor: bool,
    read: fn(&Session, &Workspace) -> Result<String, String>,
}

pub const NAMED: [Named; 3] = [
    Named { name: "problems", about: "The editor's errors and warnings", needs_editor: true, read: problems },
    Named { name: "terminal", about: "The last output in the editor's terminal", needs_editor: true, read: terminal },
    Named { name: "diff", about: "The uncommitted changes", needs_editor: false, read: diff },
];

impl Named {
    /// As with a file, one that cannot be read does not stop the prompt. This blocks.
    pub(super) fn note(&self, session: &Session, tools: &Workspace) -> Note {
        let label = format!("@{}", self.name);
        match (self.read)(session, tools) {
            Ok(found) => {
                let found = text::in_note(&tools.environment.mask(&found));
                Note::new(Topic::File, &label, format!("{} ({label}):\n{found}", self.about))
            }
            Err(why) => {
                Note::new(Topic::File, format!("{label} (not attached)"), format!("{label} was not attached. {why}"))
            }
        }
    }
}

fn problems(session: &Session, tools: &Workspace) -> Result<String, String> {
    let languages = lsp::languages(session, tools.clone()).map_err(|error| error.to_string())?;
    if tools.editor.is_none() && !languages.has_servers() {
        return Err("There is no editor or language server to report problems.".to_owned());
    }
    let mut problems = languages.reported();
    problems.retain(|path, _| path.exists() && diagnostics::is_shown(tools, path));
    Ok(if problems.is_empty() {
        "[none reported]".to_owned()
    } else {
        diagnostics::describe(tools, &problems, MAX_PROBLEMS)
    })
}

fn terminal(_: &Session, tools: &Workspace) -> Result<String, String> {
    let editor = tools.editor.as_ref().ok_or("There is no editor.")?;
    let output = Handle::current().block_on(editor.terminal())?;
    // Masked before it is cut, since half a key would not be found.
    let output = tools.environment.mask(output.trim_end());
    Ok(output[output.ceil_char_boundary(output.len().saturating_sub(MAX_TERMINAL_BYTES))..].to_owned())
}

fn diff(_: &Session, tools: &Workspace) -> Result<String, String> {
    let is_shown = |path: &PathBuf| may_show(tools, &tools.folder.join(path));
    let changed = git::changed_files(&tools.folder).map_err(|error| text::line(&error.to_string(), 200))?;
    let (mut shown, hidden): (Vec<_>, Vec<_>) = changed.into_iter().partition(is_shown);
    let is_cut = shown.len() > MAX_DIFF_FILES;
    shown.truncate(MAX_DIFF_FILES);
    let diff = git::diff(&tools.folder, &shown).map_err(|error| error.to_string())?;
    let diff = tools.environment.mask(&diff);
    let mut told = diff[..diff.floor_char_boundary(MAX_DIFF_BYTES)].to_owned();
    if is_cut || told.len() < diff.len() {
        told += "\n[Cut. `git diff HEAD` has the rest.]\n";
    }
    if !hidden.is_empty() {
        told += &format!("[Left out: {} that may not be read unasked.]\n", text::count(hidden.len(), "file"));
    }
    let untracked = git::list_files(&tools.folder, &["--others"]).map_err(|error| error.to_string())?;
    let names = untracked
        .iter()
        .filter(|path| is_shown(path))
        .take(MAX_DIFF_FILES)
        .map(PathBuf::as_path)
        .map(Path::to_string_lossy);
    let names: Vec<_> = names.collect();
    if !names.is_empty() {
        told += &format!("Untracked: {}", names.join(", "));
    }
    Ok(if told.is_empty() { "[none]".to_owned() } else { told })
}
