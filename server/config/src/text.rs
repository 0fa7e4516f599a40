//! Reading the text and JSON files that users write.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// `None` when nothing is at the path.
pub fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// A file's text with no byte order mark and with `\n` line ends.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    read_up_to(path, MAX_FILE_BYTES)
}

pub fn read_up_to(path: &Path, max_bytes: u64) -> io::Result<Option<String>> {
    let Some(metadata) = present(fs::metadata(path))? else { return Ok(None) };
    // Opening a pipe or a device could wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // The size that a file reports can be false, so the read itself is bounded.
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len().min(max_bytes)).unwrap_or_default());
    if fs::File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(io::Error::other("it is not saved as UTF-8"));
    }
    Ok(Some(text.replace("\r\n", "\n").replace('\r', "\n")))
}

/// A missing or blank file gives the default.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    parse_json(&read(path).map_err(Error::read(path))?.unwrap_or_default(), path.display())
}

pub fn parse_json<T: DeserializeOwned + Default>(text: &str, origin: impl ToString) -> Result<T> {
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(text).map_err(|cause| Error::json(origin, cause))
}

/// The text of a flag that takes either JSON or the path of a file that holds it.
pub fn json_or_file(argument: &str, home: &crate::Home, folder: &Path) -> Result<(String, Option<std::path::PathBuf>)> {
    if argument.trim_start().starts_with('{') {
        return Ok((argument.to_owned(), None));
    }
    let path = home.resolve(folder, argument);
    let text = read(&path).and_then(|text| text.ok_or_else(|| ErrorKind::NotFound.into()));
    Ok((text.map_err(Error::read(&path))?, Some(path)))
}

/// Makes a stranger's text safe to show on one line of a terminal or dialog.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Replaces each `${NAME}` that `variables` has.
pub fn fill(text: &str, variables: &[(String, String)]) -> String {
    variables.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
}

/// Whether a variable or header with this name is likely to hold a key.
pub fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "key", "token", "secret", "password", "cookie", "headers"].iter().any(|word| name.contains(word))
}
