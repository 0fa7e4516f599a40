//! Carrying out a plan in a session: the files, its record, the conversation, and telling the model.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::{Change, Plan, Scope, State, squash};
use tine_protocol::RewindPlan;
use tine_store::record::files::{Cause, Files, Restoration};
use tine_store::record::{Note, Record, Topic};
use tine_store::{EntryId, Link};

use super::background::record_background;
use super::settings::{roots, store, writer};
use super::timeline::{self, Step};
use super::{buffers, git, record, report};
use crate::{Hold, Result, Session};

/// The most files that a note to the model names.
const NAMED_FILES: usize = 40;

/// Something that the user asked to have restored, planned and not yet done.
pub struct Proposal {
    /// The session that records it.
    pub session: Arc<Session>,
    pub plan: Plan,
    pub scope: Scope,
    pub cause: Cause,
    /// Where the conversation goes, if it moves.
    pub to: Option<Link>,
    /// Changes of the abandoned turns that are not being taken back.
    pub staying: Vec<Change>,
    pub notes: Vec<String>,
    /// For the input box.
    pub prompt: Option<String>,
}

/// Brings the session's records up to date. With `acting` it also takes the turn lock.
pub fn ready(session: &Arc<Session>, acting: bool) -> Result<Option<Hold>> {
    session.configure()?;
    if let Some(news) = super::recover(&session.agent, &session.folder())? {
        session.notice(news)?;
    }
    let hold = acting.then(|| session.hold()).transpose()?;
    if acting {
        // An undo must come back to the folder that is there now.
        crate::sessions::refresh_place(session)?;
    }
    record_background(session, None)?;
    Ok(hold)
}

pub fn scope(session: &Session) -> Result<Scope> {
    // `--add-dir` does not come back on resume, but what was changed there is still the session's.
    let mut roots = roots(session)?;
    roots.extend(session.state().facts.launch.dirs.iter().filter(|dir| dir.is_dir()).cloned());
    Ok(Scope { roots, unsaved: buffers::unsaved(&session.agent, |_| true) })
}

impl Proposal {
    pub fn new(session: &Arc<Session>, plan: Plan, scope: Scope, cause: Cause) -> Self {
        let (to, staying, notes, prompt) = Default::default();
        Self { session: session.clone(), plan, scope, cause, to, staying, notes, prompt }
    }

    /// A proposal that changes files, which also says what git has left open around them.
    pub fn for_files(session: &Arc<Session>, plan: Plan, scope: Scope, cause: Cause) -> Self {
        let notes = git::open_operations(&session.folder(), &plan);
        Self { notes, ..Self::new(session, plan, scope, cause) }
    }

    /// Takes back these steps' changes. The `unrecorded` ones came after them, and count as unclaimed.
    pub fn reverting(
        session: &Arc<Session>,
        steps: &[Step],
        mut unrecorded: Vec<Change>,
        scope: Scope,
        cause: Cause,
    ) -> Result<Self> {
        let mut changes = timeline::changes_to_revert(steps);
        if !unrecorded.is_empty() {
            let recorded: HashMap<_, _> = changes.iter().map(|change| (change.full_path(), change.after)).collect();
            unrecorded.retain(|change| recorded.get(&change.full_path()) != Some(&change.after));
            changes.extend(unrecorded.into_iter().map(|change| Change { unclaimed: true, contested: false, ..change }));
        }
        let plan = store(&session.agent, &session.folder()).plan_revert(&changes, &scope)?;
        let mut proposal = Self::for_files(session, plan, scope, cause);
        let then = steps.iter().find_map(|step| step.files.head.clone());
        let now = session.config()?.repo.as_ref().and_then(git::commit);
        if let Some((then, now)) = then.zip(now).filter(|(then, now)| then != now) {
            let name = |commit: String| if commit.is_empty() { "no commit".to_owned() } else { commit };
            let (then, now) = (name(then), name(now));
            proposal.notes.push(format!("Git's HEAD has moved from {then} to {now}. A rewind leaves git as it is."));
        }
        Ok(proposal)
    }

    pub fn has_conflicts(&self) -> bool {
        self.plan.files.iter().any(|file| file.state == State::Conflict)
    }

    /// The caller holds the session's turn lock. Also returns the entry that records it.
    pub fn carry_out(mut self) -> Result<(RewindPlan, EntryId)> {
        let session = self.session.clone();
        let mut result = report::preview(&self, true)?;
        let store = store(&session.agent, &session.folder());
        let (unsaved, runtime) = (&self.scope.unsaved, tokio::runtime::Handle::current());
        let editor =
            |path: &_, bytes: &_| runtime.block_on(buffers::update(&session.agent, path, bytes, unsaved.get(path)));
        let restored = store.apply_through(&self.plan, &writer(&session), editor)?;
        if let Cause::Apply(changes) = &mut self.cause {
            let left: HashSet<_> = unfinished(&self.plan, &restored.failures).map(|file| &file.path).collect();
            changes.retain(|change| !left.contains(&change.path));
        }
        let restore =
            Restoration { token: restored.token().to_owned(), cause: self.cause.clone(), to: self.to, partial: false };
        let files = Files { changes: restored.changes.clone(), restore: Some(restore), ..Files::default() };
        let note = self.note(&restored.changes, &restored.failures);
        let entry = match record::append(&session, files) {
            Ok(entry) => entry,
            Err(error) => {
                restored.roll_back(&store)?;
                return Err(error);
            }
        };
        // From here on, a failure leaves the journal, and the next start finishes the job.
        session.write(|writer| {
            self.to.map(|to| writer.rewind(to)).transpose()?;
            Ok(note.map(|note| writer.append(Record::Note(note))).transpose()?)
        })?;
        session.sync()?;
        if self.to.is_some() {
            session.forget_abandoned_reads();
        }
        report::finish(&mut result, &self, &restored.failures);
        restored.commit()?;
        Ok((result, entry))
    }

    /// How the files now stand, where that is not what the conversation leads the model to expect.
    fn note(&self, done: &[Change], failures: &BTreeMap<PathBuf, String>) -> Option<Note> {
        let folder = self.session.folder();
        if self.to.is_some() {
            let left = unfinished(&self.plan, failures).filter(|file| file.is_file()).map(|file| file.full_path());
            let left = left.map(|path| format!("{} (not restored)", report::label(&folder, &path)));
            return files_note(LEFT_AS_THEY_ARE, left.chain(listed(&folder, &self.staying)));
        }
        let what = match self.cause {
            Cause::Apply(_) => "The user applied a branch's changes to these files.",
            Cause::Undo { .. } => "The user undid a restore, which changed these files.",
            _ => "The user took back earlier changes to these files. What you did to them is wholly or partly undone.",
        };
        files_note(what, listed(&folder, done))
    }
}

pub const LEFT_AS_THEY_ARE: &str =
    "These files differ from how this conversation left them: they hold changes from turns that are not part of it.";

fn unfinished<'a>(
    plan: &'a Plan,
    failures: &'a BTreeMap<PathBuf, String>,
) -> impl Iterator<Item = &'a tine_checkpoint::PlannedFile> {
    plan.files.iter().filter(|file| !file.writes() || failures.contains_key(&file.full_path()))
}

/// Such as `src/a.rs (deleted)`.
pub fn listed(folder: &std::path::Path, changes: &[Change]) -> Vec<String> {
    let line = |change: &Change| {
        let how = match (change.before.blob(), change.after.blob()) {
            (None, Some(_)) => "created",
            (_, None) if change.after.is_known() => "deleted",
            _ => "changed",
        };
        format!("{} ({how})", report::label(folder, &change.full_path()))
    };
    let mut lines: Vec<_> = squash(changes).iter().filter(|change| report::is_listed(change)).map(line).collect();
    lines.dedup();
    lines
}

pub fn files_note(what: &str, files: impl IntoIterator<Item = String>) -> Option<Note> {
    let files: Vec<_> = files.into_iter().collect();
    let mut list: String = files.iter().take(NAMED_FILES).map(|file| format!("\n- {file}")).collect();
    if files.len() > NAMED_FILES {
        list += &format!("\n- and {} more", files.len() - NAMED_FILES);
    }
    let text = format!("{what} Read them again before you rely on them.{list}");
    (!files.is_empty()).then(|| Note::new(Topic::Event, "How the files stand", text))
}
