//! Works out a plan: each file's present, taken through a list of steps, with others' edits merged in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::disk::{self, Found, NEW_FILE_MODE};
use crate::error::{At, Error, Result};
use crate::plan::{MAX_REPLACED_BYTES, Target};
use crate::{Change, Checkpoints, Plan, PlannedFile, Reason, Scope, State, Version, squash, text};

impl Checkpoints {
    /// Plans to take back `changes`, which are oldest first.
    pub fn plan_revert(&self, changes: &[Change], scope: &Scope) -> Result<Plan> {
        let mut steps = squash(changes);
        steps.reverse();
        steps.iter_mut().for_each(|step| std::mem::swap(&mut step.before, &mut step.after));
        self.plan(&steps, None, scope)
    }

    /// Plans to make in `root` the changes that were made in another folder.
    pub fn plan_transfer(&self, changes: &[Change], root: &Path, scope: &Scope) -> Result<Plan> {
        self.plan(&squash(changes), Some(root), scope)
    }

    /// `steps` are grouped by path, and in the order to take them.
    fn plan(&self, steps: &[Change], destination: Option<&Path>, scope: &Scope) -> Result<Plan> {
        let runs: Vec<_> = steps.chunk_by(|a, b| a.full_path() == b.full_path()).collect();
        let mut spellings: HashMap<String, usize> = HashMap::new();
        let folded = |run: &[Change]| run[0].full_path().to_string_lossy().to_lowercase();
        runs.iter().for_each(|run| *spellings.entry(folded(run)).or_default() += 1);
        let files = runs.par_iter().with_min_len(16).map(|run| {
            let root = destination.unwrap_or(&run[0].root);
            self.plan_file(run, root, scope, spellings[&folded(run)] > 1)
        });
        let mut files: Vec<_> = files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        files.sort_by_cached_key(PlannedFile::full_path);
        block_below_files(&mut files);
        Ok(Plan { files })
    }

    fn plan_file(&self, steps: &[Change], root: &Path, scope: &Scope, has_twin: bool) -> Result<Option<PlannedFile>> {
        let last = &steps[steps.len() - 1];
        let mut file = PlannedFile {
            root: root.to_owned(),
            path: last.path.clone(),
            state: State::Clean,
            long: steps.iter().any(|step| step.long),
            contested: steps.iter().any(|step| step.contested),
            present: steps[0].before,
            on_disk: Version::Absent,
            unsaved: scope.unsaved.get(&root.join(&last.path)).cloned(),
            target: last.after.into(),
            theirs: last.after,
            marked: None,
            source: self.workspace(last.store()),
        };
        let allowed = scope.roots.iter().any(|allowed| allowed == root);
        let uncovered = match (last.after, steps[0].before) {
            (Version::Uncaptured(reason), _) => Some(reason),
            _ if !allowed => Some(Reason::Outside),
            (Version::Absent, Version::Uncaptured(reason)) => Some(reason),
            _ if !disk::is_plain(&file.path) => Some(Reason::Excluded),
            _ => None,
        };
        if let Some(reason) = uncovered {
            let gone = allowed && last.after == Version::Absent && file.full_path().symlink_metadata().is_err();
            return Ok((!gone).then_some(PlannedFile { state: State::Uncovered(reason), ..file }));
        }
        let mut found = disk::read(root, &file.path, MAX_REPLACED_BYTES);
        file.on_disk = found.version;
        if has_twin && !is_spelled_so(&file.full_path()) {
            found = Version::Absent.into();
        }
        let present = found.with_unsaved(file.unsaved.as_deref());
        file.present = present.version;
        if let Version::Uncaptured(reason) = present.version {
            let state = State::Blocked(format!("it is now {reason}, so Tine cannot keep a copy of it"));
            return Ok(Some(PlannedFile { state, ..file }));
        }
        file.source.pack.refresh()?;
        match self.take_steps(&mut file, steps, present) {
            Err(Error::Missing(_)) => file.state = State::Missing,
            result => result?,
        }
        let writable = |version| matches!(version, Version::File(_, mode) if mode & 0o200 != 0);
        if matches!(file.present, Version::File(..)) && !writable(file.present) && writable(steps[0].before) {
            file.state = State::Blocked("it has been made read-only".to_owned());
        }
        Ok(Some(file).filter(|file| file.state == State::Missing || file.target.version != file.present))
    }

    fn take_steps(&self, file: &mut PlannedFile, steps: &[Change], present: Found) -> Result<()> {
        let mut current = Some(present);
        let mut conflict = file.contested;
        for step in steps {
            let Some(mine) = current.take() else { break };
            let source = self.workspace(step.store());
            source.pack.refresh()?;
            let load = |version| source.load(&step.path, version);
            let only_folders = !step.is_file();
            current = match (mine.version, step.before, step.after) {
                (now, _, after) if now == after => Some(mine),
                (_, _, Version::Uncaptured(_)) => None,
                (now, before, after) if now == before => Some(load(after)?),
                (Version::Folder(_), _, Version::Absent) if only_folders => Some(Version::Absent.into()),
                _ if only_folders => Some(mine),
                _ => {
                    let name = if file.root == step.root { "checkpoint" } else { "branch" };
                    let merged = merge(&load(step.before)?, mine, load(step.after)?, name).at(&file.full_path())?;
                    file.state = State::Merged;
                    conflict |= merged.as_ref().is_none_or(|(_, marked)| *marked);
                    merged.map(|(found, _)| found)
                }
            };
        }
        match current {
            Some(found) if !conflict && found.version == file.theirs => file.state = State::Clean,
            Some(found) if !conflict => file.target = found.into(),
            marked => {
                file.source.load(&file.path, file.theirs)?;
                (file.state, file.marked) = (State::Conflict, marked.map(Target::from));
            }
        }
        Ok(())
    }
}

/// Makes in `mine` the change from `base` to `theirs`. True if the result needs the user's eye; `None` if there is
/// no way to put the two together.
fn merge(base: &Found, mine: Found, theirs: Found, name: &str) -> std::io::Result<Option<(Found, bool)>> {
    let mode = |found: &Found| if let Version::File(_, mode) = found.version { Some(mode) } else { None };
    let all_files = [base, &mine, &theirs].iter().all(|found| mode(found).is_some());
    let modes = if mode(&mine) == mode(base) { [&theirs, &mine] } else { [&mine, &theirs] };
    let mode = modes.into_iter().find_map(mode).unwrap_or(NEW_FILE_MODE);
    Ok(if all_files && (base.bytes == theirs.bytes || mine.bytes == theirs.bytes) {
        Some((Found::file(mine.bytes, mode), false))
    } else if all_files && base.bytes == mine.bytes {
        Some((Found::file(theirs.bytes, mode), false))
    } else if [base, &mine, &theirs].into_iter().all(text::is_text) {
        let (bytes, marked) = text::merge(&base.bytes, &mine.bytes, &theirs.bytes, name)?;
        Some((Found::file(bytes, mode), marked || !all_files))
    } else {
        None
    })
}

/// Where letter case is not told apart, both names of a file renamed from `a` to `A` open it.
fn is_spelled_so(path: &Path) -> bool {
    let listing = path.parent().and_then(|folder| folder.read_dir().ok());
    listing.is_none_or(|listing| listing.flatten().any(|entry| Some(&*entry.file_name()) == path.file_name()))
}

/// Nothing can be put below a file or a link that the plan leaves in place.
fn block_below_files(files: &mut [PlannedFile]) {
    let mut in_the_way: BTreeMap<PathBuf, bool> = BTreeMap::new();
    for file in files.iter().filter(|file| matches!(file.state, State::Clean | State::Conflict)) {
        in_the_way.insert(file.full_path(), file.target.version.is_file());
    }
    for file in files.iter_mut().filter(|file| file.present == Version::Absent && file.writes()) {
        let blocker = file.path.ancestors().skip(1).filter(|folder| disk::is_plain(folder)).find(|folder| {
            let read = || disk::read(&file.root, folder, 0).version.is_file();
            *in_the_way.entry(file.root.join(folder)).or_insert_with(read)
        });
        if let Some(blocker) = blocker {
            file.state = State::Blocked(format!("{} is no longer a folder", blocker.display()));
        }
    }
}
