//! Write and Edit. Preview and run make the same plan, each from the file as it is at that moment.

use std::path::PathBuf;

use tine_protocol::FileDiff;

use super::document::{Document, Splice};
use super::{disk, lookalike, matching};
use crate::arguments::Arguments;
use crate::process::MASK;
use crate::{Output, Seen, TYPING, Workspace};

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub file: String,
    /// `None` for Write.
    old: Option<String>,
    new: String,
    all: bool,
}

struct Plan {
    path: PathBuf,
    disk: Option<Document>,
    /// The buffer, if it has unsaved typing.
    unsaved: Option<Document>,
    /// What the buffer, or else the file, becomes.
    after: Document,
    summary: String,
}

impl Change {
    pub fn parse_write(arguments: Arguments) -> Result<Self, String> {
        Ok(Self { file: arguments.file()?.into(), old: None, new: arguments.text("content")?.into(), all: false })
    }

    pub fn parse_edit(arguments: Arguments) -> Result<Self, String> {
        let (file, old, new) = (arguments.file()?, arguments.text("old_string")?, arguments.text("new_string")?);
        if old == new {
            return Err("old_string and new_string are the same, so there is nothing to change.".to_owned());
        }
        Ok(Self { file: file.into(), old: Some(old.into()), new: new.into(), all: arguments.is_set("replace_all")? })
    }

    pub fn preview(&self, workspace: &Workspace) -> Result<FileDiff, String> {
        Ok(self.plan(workspace).map_err(|cause| self.failure(&cause))?.diff(workspace))
    }

    pub async fn run(&self, workspace: &Workspace) -> Result<Output, String> {
        // So that the keys in those files are masked in the diff and in an error.
        workspace.environment.with_startup_files().await;
        let plan = self.plan(workspace).map_err(|cause| self.failure(&cause))?;
        if workspace.allowed_edit.as_ref().is_some_and(|allowed| !allowed.is_same_change(&plan.diff(workspace))) {
            return Ok(Output { overtaken: true, ..Output::error(TYPING) });
        }
        let note = match plan.apply(workspace).await {
            Err(cause) if cause == TYPING => return Ok(Output { overtaken: true, ..Output::error(cause) }),
            applied => applied.map_err(|cause| self.failure(&cause))?,
        };
        // An Edit shows the model only its own lines, so it does not make up for not having read the rest.
        let known = plan.before().is_none_or(|before| workspace.stamp(&plan.path) == Some(before.stamp()));
        let seen = known.then(|| Seen { path: plan.path.clone(), stamp: plan.after.stamp() });
        if let Some(seen) = &seen {
            workspace.remember(seen.clone());
        }
        let diff = Some(plan.diff(workspace).diff);
        Ok(Output { diff, touched: Some(plan.path), seen, ..Output::ok(plan.summary + note) })
    }

    /// Whether reading the file would ask.
    fn is_guarded(&self, workspace: &Workspace) -> bool {
        let forms = [crate::paths::absolute(&self.file, &workspace.folder), workspace.resolve(&self.file)];
        forms.iter().any(|path| workspace.policy.keeps_secret(path) || workspace.policy.conceals(path))
    }

    fn failure(&self, cause: &str) -> String {
        format!("Cannot {} {}: {cause}.", if self.old.is_some() { "edit" } else { "write" }, self.file)
    }

    fn plan(&self, workspace: &Workspace) -> Result<Plan, String> {
        let path = workspace.resolve(&self.file);
        let label = workspace.label(&path);
        let disk = disk::load(&path).map_err(|error| error.to_string())?.map(Document::new);
        let unsaved = workspace.unsaved_text(&path).map(|text| Document::new(text.into_bytes()));
        let (bytes, summary) = match (unsaved.as_ref().or(disk.as_ref()), self.old.as_deref()) {
            (None, None | Some("")) => (self.new.clone().into_bytes(), format!("Created {label}.")),
            (None, Some(_)) => {
                let advice = lookalike::real_name(&path, workspace);
                return Err(format!(
                    "there is no such file. {}",
                    advice.as_deref().unwrap_or("Use Write to create it")
                ));
            }
            // Whether a guess matches would tell the model what the file holds.
            (Some(_), Some(old))
                if !old.is_empty() && workspace.stamp(&path).is_none() && self.is_guarded(workspace) =>
            {
                return Err("it may hold secrets, and you have not read it. Read the file first".to_owned());
            }
            (Some(before), _) if before.is_binary() => return Err("it is not a text file. Use a command".to_owned()),
            (Some(before), _) if self.new.contains(MASK) && !before.text.contains(MASK) => {
                return Err(format!("{MASK} would replace a real key. Use Edit on the text around it"));
            }
            (Some(before), None | Some("")) if before.text.is_empty() => {
                (before.rewritten(&self.new)?, format!("Wrote {label}."))
            }
            (Some(_), Some("")) => return Err("old_string is empty, but the file is not".to_owned()),
            (Some(before), None) => match workspace.stamp(&path) {
                Some(stamp) if stamp == before.stamp() => (before.rewritten(&self.new)?, format!("Wrote {label}.")),
                Some(_) => return Err("it has changed since you read it. Read it again first".to_owned()),
                None => return Err("it exists, and you have not read it. Read it first".to_owned()),
            },
            (Some(before), Some(old)) => {
                let splices = matching::find(&before.text, old, &self.new, self.all)?;
                let place = match &splices[..] {
                    [Splice { range, .. }] => format!("at line {}", matching::line_number(&before.text, range.start)),
                    many => format!("in {} places", many.len()),
                };
                if splices.len().saturating_mul(self.new.len()) as u64 > disk::MAX_FILE_BYTES {
                    return Err(format!("it would grow by over {} MiB", disk::MAX_FILE_BYTES >> 20));
                }
                let note = splices.iter().find_map(|splice| lookalike::note(&before.text, splice, old));
                (before.spliced(&splices)?, format!("Edited {label} {place}.{}", note.unwrap_or_default()))
            }
        };
        Ok(Plan { path, disk, unsaved, after: Document::new(bytes), summary })
    }
}

impl Plan {
    fn before(&self) -> Option<&Document> {
        self.unsaved.as_ref().or(self.disk.as_ref())
    }

    fn diff(&self, workspace: &Workspace) -> FileDiff {
        let masked = |document: &Document| workspace.environment.mask(&document.text).into_owned();
        let (label, before, after) = (workspace.label(&self.path), self.before().map(masked), masked(&self.after));
        let lines = tine_checkpoint::diff(before.as_deref().unwrap_or("").as_bytes(), after.as_bytes());
        let from = if before.is_some() { format!("a/{label}") } else { "/dev/null".to_owned() };
        let diff = lines.unified_diff().header(&from, &format!("b/{label}")).to_string();
        FileDiff { path: self.path.clone(), label, before, after: Some(after), diff }
    }

    /// The buffer before and after, if the change should go through the editor. A clean buffer that differs from its
    /// file is behind it, or was decoded some other way; the editor reloads that one from disk.
    fn buffer_change(&self, workspace: &Workspace) -> Option<(Vec<u8>, Vec<u8>)> {
        if let Some(unsaved) = &self.unsaved {
            return Some((unsaved.bytes.clone(), self.after.bytes.clone()));
        }
        let buffer = Document::new(workspace.editor.as_ref()?.buffer(&self.path)?.into_bytes());
        let disk = self.disk.as_ref().filter(|disk| !disk.is_lossy && disk.stamp() == buffer.stamp())?;
        let added = if buffer.text.len() > disk.text.len() && !self.after.text.ends_with('\n') { "\n" } else { "" };
        let after = buffer.rewritten(&format!("{}{added}", self.after.text)).ok()?;
        Some((buffer.bytes, after))
    }

    /// Gives a note for the model, which is mostly empty.
    async fn apply(&self, workspace: &Workspace) -> Result<&'static str, String> {
        let old = self.disk.as_ref().map(|disk| &disk.bytes[..]);
        let save = |old, new| disk::save(&self.path, old, new).map(|()| "").map_err(|error| error.to_string());
        let (Some(editor), Some((before, after))) = (&workspace.editor, self.buffer_change(workspace)) else {
            return save(old, &self.after.bytes);
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let applied = editor.apply(&self.path, text(&before), text(&after)).await;
        applied.map_err(|cause| match &*cause {
            TYPING => cause,
            _ => format!("the editor did not take the change ({cause}). Read the file again"),
        })?;

        let now = disk::load(&self.path).map_err(|error| error.to_string())?.map(Document::new);
        let present = now.as_ref().map(|now| &now.bytes[..]);
        let visible = |document: &Document| document.text.replace(char::is_whitespace, "");
        match (&self.unsaved, &self.disk) {
            (Some(_), Some(disk)) if present == old => match disk.rewritten(&self.after.text) {
                Ok(bytes) => disk::save(&self.path, old, &bytes).map(|()| "").map_err(|error| error.to_string()),
                Err(_) => Ok(" The change is in the editor but not on disk: ask the user to save the file."),
            },
            _ if present == old => save(old, &self.after.bytes),
            (Some(_), _) => Ok(""),
            _ if present == Some(&self.after.bytes) => Ok(""),
            // The editor saved, and tidied line ends or blanks that the edit did not mean to touch.
            _ if now.as_ref().is_some_and(|now| visible(now) == visible(&self.after)) => {
                save(present, &self.after.bytes)
            }
            _ => Ok(" Something else changed the file at the same time: Read it again."),
        }
    }
}
