//! Files that are open in an editor.

use std::path::Path;
use std::sync::Mutex;

use futures::future::BoxFuture;

use super::*;
use crate::Editor;

/// Each version of one buffer. `save` gives what the editor writes to disk, if it does.
struct OpenFile {
    path: PathBuf,
    versions: Mutex<Vec<String>>,
    is_unsaved: bool,
    save: fn(&str) -> Option<String>,
}

impl Editor for OpenFile {
    fn buffer(&self, path: &Path) -> Option<String> {
        if path == self.path { self.versions.lock().unwrap().last().cloned() } else { None }
    }

    fn unsaved(&self) -> Vec<PathBuf> {
        self.is_unsaved.then(|| self.path.clone()).into_iter().collect()
    }

    fn apply(&self, path: &Path, before: String, after: String) -> BoxFuture<'_, Result<(), String>> {
        assert_eq!(self.buffer(path), Some(before));
        if let Some(saved) = (self.save)(&after) {
            std::fs::write(path, saved).unwrap();
        }
        self.versions.lock().unwrap().push(after);
        Box::pin(async { Ok(()) })
    }
}

fn open(disk: &str, buffer: &str, is_unsaved: bool, save: fn(&str) -> Option<String>) -> (Project, Arc<OpenFile>) {
    let mut project = Project::new(&[("f", disk)]);
    let file =
        Arc::new(OpenFile { path: project.path("f"), versions: Mutex::new(vec![buffer.into()]), is_unsaved, save });
    project.workspace.editor = Some(file.clone());
    (project, file)
}

#[tokio::test]
async fn unsaved_typing_is_seen_and_kept() {
    let (project, file) = open("\u{feff}a\r\n", "a\r\ntyped\r\n", true, |_| None);
    assert_eq!(project.read("f").await.text, "1\ta\n2\ttyped");
    assert_eq!(project.call("Grep", json!({"pattern": "typed"})).await.text, "f:2:typed");
    assert!(project.bash("true").await.text.contains("older text: f"));
    project.edit("f", "a", "b").await;
    assert_eq!(*file.versions.lock().unwrap(), ["a\r\ntyped\r\n", "b\r\ntyped\r\n"]);
    assert_eq!(project.text("f"), "\u{feff}b\r\ntyped\r\n");
}

#[tokio::test]
async fn what_the_editor_tidies_on_saving_is_put_back() {
    let (project, file) = open("a\r\nb\nc", "a\nb\nc\n", false, |text| Some(text.to_owned()));
    project.edit("f", "b", "B").await;
    assert_eq!(file.buffer(&file.path).unwrap(), "a\nB\nc\n");
    assert_eq!(project.text("f"), "a\r\nB\nc");
}

#[tokio::test]
async fn a_clean_buffer_that_lags_does_not_hide_the_disk() {
    let (project, _) = open("a\nnewer\n", "a\n", false, |text| Some(text.to_owned()));
    project.edit("f", "a", "b").await;
    assert_eq!(project.text("f"), "b\nnewer\n");
}
