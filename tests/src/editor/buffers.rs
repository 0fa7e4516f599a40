//! The editor's open files: typing, saving, and the server's edits to them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::Editor;
use super::client::Client;

pub struct Buffer {
    uri: String,
    version: u64,
    text: String,
}

impl Editor {
    /// Here and below, a relative path is in the folder that the server was started in.
    pub fn uri(&self, path: impl AsRef<Path>) -> String {
        Url::from_file_path(self.folder.join(path)).expect("the path is absolute").into()
    }

    #[track_caller]
    pub fn open_file(&self, path: impl AsRef<Path>) {
        self.open_uri(&self.uri(&path), &fs::read_to_string(self.folder.join(&path)).expect("the file is readable"));
    }

    /// Opens a `file:` URI that is spelled just so.
    pub fn open_uri(&self, uri: &str, text: &str) {
        let mut client = self.client.lock();
        let buffer = Buffer { uri: uri.to_owned(), version: 1, text: text.to_owned() };
        client.buffers.insert(path(&uri.into()).expect("a file URI"), buffer);
        let document = json!({ "uri": uri, "languageId": "plaintext", "version": 1, "text": text });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the text of an open file, without saving.
    #[track_caller]
    pub fn change_file(&self, path: impl AsRef<Path>, text: &str) {
        self.client.lock().change(&self.folder.join(path), text.to_owned()).expect("the file is open");
    }

    #[track_caller]
    pub fn save_file(&self, path: impl AsRef<Path>) {
        self.client.lock().save(&self.folder.join(path)).expect("the file is open and writable");
    }

    #[track_caller]
    pub fn close_file(&self, path: impl AsRef<Path>) {
        let mut client = self.client.lock();
        let buffer = client.buffers.remove(&self.folder.join(path)).expect("the file is open");
        client.notify("textDocument/didClose", json!({ "textDocument": { "uri": buffer.uri } }));
    }

    #[track_caller]
    pub fn buffer(&self, path: impl AsRef<Path>) -> String {
        self.client.lock().buffer(&self.folder.join(path)).expect("the file is open").text.clone()
    }
}

impl Client {
    pub(super) fn apply_edit(&mut self, edit: &Value) -> Result<(), String> {
        let by_uri = edit["changes"].as_object().into_iter().flatten().map(|(uri, edits)| (json!(uri), edits));
        let documents = edit["documentChanges"].as_array().into_iter().flatten();
        for (uri, edits) in
            by_uri.chain(documents.map(|change| (change["textDocument"]["uri"].clone(), &change["edits"])))
        {
            let path = path(&uri)?;
            let before = self.buffer(&path)?.text.clone();
            let mut edits: Vec<_> = edits.as_array().into_iter().flatten().collect();
            edits.sort_by_key(|edit| offset(&before, &edit["range"]["start"]));
            let mut text = before.clone();
            for edit in edits.into_iter().rev() {
                let range = offset(&before, &edit["range"]["start"])..offset(&before, &edit["range"]["end"]);
                text.replace_range(range, edit["newText"].as_str().ok_or("an edit has no newText")?);
            }
            self.change(&path, text)?;
        }
        Ok(())
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<(), String> {
        let buffer = self.buffer(path)?;
        fs::write(path, &buffer.text).map_err(|error| format!("cannot save {}: {error}", path.display()))?;
        let params = json!({ "textDocument": { "uri": buffer.uri } });
        self.notify("textDocument/didSave", params);
        Ok(())
    }

    fn change(&mut self, path: &Path, text: String) -> Result<(), String> {
        let buffer = self.buffer(path)?;
        (buffer.version, buffer.text) = (buffer.version + 1, text);
        let document = json!({ "uri": buffer.uri, "version": buffer.version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": buffer.text }] });
        self.notify("textDocument/didChange", params);
        Ok(())
    }

    fn buffer(&mut self, path: &Path) -> Result<&mut Buffer, String> {
        self.buffers.get_mut(path).ok_or_else(|| format!("{} is not open", path.display()))
    }
}

pub fn path(uri: &Value) -> Result<PathBuf, String> {
    let url = uri.as_str().and_then(|uri| Url::parse(uri).ok());
    url.and_then(|url| url.to_file_path().ok()).ok_or_else(|| format!("{uri} is not a file URI"))
}

/// The byte offset of an LSP position, whose columns count UTF-16 units.
fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|field| position[field].as_u64().unwrap_or_default() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|&character| {
        units += character.len_utf16();
        units <= column && !matches!(character, '\r' | '\n')
    });
    start + before.map(char::len_utf8).sum::<usize>()
}
