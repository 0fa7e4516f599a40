//! A command's output, cleaned: its start and end in memory, and all of it, within a limit, in a private file.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tine_platform::private;

use super::fold::{self, Purpose};
use super::screen::Screen;
use crate::Environment;
use crate::process::StreamMask;

const HEAD_BYTES: usize = 10_000;
const TAIL_BYTES: usize = 20_000;
/// For the failures between the two.
const TROUBLE_BYTES: usize = 6_000;
const MAX_FOLDED_BYTES: usize = 8 << 20;
const MAX_SPILL_BYTES: usize = 64 << 20;
/// In text that was asked for, what looks like a redrawn line may be data, as in a file whose lines end in CR alone.
const OVERWRITTEN_NOTE: &str = "[Control characters overwrote some text. `| cat -v` shows it.]";

pub(super) struct Capture {
    purpose: Purpose,
    screen: Screen,
    /// A key that had colour codes inside it is whole only after cleaning.
    mask: StreamMask,
    environment: Environment,
    kept: Kept,
}

impl Capture {
    pub fn new(command: &str, environment: &Environment, folder: &Path) -> Self {
        Self {
            purpose: Purpose::of(command),
            screen: Screen::default(),
            mask: StreamMask::default(),
            environment: environment.clone(),
            kept: Kept::new(folder),
        }
    }

    pub fn push(&mut self, text: &str) {
        let settled = self.screen.push(text);
        self.kept.push(&self.mask.push(&self.environment, &settled, false));
    }

    /// The output so far, not folded.
    pub fn peek(&self) -> String {
        self.kept.text() + &self.mask.clone().push(&self.environment, &self.screen.text(), true)
    }

    /// The output so far, for the model. What follows is captured afresh.
    pub fn take(&mut self) -> String {
        let hides_text = self.purpose == Purpose::Show && self.screen.take_has_overwritten();
        self.kept.push(&self.mask.push(&self.environment, &self.screen.take(), true));
        let text = self.kept.condensed(self.purpose).unwrap_or_else(|| self.kept.text());
        self.kept = Kept::new(&self.kept.folder);
        if hides_text { format!("{OVERWRITTEN_NOTE}\n{text}") } else { text }
    }
}

struct Kept {
    folder: PathBuf,
    /// All the output until there is a spill; then its start.
    head: String,
    tail: String,
    total: usize,
    spill: Option<io::Result<(File, PathBuf)>>,
}

impl Kept {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), head: String::new(), tail: String::new(), total: 0, spill: None }
    }

    fn push(&mut self, text: &str) {
        let room = MAX_SPILL_BYTES.saturating_sub(self.total);
        self.total += text.len();
        match &mut self.spill {
            None => {
                self.head.push_str(text);
                if self.total > HEAD_BYTES + TAIL_BYTES {
                    self.spill = Some(self.start_spill());
                    self.tail = self.head.split_off(self.head.floor_char_boundary(HEAD_BYTES));
                }
            }
            Some(spill) => {
                if let Ok((file, _)) = spill
                    && let Err(error) = file.write_all(&text.as_bytes()[..text.floor_char_boundary(room)])
                {
                    *spill = Err(error);
                }
                self.tail.push_str(text);
            }
        }
        self.tail.drain(..self.tail.ceil_char_boundary(self.tail.len().saturating_sub(TAIL_BYTES)));
    }

    fn start_spill(&self) -> io::Result<(File, PathBuf)> {
        private::create_dir(&self.folder)?;
        let mut file = tempfile::Builder::new().prefix("output-").suffix(".txt").tempfile_in(&self.folder)?;
        file.write_all(self.head.as_bytes())?;
        Ok(file.keep()?)
    }

    /// Folded, and cut if it is still too long. `None` if it stays as it is, or the whole cannot be saved.
    fn condensed(&self, purpose: Purpose) -> Option<String> {
        if self.total > MAX_FOLDED_BYTES {
            return None;
        }
        let Some(spill) = &self.spill else {
            let folded = fold::fold(&self.head, purpose)?;
            return Some(folded_note(&self.start_spill().ok()?.1) + &folded);
        };
        let (file, path) = spill.as_ref().ok()?;
        let whole = read_back(file).ok()?;
        Some(match fold::fold(&whole, purpose) {
            Some(folded) => folded_note(path) + &cut_around_trouble(folded, path),
            None => cut_around_trouble(whole, path),
        })
    }

    fn text(&self) -> String {
        let rest = match &self.spill {
            None => return self.head.clone(),
            Some(Ok((_, path))) if self.total <= MAX_SPILL_BYTES => format!("All of it is in {}", path.display()),
            Some(Ok((_, path))) => format!("The first {} MiB are in {}", MAX_SPILL_BYTES >> 20, path.display()),
            Some(Err(error)) => format!("They could not be saved in {}: {error}", self.folder.display()),
        };
        let left_out = self.total - self.head.len() - self.tail.len();
        format!("{}\n[{left_out} bytes of output left out. {rest} ]\n{}", self.head, self.tail)
    }
}

/// It goes first, so that the totals stay the last lines.
fn folded_note(whole: &Path) -> String {
    format!("[Folded. All of it is in {} ]\n", whole.display())
}

fn read_back(mut file: &File) -> io::Result<String> {
    file.rewind()?;
    io::read_to_string(file)
}

/// Cuts out the middle of a long text, but for its failures and warnings.
fn cut_around_trouble(text: String, whole: &Path) -> String {
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text;
    }
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - TAIL_BYTES)..];
    // The lines that the cut goes through are judged whole.
    let start = head.rfind('\n').unwrap_or(head.len());
    let end = text.len() - tail.len() + tail.find('\n').unwrap_or(0);
    let trouble = fold::trouble(&text[start..end], TROUBLE_BYTES);
    let left_out = text.len() - head.len() - tail.len();
    let among = if trouble.is_empty() { "" } else { "Among them:\n" };
    format!(
        "{head}\n[{left_out} bytes of output left out. All of it is in {} ]\n{among}{trouble}{tail}",
        whole.display()
    )
}
