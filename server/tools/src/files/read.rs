//! Read: numbered lines of a file or its unsaved buffer, or an image.

use std::io::{self, BufRead, BufReader, Read as _};
use std::path::Path;

use super::document::Document;
use super::{disk, image, lookalike};
use crate::arguments::Arguments;
use crate::output::{MAX_OUTPUT_BYTES, shorten};
use crate::{Output, Seen, Workspace, paths};

const DEFAULT_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) struct Read {
    file: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

/// A file that the user mentioned, or its lines from `start_line` to `end_line`, as Read would give it.
pub fn read_file(workspace: &Workspace, path: &Path, start_line: Option<u32>, end_line: Option<u32>) -> Output {
    let file = path.to_string_lossy().into_owned();
    if workspace.policy.denies_read(&paths::absolute(&file, &workspace.folder)) {
        return Output::error(format!("Cannot read {file}: a deny rule hides it. See /permissions."));
    }
    let first = start_line.unwrap_or(1).max(1) as usize;
    let limit = end_line.map(|last| (last as usize).saturating_sub(first) + 1);
    Read { file, offset: Some(first), limit }.run(workspace).unwrap_or_else(Output::error)
}

impl Read {
    pub fn parse(arguments: Arguments) -> Result<Self, String> {
        let limit = arguments.number("limit")?.filter(|limit| *limit > 0);
        Ok(Self { file: arguments.file()?.into(), offset: arguments.number("offset")?, limit })
    }

    pub fn run(&self, workspace: &Workspace) -> Result<Output, String> {
        workspace.environment.wait_for_keys();
        let path = workspace.resolve(&self.file);
        let output = self.read(workspace, &path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                let advice = lookalike::real_name(&path, workspace).unwrap_or_else(|| "Check the path".to_owned());
                format!("There is no file {}. {advice}.", path.display())
            }
            _ => format!("Cannot read {}: {error}.", self.file),
        })?;
        if let Some(seen) = &output.seen {
            workspace.remember(seen.clone());
        }
        Ok(Output { touched: Some(path), ..output })
    }

    fn read(&self, workspace: &Workspace, path: &Path) -> io::Result<Output> {
        let bytes = match workspace.unsaved_text(path) {
            Some(text) => text.into_bytes(),
            None => {
                let (file, size) = disk::open(path)?;
                if size > disk::MAX_FILE_BYTES {
                    let mut stream = BufReader::new(file);
                    if image::format(stream.fill_buf()?).is_some() {
                        let limit = disk::MAX_FILE_BYTES >> 20;
                        return Err(io::Error::other(format!("the image is over {limit} MiB. Make a smaller copy")));
                    }
                    refuse_binary(stream.fill_buf()?.contains(&0))?;
                    return self.lines(workspace, stream, &format!("a file of {size} bytes"));
                }
                disk::load(path)?.ok_or(io::ErrorKind::NotFound)?
            }
        };
        if image::format(&bytes).is_some() {
            return image::read_image(&bytes);
        }
        let document = Document::new(bytes);
        refuse_binary(document.is_binary() || document.bytes.starts_with(b"%PDF-"))?;
        let mut output = self.lines(workspace, document.text.as_bytes(), &document.text.lines().count().to_string())?;
        if document.is_lossy {
            output.text.push_str("\n[Not valid UTF-8: \u{fffd} stands for other bytes, which edits keep.]");
        }
        Ok(Output { seen: Some(Seen { path: path.to_owned(), stamp: document.stamp() }), ..output })
    }

    fn lines(&self, workspace: &Workspace, mut source: impl BufRead, total: &str) -> io::Result<Output> {
        let first = self.offset.unwrap_or(1).max(1);
        let mut number = 1;
        while number < first && source.skip_until(b'\n')? > 0 {
            number += 1;
        }
        let (mut rows, mut size, mut is_cut) = (Vec::new(), 0, first > 1);
        while !source.fill_buf()?.is_empty() {
            if rows.len() == self.limit.unwrap_or(DEFAULT_LINES) || size >= MAX_OUTPUT_BYTES {
                rows.push(format!("[Lines {first}-{} of {total}. Go on with offset {number}.]", number - 1));
                is_cut = true;
                break;
            }
            // Twice the limit, so that a key is masked whole before the line is cut.
            let mut bytes = Vec::new();
            source.by_ref().take(2 * MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)?;
            if !bytes.ends_with(b"\n") {
                source.skip_until(b'\n')?;
            }
            let line = String::from_utf8_lossy(&bytes);
            let line = workspace.environment.mask(line.trim_end_matches(['\n', '\r']));
            let cut = if line.len() > MAX_LINE_BYTES { " [line cut]" } else { "" };
            is_cut |= !cut.is_empty();
            let row = format!("{number}\t{}{cut}", shorten(&line, MAX_LINE_BYTES));
            size += row.len() + 1;
            rows.push(row);
            number += 1;
        }
        let text = match (rows.is_empty(), number - 1) {
            (true, 0) => "[The file is empty.]".to_owned(),
            (true, last) => format!("[The file ends at line {last}.]"),
            (false, _) => rows.join("\n"),
        };
        Ok(Output { is_cut, ..Output::ok(text) })
    }
}

fn refuse_binary(is_binary: bool) -> io::Result<()> {
    match is_binary {
        true => Err(io::Error::other("it is a binary file. Look at it with a command, such as file, xxd or pdftotext")),
        false => Ok(()),
    }
}
