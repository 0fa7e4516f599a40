//! What a session did after it parted from another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tine_checkpoint::{Change, Contrast, squash};
use tine_engine::checkpoints::settings::store;
use tine_engine::checkpoints::timeline;
use tine_engine::worktree;
use tine_protocol::{ChangedFile, FileDiff};
use tine_session::{Result, Session};
use tine_store::record::{Kind, Record};

use super::family::entry_ids;
use crate::rewind::changed_files;
use crate::rewind::preview::DETAILED_FILES;
use crate::rewind::report::{is_listed, label, relative};

pub struct Side {
    /// Oldest first.
    pub talk: Vec<Said>,
    pub files: Vec<ChangedFile>,
    /// By path in the session's folder, each file's step from its first version to its last.
    changes: BTreeMap<PathBuf, Change>,
    session: Session,
}

pub enum Said {
    Prompt { number: u32, text: String },
    Answer(String),
}

impl Side {
    pub fn last_answer(&self) -> Option<&str> {
        self.talk.iter().rev().find_map(|said| match said {
            Said::Answer(text) => Some(text.as_str()),
            Said::Prompt { .. } => None,
        })
    }
}

/// What `session` has said and changed since the last entry that it shares with `other`.
pub fn side(session: &Session, other: &Session) -> Result<Side> {
    let shared = entry_ids(other.history())?;
    let mut history = session.history();
    let mut talk = Vec::new();
    let mut parted = 0;
    while let Some(node) = history.step()? {
        if shared.contains(&node.head.id) {
            parted = node.at;
            break;
        }
        if !matches!(node.head.kind, Kind::Prompt | Kind::Reply) {
            continue;
        }
        match history.read(node)?.map(|entry| entry.record) {
            Some(Record::Prompt(prompt)) => talk.push(Said::Prompt { number: prompt.number, text: prompt.text }),
            Some(Record::Reply(reply)) if !reply.message.text().trim().is_empty() => {
                talk.push(Said::Answer(reply.message.text()));
            }
            _ => {}
        }
    }
    talk.reverse();
    let is_made_from = |copy: &Session, original: &Session| {
        worktree::of(&copy.state().facts).is_some_and(|worktree| worktree.parent_folder == original.folder())
    };
    let changes = if is_made_from(other, session) {
        // The other's changes are measured from how this folder stood.
        Vec::new()
    } else if worktree::of(&session.state().facts).is_some() && session.folder() != other.folder() {
        worktree::changes(session)?
    } else {
        timeline::changes(&timeline::steps(session, parted)?)
    };
    let files = changed_files(session, &changes)?;
    Ok(Side { talk, files, changes: by_path(&session.folder(), &changes), session: session.clone() })
}

fn by_path(folder: &Path, changes: &[Change]) -> BTreeMap<PathBuf, Change> {
    let mut found = BTreeMap::<_, Change>::new();
    for change in squash(changes).into_iter().filter(is_listed) {
        let after = change.after;
        found.entry(relative(folder, &change.full_path())).or_insert(change).after = after;
    }
    found
}

impl Side {
    /// From the code of `left`, or with none from the base, to this side's. `prefix` is put before each file's name.
    pub fn diffs_from(&self, left: Option<&Self>, prefix: &Path) -> Result<Vec<FileDiff>> {
        let none = BTreeMap::new();
        let left = left.map_or(&none, |left| &left.changes);
        let folder = self.session.folder();
        let store = store(self.session.host(), &folder);
        let either: BTreeMap<_, _> = left.iter().chain(&self.changes).collect();
        let mut diffs = Vec::new();
        for (path, known) in either {
            // A file that one side left alone is there as the other found it.
            let [before, after] = [left, &self.changes].map(|changes| match changes.get(path) {
                Some(change) => (change, change.after),
                None => (known, known.before),
            });
            if before.1 != after.1 && diffs.len() < DETAILED_FILES {
                let name = prefix.join(path);
                let Contrast { before, after, diff } = store.contrast(&name, before, after)?;
                diffs.push(FileDiff { path: folder.join(path), label: label(&folder, &name), before, after, diff });
            }
        }
        Ok(diffs)
    }
}
