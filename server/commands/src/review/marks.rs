//! What an editor draws of a review: the list above the input, and the marks in the files on screen.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tine_engine::comments;
use tine_operations::review::{ChangedFile, MAX_FILES, changed_files, inline_edit};
use tine_operations::rewind::report::label;
use tine_protocol::{FileMarks, LineNote, Review, ReviewComment, ReviewFile, ReviewHunk, SessionId};
use tine_session::{Result, Session, text};
use tine_store::record::review::Comment as Stored;

use super::comment::{Comment, Comments};
use super::edit_here::StopEdit;
use super::keep::Keep;
use super::navigate::{NextChange, PreviousChange, ShowChange, cursor_line};
use super::place::{Place, Target, line_of};
use super::revert::Revert;
use crate::Command;

/// The most hunks that are marked in one file. The rest come up as the first are kept.
const MAX_HUNKS: usize = 500;
const NOTE_CHARACTERS: usize = 120;

/// `shown` are the files that need marks. This blocks.
pub fn review(session: &Session, shown: Vec<PathBuf>) -> Result<Review> {
    let folder = session.folder();
    let mut files = changed_files(session, |_| true)?;
    let comments = comments::current(session)?;
    let mut review = Review { title: title(&files, comments.len()), ..Review::default() };
    files.truncate(MAX_FILES);
    if !comments.is_empty() {
        review.actions.push(Comments::sending().action("send", "Send comments"));
    }
    if !files.is_empty() {
        review.actions.push(Keep::default().action("keepAll", "Keep all"));
    }
    review.files = files.iter().map(|file| row(session, file)).collect();
    for comment in &comments {
        let actions = vec![Comments::removing(comment.id).action("remove", "Remove")];
        review.comments.push(ReviewComment { label: comments::place(comment), text: comment.text.clone(), actions });
    }
    let is_alone = files.iter().map(|file| file.hunks.len()).sum::<usize>() == 1;
    for path in shown {
        let place = Place::of(folder.join(&path));
        let in_file = files.iter().filter(|file| place.is(&file.path));
        let hunks: Vec<_> = in_file.flat_map(|file| hunks(session, file, is_alone)).collect();
        let notes = notes(session, &place, &comments);
        if !hunks.is_empty() || !notes.is_empty() {
            review.marks.push(FileMarks { path, hunks, notes });
        }
    }
    Ok(review)
}

fn title(files: &[ChangedFile], comments: usize) -> String {
    let mut parts = Vec::new();
    match files.iter().map(|file| &file.path).collect::<HashSet<_>>().len() {
        0 => {}
        count if count > MAX_FILES => parts.push(format!("Over {MAX_FILES} files changed")),
        count => parts.push(format!("{} changed", text::count(count, "file"))),
    }
    if comments > 0 {
        parts.push(text::count(comments, "comment"));
    }
    parts.join(", ")
}

/// What was asked for, if `author` is one of the session's inline edits.
fn request_of(session: &Session, author: &SessionId) -> Option<String> {
    let state = session.state();
    let edit = state.facts.review.edits.iter().find(|edit| edit.branch == *author)?;
    Some(format!("“{}”", text::line(&edit.request, 40)))
}

fn row(session: &Session, file: &ChangedFile) -> ReviewFile {
    let target = Target::file(&session.folder(), file);
    let state = match &file.work {
        work if work.is_deleted() => Some("deleted"),
        work if work.is_created() => Some("new"),
        work if !work.is_text() => Some("not text"),
        _ => None,
    };
    ReviewFile {
        label: label(&session.folder(), &file.path),
        description: request_of(session, file.author.id()).or(state.map(str::to_owned)).unwrap_or_default(),
        added: file.hunks.iter().map(|hunk| hunk.added).sum(),
        removed: file.hunks.iter().map(|hunk| hunk.removed.len() as u32).sum(),
        actions: vec![
            ShowChange::of(target.clone()).action("open", "Open"),
            ShowChange::diff_of(target.clone()).action("diff", "Show the diff"),
            Keep { target: target.clone() }.action("keep", "Keep"),
            Revert::of(target).action("revert", "Revert"),
        ],
    }
}

fn hunks(session: &Session, file: &ChangedFile, is_alone: bool) -> Vec<ReviewHunk> {
    let folder: &Path = &session.folder();
    let whole = Target::file(folder, file);
    let mut marked = Vec::new();
    // A deleted file may live on in a buffer, but its hunk has no place there.
    let shown = if file.work.is_deleted() { 0 } else { MAX_HUNKS };
    for (index, hunk) in file.hunks.iter().enumerate().take(shown) {
        let target = Target { hunk: Some(hunk.id.clone()), ..whole.clone() };
        let here = line_of(folder, &file.path, cursor_line(hunk));
        let mut actions = vec![
            Keep { target: target.clone() }.action("keep", "Keep"),
            Revert::of(target).action("revert", "Revert"),
            Comment::on(here.clone()).action("comment", "Comment"),
            ShowChange::diff_of(whole.clone()).action("diff", "Diff"),
        ];
        if !is_alone {
            actions.push(PreviousChange { from: here.clone() }.action("previous", "Previous"));
            actions.push(NextChange { from: here }.action("next", "Next"));
        }
        let mut label = vec![format!("{} of {}", index + 1, file.hunks.len())];
        label.extend(request_of(session, file.author.id()));
        label.extend(hunk.is_mixed.then(|| "edited since".to_owned()));
        let removed = hunk.removed.clone();
        marked.push(ReviewHunk { line: hunk.line, added: hunk.added, removed, label: label.join(", "), actions });
    }
    marked
}

fn notes(session: &Session, place: &Place, comments: &[Stored]) -> Vec<LineNote> {
    let folder = session.folder();
    let mut notes = Vec::new();
    for comment in comments.iter().filter(|comment| place.is(&folder.join(&comment.path))) {
        let text = format!("Comment: {}", text::line(&comment.text, NOTE_CHARACTERS));
        let actions = vec![Comments::removing(comment.id).action("remove", "Remove")];
        notes.push(LineNote { line: comment.line, text, actions });
    }
    for (edit, _) in inline_edit::running(session) {
        if place.is(&folder.join(&edit.path)) {
            let text = format!("Tine is editing: {}", text::line(&edit.request, NOTE_CHARACTERS));
            let actions = vec![StopEdit(Some(edit.branch)).action("stop", "Stop")];
            notes.push(LineNote { line: edit.line, text, actions });
        }
    }
    notes
}
