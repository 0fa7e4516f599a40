//! A command's output: its start and end in memory, and all of it, within a limit, in a private file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tine_platform::private;

const HEAD_BYTES: usize = 10_000;
const TAIL_BYTES: usize = 20_000;
const MAX_SPILL_BYTES: usize = 64 << 20;

pub(super) struct Capture {
    folder: PathBuf,
    /// All the output until there is a spill; then its start.
    head: String,
    tail: String,
    total: usize,
    spill: Option<io::Result<(File, PathBuf)>>,
}

impl Capture {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), head: String::new(), tail: String::new(), total: 0, spill: None }
    }

    pub fn push(&mut self, text: &str) {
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

    /// The output so far. What follows is captured afresh.
    pub fn take(&mut self) -> String {
        let text = self.text();
        *self = Self::new(&self.folder);
        text
    }

    pub fn text(&self) -> String {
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
