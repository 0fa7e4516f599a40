//! A file's text, and positions in it as a language server counts them.

use std::ops::Range;
use std::path::Path;

use lsp_types::Position;
use serde_json::Map;
use similar::DiffableStr;
use tine_config::secret_files::holds_secrets;
use tine_text::symbols::{self, Symbol};

use crate::files::current;
use crate::{Decision, Workspace};

/// Whether the model may be shown this file's lines without anyone being asked.
pub fn may_show(workspace: &Workspace, path: &Path) -> bool {
    let input = Map::from_iter([("file_path".to_owned(), path.to_string_lossy().into())]);
    !holds_secrets(path) && workspace.check("Read", &input) == Decision::Allow
}

#[derive(Clone, PartialEq, Eq)]
pub struct Source {
    /// With no BOM, and LF for CRLF. Neither moves a position.
    pub text: String,
    /// The offset of each line, the empty one after a last line end included.
    starts: Vec<usize>,
}

impl Source {
    /// The file at a real path, or its buffer if that has unsaved typing.
    pub fn read(workspace: &Workspace, path: &Path) -> Result<Self, String> {
        let text = current::text(workspace, path);
        text.map(Self::new).map_err(|cause| format!("Cannot read {}: {cause}.", workspace.label(path)))
    }

    pub(super) fn new(text: String) -> Self {
        let mut starts = vec![0];
        let mut end = 0;
        for line in text.tokenize_lines() {
            end += line.len();
            if line.ends_with(['\n', '\r']) {
                starts.push(end);
            }
        }
        Self { text, starts }
    }

    /// The line at this index, without its end.
    pub fn line(&self, index: usize) -> Option<&str> {
        let start = *self.starts.get(index)?;
        let end = self.starts.get(index + 1).map_or(self.text.len(), |next| next - 1);
        Some(&self.text[start..end])
    }

    pub fn lines(&self) -> Vec<&str> {
        (0..self.starts.len()).filter_map(|index| self.line(index)).collect()
    }

    pub fn symbols(&self, path: &Path) -> Vec<Symbol> {
        symbols::find(path, &self.lines())
    }

    /// The number in `other`, another version of this file, of the line that has this number here.
    pub fn line_in(&self, other: &Self, line: u32) -> u32 {
        let index = line.saturating_sub(1) as usize;
        let diff = tine_checkpoint::diff(self.text.as_bytes(), other.text.as_bytes());
        let Some(part) = diff.ops().iter().find(|part| part.old_range().contains(&index)) else { return line };
        let (old, new) = (part.old_range(), part.new_range());
        (new.start + (index - old.start).min(new.len().saturating_sub(1))) as u32 + 1
    }

    /// Whether `other`, a version of this text, has neither these lines nor any in their place. They count from 1.
    pub fn is_missing_from(&self, other: &Self, first: u32, last: u32) -> bool {
        let diff = tine_checkpoint::diff(self.text.as_bytes(), other.text.as_bytes());
        let indexes = [first, last].map(|line| line.saturating_sub(1) as usize);
        let mut removals = diff.ops().iter().filter(|part| part.new_range().is_empty());
        removals.any(|part| indexes.iter().all(|index| part.old_range().contains(index)))
    }

    pub(super) fn line_start(&self, index: usize) -> usize {
        self.starts.get(index).copied().unwrap_or(self.text.len())
    }

    /// The index of the line that holds an offset.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    pub(super) fn position(&self, offset: usize, encoding: &str) -> Position {
        let line = self.line_at(offset);
        let column: usize = self.text[self.starts[line]..offset].chars().map(|letter| width(letter, encoding)).sum();
        Position::new(line as u32, column as u32)
    }

    /// As in LSP, a position past the end of its line or of the text means that end.
    pub(super) fn offset(&self, position: Position, encoding: &str) -> usize {
        let index = position.line as usize;
        let mut column = 0;
        let before = self.line(index).unwrap_or_default().chars().take_while(|letter| {
            column += width(*letter, encoding);
            column <= position.character as usize
        });
        self.line_start(index) + before.map(char::len_utf8).sum::<usize>()
    }

    /// The word that holds or ends at an offset. It may be empty.
    pub(super) fn word_at(&self, offset: usize) -> &str {
        let start = self.text[..offset].trim_end_matches(is_in_word).len();
        let after = self.text[offset..].trim_start_matches(is_in_word).len();
        &self.text[start..self.text.len() - after]
    }

    /// Where `word` stands as a whole word within these offsets.
    pub(super) fn find_word(&self, word: &str, within: Range<usize>) -> Vec<usize> {
        let found = self.text[within.clone()].match_indices(word).map(|(at, _)| within.start + at);
        let is_whole = |at: &usize| {
            !self.text[..*at].ends_with(is_in_word) && !self.text[at + word.len()..].starts_with(is_in_word)
        };
        found.filter(is_whole).collect()
    }
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn width(letter: char, encoding: &str) -> usize {
    match encoding {
        "utf-8" => letter.len_utf8(),
        "utf-32" => 1,
        _ => letter.len_utf16(),
    }
}
