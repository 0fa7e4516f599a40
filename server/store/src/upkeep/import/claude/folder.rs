//! What the other files of a project's folder add to a session: its subagents, and its title.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::upkeep::import::source::{Source, has_extension};
use crate::upkeep::import::{files_in, stem};

/// Each folder is read once, however many sessions it has.
#[derive(Default)]
pub struct Folders(HashMap<PathBuf, Folder>);

impl Folders {
    pub(super) fn around(&mut self, transcript: &Path) -> &Folder {
        let path = transcript.parent().unwrap_or(transcript);
        self.0.entry(path.to_owned()).or_insert_with(|| Folder::read(path))
    }
}

#[derive(Default)]
pub(super) struct Folder {
    /// By the id of the last record that the title covers.
    pub titles: HashMap<String, String>,
    /// The files of subagents, by the subagent's id.
    pub agents: HashMap<String, PathBuf>,
    /// Those that lie beside the sessions, by the session that they name.
    pub agents_of: HashMap<String, Vec<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Title {
    summary: String,
    leaf_uuid: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Owner {
    session_id: String,
}

/// The id of the subagent whose file this is.
pub(super) fn agent_id(path: &Path) -> Option<String> {
    stem(path).strip_prefix("agent-").map(Into::into)
}

impl Folder {
    /// A file that cannot be read is reported when it is imported, or when a session misses it.
    fn read(path: &Path) -> Self {
        let mut paths: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        let mut folder = Self::default();
        for path in paths {
            if path.is_dir() {
                let (files, _) = files_in(&path.join("subagents"));
                folder.agents.extend(files.into_iter().filter_map(|file| Some((agent_id(&file)?, file))));
            } else if has_extension(&path, "jsonl")
                && let Ok(source) = Source::open(&path)
            {
                folder.take_in(&source);
            }
        }
        folder
    }

    fn take_in(&mut self, source: &Source) {
        if let Some(id) = agent_id(&source.path) {
            self.agents.insert(id, source.path.clone());
            if let Ok(Some(Owner { session_id })) = source.first() {
                self.agents_of.entry(session_id).or_default().push(source.path.clone());
            }
        } else {
            let titles = source.holding::<Title>("\"leafUuid\"").unwrap_or_default();
            self.titles.extend(titles.into_iter().map(|title| (title.leaf_uuid, title.summary)));
        }
    }
}
