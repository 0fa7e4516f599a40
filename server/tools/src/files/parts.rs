//! Calls that hold several changes: an Edit with `edits`, and a patch. Each change is shown to rules, hooks and scripts
//! as one ordinary Edit or Write, and each file is then written once.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use tine_protocol::FileDiff;

use super::change::{Change, Moved, Step};
use super::patch::{self, Place, Section};
use crate::arguments::{Arguments, refuse_unknown};
use crate::{BuiltinCall, Workspace, paths};

pub const APPLY_PATCH: &str = "apply_patch";
const EDIT_ARGUMENTS: [&str; 6] = ["file_path", "old_string", "new_string", "replace_all", "path", "filePath"];

/// One change, as a call of its own.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: &'static str,
    pub input: Map<String, Value>,
    kind: Kind,
}

/// What a part does beyond what its input says.
#[derive(Clone, Debug)]
enum Kind {
    Plain,
    Hunk(Place),
    /// Shown as a Write of nothing, with `delete` set.
    Delete,
    /// The Write at the new place of the file with this name, which the part before it deletes.
    MoveFrom(String),
}

impl Part {
    /// The id of the part at `index` of the call with `call_id`.
    pub fn id(call_id: &str, index: usize) -> String {
        format!("{call_id}_{}", index + 1)
    }

    fn new(name: &'static str, file: &str, fields: &[(&str, &str)], kind: Kind) -> Self {
        let fields = [("file_path", file)].into_iter().chain(fields.iter().copied());
        Self { name, input: fields.map(|(key, text)| (key.to_owned(), json!(text))).collect(), kind }
    }

    pub(crate) fn edit(file: &str, old: &str, new: &str) -> Self {
        Self::new("Edit", file, &[("old_string", old), ("new_string", new)], Kind::Plain)
    }

    fn delete(file: &str) -> Self {
        let mut part = Self::new("Write", file, &[("content", "")], Kind::Delete);
        part.input.insert("delete".to_owned(), true.into());
        part
    }
}

/// The parts of a call, or `None` if it is an ordinary one. An error is worded for the model.
pub fn split(name: &str, input: &Map<String, Value>) -> Result<Option<Vec<Part>>, String> {
    match (name, input.get("edits")) {
        (APPLY_PATCH, _) => of_patch(Arguments(input).text("input")?).map(Some),
        ("Edit", Some(Value::Array(edits))) if !edits.is_empty() => of_edits(input, edits).map(Some),
        ("Edit", Some(edits)) if !edits.is_array() && !edits.is_null() => {
            Err("The argument `edits` must be an array of objects.".to_owned())
        }
        _ => Ok(None),
    }
}

fn of_edits(call: &Map<String, Value>, edits: &[Value]) -> Result<Vec<Part>, String> {
    let call = Arguments(call);
    if ["old_string", "new_string"].iter().any(|name| call.text(name).is_ok_and(|text| !text.is_empty())) {
        return Err("Give either `edits`, or `old_string` and `new_string`. Nothing was changed.".to_owned());
    }
    let numbered = |index: usize, error: String| format!("Entry {} of `edits`: {error}", index + 1);
    edits.iter().enumerate().map(|(index, edit)| of_edit(call, edit).map_err(|error| numbered(index, error))).collect()
}

fn of_edit(call: Arguments, edit: &Value) -> Result<Part, String> {
    let edit = edit.as_object().ok_or("It must be an object.")?;
    refuse_unknown(edit, &EDIT_ARGUMENTS[..4], &EDIT_ARGUMENTS[4..])?;
    let edit = Arguments(edit);
    let file = if edit.names_file() { edit.file()? } else { call.file()? };
    let texts = [("old_string", edit.text("old_string")?), ("new_string", edit.text("new_string")?)];
    let mut part = Part::new("Edit", file, &texts, Kind::Plain);
    if edit.flag("replace_all")?.unwrap_or(call.is_set("replace_all")?) {
        part.input.insert("replace_all".to_owned(), true.into());
    }
    Change::parse_edit(Arguments(&part.input))?;
    Ok(part)
}

fn of_patch(text: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    for section in patch::parse(text)? {
        match section {
            Section::Add { file, content } => {
                parts.push(Part::new("Write", &file, &[("content", &content)], Kind::Plain));
            }
            Section::Delete { file } => parts.push(Part::delete(&file)),
            Section::Update { file, move_to, hunks } => {
                for hunk in hunks {
                    let texts = [("old_string", hunk.old.as_str()), ("new_string", hunk.new.as_str())];
                    parts.push(Part::new("Edit", &file, &texts, Kind::Hunk(hunk.place)));
                }
                if let Some(target) = move_to {
                    parts.push(Part::delete(&file));
                    parts.push(Part::new("Write", &target, &[("content", "")], Kind::MoveFrom(file)));
                }
            }
        }
    }
    Ok(parts)
}

/// The parts that rules and hooks have let through so far, by the real path of their file.
#[derive(Default)]
pub struct ChangeSet {
    files: Vec<(PathBuf, Change)>,
    /// The file that the part being looked at moves.
    moving: Option<Moved>,
}

impl ChangeSet {
    /// The input to show to rules and hooks. What a moved file holds is known only now.
    pub async fn input_of(&mut self, part: &Part, workspace: &Workspace) -> Result<Map<String, Value>, String> {
        let mut input = part.input.clone();
        if let Kind::MoveFrom(source) = &part.kind {
            workspace.environment.with_startup_files().await;
            let index = self.position(&workspace.resolve(source));
            let index = index.ok_or_else(|| format!("Cannot move {source}: a hook changed its path."))?;
            let moved = self.files[index].1.move_out(workspace);
            let moved = moved.map_err(|error| workspace.environment.mask(&error).into_owned())?;
            input.insert("content".to_owned(), moved.shown.clone().into());
            self.moving = Some(moved);
        }
        Ok(input)
    }

    /// `input` is the part's, as hooks have left it. Returns the index of its file.
    pub fn add(&mut self, part: &Part, input: &Map<String, Value>, workspace: &Workspace) -> Result<usize, String> {
        let arguments = Arguments(input);
        let file = arguments.file()?;
        let step = match (&part.kind, self.moving.take()) {
            (Kind::Hunk(place), _) => Step::Hunk {
                old: arguments.text("old_string")?.to_owned(),
                new: arguments.text("new_string")?.to_owned(),
                place: place.clone(),
            },
            // Every change goes to the real file, which is not what deleting a link means.
            (Kind::Delete, _) if paths::absolute(file, &workspace.folder).is_symlink() => {
                return Err(format!("Cannot delete or move {file}: it is a link. Use a command."));
            }
            (Kind::Delete, _) => Step::Delete,
            (_, Some(moved)) if arguments.text("content")? == moved.shown => Step::MoveIn(moved),
            _ if part.name == "Edit" => Step::parse_edit(arguments)?,
            _ => Step::Write(arguments.text("content")?.to_owned()),
        };
        let path = workspace.resolve(file);
        if let Some(index) = self.position(&path) {
            self.files[index].1.push(step);
            return Ok(index);
        }
        self.files.push((path, Change::new(file, step)));
        Ok(self.files.len() - 1)
    }

    fn position(&self, path: &Path) -> Option<usize> {
        self.files.iter().position(|(known, _)| known == path)
    }

    /// What would happen to each file now. It fails if any change cannot be made.
    pub async fn preview(&self, workspace: &Workspace) -> Result<Vec<FileDiff>, String> {
        // So that the keys in those files are masked.
        workspace.environment.with_startup_files().await;
        let diffs: Result<_, String> = self.files.iter().map(|(_, change)| change.preview(workspace)).collect();
        diffs.map_err(|error| workspace.environment.mask(&error).into_owned())
    }

    /// The call that makes all the changes to the file at `index`.
    pub fn call(&self, index: usize) -> BuiltinCall {
        BuiltinCall::of_change(self.files[index].1.clone())
    }

    /// The call that takes those changes back. Ask for it before they are made.
    pub fn reverse(&self, index: usize, workspace: &Workspace) -> Result<BuiltinCall, String> {
        self.files[index].1.reverse(workspace).map(BuiltinCall::of_change)
    }
}
