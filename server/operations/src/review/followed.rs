//! What happened to each file that one session changed, read from its log.
//!
//! An editor asks after every pause in typing, so the log is read again only when it has news of files, and a file is
//! compared again only when it has changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tine_checkpoint::{BlobId, Change, ReviewStep, Unreviewed, UnreviewedHunk, Version};
use tine_engine::checkpoints::settings::{roots, store};
use tine_engine::checkpoints::timeline::{self, Timeline};
use tine_platform::{Stamp, Stat};
use tine_session::{Result, Session, lock};
use tine_store::record::files::Cause;
use tine_store::record::review::Kept;
use tine_store::record::{Kind, Record};
use tine_store::{Entry, EntryId};

use super::{ChangedFile, MAX_FILES};
use crate::rewind::report::is_listed;

#[derive(Default)]
struct Cache(Mutex<Followed>);

#[derive(Default)]
struct Followed {
    /// The session's last entry when the log was read.
    tip: Option<EntryId>,
    last_change: Option<EntryId>,
    files: BTreeMap<PathBuf, File>,
}

struct File {
    /// Those since the whole file was last kept.
    steps: Vec<ReviewStep>,
    last_change: EntryId,
    /// The version before each change, of which the first `kept_versions` came before the whole file was last kept.
    versions: Vec<Version>,
    kept_versions: usize,
    compared: Option<Compared>,
}

impl File {
    fn keep(&mut self) {
        self.steps.clear();
        self.kept_versions = self.versions.len();
    }
}

struct Compared {
    /// The file's stamp and its unsaved text at the time.
    with: (Option<Stamp>, Option<BlobId>),
    found: Option<(Arc<Unreviewed>, Arc<Vec<UnreviewedHunk>>)>,
}

/// The session's last `files` entry, if it has one.
pub fn last_change(session: &Session) -> Result<Option<EntryId>> {
    let cache = session.part::<Cache>();
    let mut followed = lock(&cache.0);
    followed.catch_up(session)?;
    Ok(followed.last_change)
}

pub fn changed_files(
    session: &Session,
    wanted: impl Fn(&Path) -> bool,
    unsaved: &HashMap<PathBuf, Vec<u8>>,
) -> Result<Vec<ChangedFile>> {
    let store = store(session.host(), &session.folder());
    let cache = session.part::<Cache>();
    let mut followed = lock(&cache.0);
    followed.catch_up(session)?;
    let mut changed = Vec::new();
    for (path, file) in followed.files.iter_mut().filter(|(path, file)| !file.steps.is_empty() && wanted(path)) {
        let typed = unsaved.get(path).map(Vec::as_slice);
        let with = (Stat::at(path).ok().map(|stat| stat.stamp), typed.map(BlobId::of));
        if file.compared.as_ref().is_none_or(|compared| compared.with != with) {
            let work = store.unreviewed(&file.steps, typed)?.map(Arc::new);
            let found = work.map(|work| (work.clone(), Arc::new(work.hunks())));
            file.compared = Some(Compared { with, found });
        }
        if let Some((work, hunks)) = file.compared.as_ref().and_then(|compared| compared.found.clone()) {
            let author = session.clone();
            changed.push(ChangedFile { author, path: path.clone(), work, hunks, last_change: file.last_change });
        }
        if changed.len() > MAX_FILES {
            break;
        }
    }
    Ok(changed)
}

impl Followed {
    fn catch_up(&mut self, session: &Session) -> Result<()> {
        let tip = session.view().tip.map(|tip| tip.id);
        if self.has_news(session)? {
            let mut fresh = Self::read(session)?;
            for (path, file) in &mut fresh.files {
                let same = self.files.remove(path).filter(|old| old.steps == file.steps);
                file.compared = same.and_then(|old| old.compared);
            }
            *self = fresh;
        }
        self.tip = tip;
        Ok(())
    }

    fn has_news(&self, session: &Session) -> Result<bool> {
        let mut history = session.history();
        while let Some(node) = history.step()? {
            if Some(node.head.id) == self.tip {
                return Ok(false);
            }
            // A `set` may move the session to another folder.
            if matches!(node.head.kind, Kind::Files | Kind::Kept | Kind::Rewind | Kind::Set) {
                return Ok(true);
            }
        }
        Ok(true)
    }

    fn read(session: &Session) -> Result<Self> {
        let state = session.state();
        let mut steps = timeline::steps(session, 0)?;
        steps.retain(|step| !state.facts.review.is_inline_edit || step.session == *session.id());
        let mut followed = Self::default();
        let Some(first) = steps.first() else { return Ok(followed) };
        let mut keeps = keeps_since(session, first.link.at)?;
        let mut roots = roots(session)?;
        roots.extend(state.facts.launch.dirs.iter().cloned());
        let mut taking_back = HashSet::new();
        for step in steps {
            let takes_back = match step.files.restore.map(|restore| restore.cause) {
                None | Some(Cause::Apply(_)) => false,
                Some(Cause::Undo { of, .. }) => !taking_back.contains(&of),
                Some(Cause::Rewind { .. } | Cause::Revert) => true,
            };
            if takes_back {
                taking_back.insert(step.link.id);
            }
            for change in step.files.changes {
                if is_listed(&change) && roots.contains(&change.root) {
                    followed.add(step.link.id, change, takes_back);
                }
            }
            for kept in keeps.remove(&step.link.id).unwrap_or_default() {
                followed.keep(&session.folder(), kept);
            }
            followed.last_change = Some(step.link.id);
        }
        Ok(followed)
    }

    fn add(&mut self, entry: EntryId, change: Change, takes_back: bool) {
        let blank =
            || File { steps: Vec::new(), last_change: entry, versions: Vec::new(), kept_versions: 0, compared: None };
        let file = self.files.entry(change.full_path()).or_insert_with(blank);
        file.last_change = entry;
        file.versions.push(change.before);
        match file.steps.last_mut() {
            // A rewind has gone back past all that is under review.
            _ if takes_back && file.versions[..file.kept_versions].contains(&change.after) => file.keep(),
            _ if takes_back => file.steps.push(ReviewStep::TookBack(change)),
            // The versions in between need not be loaded.
            Some(ReviewStep::Wrote(last)) if last.after == change.before && last.after.is_known() => {
                last.after = change.after;
                last.contested |= change.contested;
                last.only_copy |= change.only_copy;
            }
            _ => file.steps.push(ReviewStep::Wrote(change)),
        }
    }

    fn keep(&mut self, folder: &Path, kept: Kept) {
        let Some(path) = kept.path.map(|path| folder.join(path)) else {
            return self.files.values_mut().for_each(File::keep);
        };
        let Some(file) = self.files.get_mut(&path) else { return };
        match kept.hunks {
            Some(numbers) => file.steps.push(ReviewStep::Kept(numbers)),
            None => file.keep(),
        }
    }
}

/// The `kept` records after the offset `at`, by the entry that each refers to.
fn keeps_since(session: &Session, at: u64) -> Result<HashMap<EntryId, Vec<Kept>>> {
    let mut timeline = Timeline::new(session.history());
    let mut keeps: HashMap<_, Vec<_>> = HashMap::new();
    while let Some(node) = timeline.step()?.filter(|node| node.at > at) {
        if node.head.kind == Kind::Kept
            && let Some(Entry { record: Record::Kept(kept), .. }) = timeline.read(node)?
        {
            keeps.entry(kept.after).or_default().push(kept);
        }
    }
    Ok(keeps)
}
