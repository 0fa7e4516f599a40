//! Turning a language server's edit into one ordinary Edit for each file. An edit that is in doubt is refused whole.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lsp_types::{DocumentChangeOperation, DocumentChanges, OneOf, TextEdit, Url, WorkspaceEdit};
use tine_protocol::LanguageServer;

use super::{Opened, Source, path_of};
use crate::{Part, Workspace};

const MAX_FILES: usize = 500;

/// What the files held when a server was asked.
pub(super) struct Basis {
    at: SystemTime,
    /// The unsaved buffers, and the file that the call is about.
    texts: HashMap<PathBuf, String>,
}

pub(super) struct FileEdit {
    pub path: PathBuf,
    before: String,
    pub after: String,
}

/// The edits to one file, and the version that they are for.
type Written = (Url, Option<i32>, Vec<TextEdit>);

impl Basis {
    pub fn now(workspace: &Workspace) -> Self {
        let text = |path: PathBuf| Source::read(workspace, &path).ok().map(|source| (path, source.text));
        Self { at: SystemTime::now(), texts: workspace.unsaved().into_iter().filter_map(text).collect() }
    }

    pub fn add(&mut self, path: &Path, source: &Source) {
        self.texts.insert(path.to_owned(), source.text.clone());
    }

    fn still_holds(&self, workspace: &Workspace, path: &Path, source: &Source) -> bool {
        if let Some(text) = self.texts.get(path) {
            return *text == source.text;
        }
        let modified = path.metadata().and_then(|file| file.modified());
        let is_newer = modified.is_ok_and(|time| (self.at..=SystemTime::now()).contains(&time));
        !is_newer && workspace.unsaved_text(path).is_none()
    }

    /// What each file would become. `names` are the old and the new one of a rename.
    pub fn plan(
        &self,
        workspace: &Workspace,
        opened: &Opened,
        server: &LanguageServer,
        edit: WorkspaceEdit,
        names: Option<(&str, &str)>,
    ) -> Result<Vec<FileEdit>, String> {
        let refusal =
            |why: String| format!("The edit from the language server {} {why}. No file was changed.", server.name);
        let stale =
            |path: &Path| refusal(format!("is for another version of {}", workspace.label(path))) + " Try again.";
        let mut files = BTreeMap::<PathBuf, FileEdit>::new();
        for (uri, version, edits) in by_file(edit).map_err(refusal)? {
            let inside = path_of(&uri).filter(|path| workspace.policy.is_inside(path));
            let path = inside.ok_or_else(|| refusal(format!("reaches outside the project, to {uri}")))?;
            if workspace.policy.denies_read(&path) {
                return Err(refusal("reaches a file that a deny rule hides".to_owned()));
            }
            let source = Source::read(workspace, &path).map_err(|cause| cause + " No file was changed.")?;
            // Some servers give 0 for a file that they do not have open.
            let version = version.filter(|version| *version != 0 || path == opened.path);
            let is_other_version =
                version.zip(opened.through.version(server, &path)).is_some_and(|(theirs, ours)| theirs != ours);
            if is_other_version || !self.still_holds(workspace, &path, &source) {
                return Err(stale(&path));
            }
            // A second list for one file works on what the first leaves.
            let text = files.get(&path).map_or(source.clone(), |earlier| Source::new(earlier.after.clone()));
            let after = apply(&text, &edits, &server.encoding, names).ok_or_else(|| stale(&path))?;
            files.insert(path.clone(), FileEdit { path, before: source.text, after });
        }
        Ok(files.into_values().filter(|file| file.before != file.after).collect())
    }
}

fn by_file(edit: WorkspaceEdit) -> Result<Vec<Written>, String> {
    let operations = match edit.document_changes {
        Some(DocumentChanges::Edits(edits)) => edits.into_iter().map(DocumentChangeOperation::Edit).collect(),
        Some(DocumentChanges::Operations(operations)) => operations,
        None => Vec::new(),
    };
    let mut written = Vec::new();
    for operation in operations {
        let DocumentChangeOperation::Edit(file) = operation else {
            return Err("would create, move or delete a file, which only Write or a command can do".to_owned());
        };
        let plain = file.edits.into_iter().map(|edit| match edit {
            OneOf::Left(edit) => edit,
            OneOf::Right(annotated) => annotated.text_edit,
        });
        written.push((file.text_document.uri, file.text_document.version, plain.collect()));
    }
    if written.is_empty() {
        written.extend(edit.changes.into_iter().flatten().map(|(uri, edits)| (uri, None, edits)));
    }
    if written.len() > MAX_FILES {
        return Err(format!("changes {} files, and the limit is {MAX_FILES}", written.len()));
    }
    Ok(written)
}

/// `None` if the edits cannot have been made for this text: they overlap, start past its end, or put the new name in
/// the place of something other than the old one.
fn apply(source: &Source, edits: &[TextEdit], encoding: &str, names: Option<(&str, &str)>) -> Option<String> {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits.dedup_by(|later, earlier| later == earlier && later.range.start != later.range.end);
    let (mut after, mut copied) = (String::new(), 0);
    for TextEdit { range, new_text } in edits {
        source.line(range.start.line.saturating_sub(1) as usize)?;
        let (start, end) = (source.offset(range.start, encoding), source.offset(range.end, encoding));
        let replaced = source.text.get(start..end)?;
        if let Some((old, new)) = names
            && range.start != range.end
            && new_text.contains(new)
            && !replaced.to_lowercase().contains(&old.to_lowercase())
        {
            return None;
        }
        after += source.text.get(copied..start)?;
        after += &new_text.replace("\r\n", "\n");
        copied = end;
    }
    Some(after + &source.text[copied..])
}

pub(super) fn parts(edits: &[FileEdit]) -> Vec<Part> {
    edits.iter().map(FileEdit::part).collect()
}

impl FileEdit {
    /// It replaces the lines from the first that differs to the last, or the whole text if those occur twice.
    fn part(&self) -> Part {
        let [old, new] = [&self.before, &self.after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
        let [old, new] = [old, new].map(|lines| lines[head..lines.len() - tail].concat());
        let is_unique = !old.is_empty() && self.before.find(&old) == self.before.rfind(&old);
        let file = self.path.to_string_lossy();
        if is_unique { Part::edit(&file, &old, &new) } else { Part::edit(&file, &self.before, &self.after) }
    }
}
