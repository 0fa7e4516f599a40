//! Between a file's bytes and an editor's text, which has no BOM and may end its lines another way.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tine_session::Client;
use tine_text::bom::{self, BOM};

/// `text` with the BOM and line ends of `model`.
fn in_the_form_of(model: &str, text: &str) -> String {
    let text = bom::strip(text).replace("\r\n", "\n");
    let text = if model.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    if model.starts_with(BOM) { format!("{BOM}{text}") } else { text }
}

/// What each file with unsaved typing would hold if it were saved.
pub fn unsaved(client: &Client, wanted: impl Fn(&Path) -> bool) -> HashMap<PathBuf, Vec<u8>> {
    let Some(editor) = client.editor.as_ref() else { return HashMap::new() };
    let saved = |path: PathBuf| {
        let buffer = editor.buffer(&path)?;
        let text = std::fs::read_to_string(&path).map(|disk| in_the_form_of(&disk, &buffer)).unwrap_or(buffer);
        Some((path, text.into_bytes()))
    };
    editor.unsaved().into_iter().filter(|path| wanted(path)).filter_map(saved).collect()
}

/// Puts restored bytes in the file's buffer, if it is open. `planned` is the unsaved typing that the plan took in.
pub async fn update(client: &Client, path: &Path, bytes: &[u8], planned: Option<&Vec<u8>>) -> Result<bool, String> {
    let Some((editor, before)) = client.editor.as_ref().and_then(|editor| Some((editor, editor.buffer(path)?))) else {
        return Ok(false);
    };
    let typed = unsaved(client, |open| open == path).remove(path);
    if typed.is_some() && typed.as_ref() != planned {
        return Err("you typed in it while the restore was running".to_owned());
    }
    // An editor reloads a buffer that has no typing by itself, if this fails.
    let Ok(text) = std::str::from_utf8(bytes) else { return Ok(false) };
    let after = in_the_form_of(&before, text);
    // The buffer of a deleted file need not be saved: the restore brings the file back.
    if !path.exists() && (typed.is_none() || after == before) {
        return Ok(false);
    }
    match editor.apply(path, before, after).await {
        Err(cause) if !unsaved(client, |open| open == path).is_empty() => Err(cause),
        applied => Ok(applied.is_ok()),
    }
}
