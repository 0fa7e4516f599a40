//! All that a session went through, in the order that it happened.
//!
//! Its history leaves out the turns that a rewind abandoned. Their changes may still be on disk, so the timeline
//! keeps them: at a `rewind` record it goes on from where the session stood, not from where it went.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use tine_checkpoint::{Change, Version, mark_only_copies};
use tine_protocol::ItemId;
use tine_store::record::{Kind, files::Files};
use tine_store::record::{Prompt, Record};
use tine_store::{Entry, EntryId, History, Link, Node};

use tine_session::{Error, Result, Session};

/// Walks from the newest entry back.
pub struct Timeline(History);

impl Timeline {
    pub fn new(history: History) -> Self {
        Self(history)
    }

    pub fn step(&mut self) -> Result<Option<Node>> {
        let Some(node) = self.0.step()? else { return Ok(None) };
        if node.head.kind == Kind::Rewind
            && let Some(Entry { record: Record::Rewind { left, .. }, .. }) = self.0.read(node.clone())?
            && self.0.from(Some(left)).step()?.is_some_and(|left| left.at < node.at)
        {
            self.0 = self.0.from(Some(left));
        }
        Ok(Some(node))
    }

    pub fn read(&mut self, node: Node) -> Result<Option<Entry>> {
        Ok(self.0.read(node)?)
    }
}

/// A `files` record and its entry.
pub struct Step {
    pub link: Link,
    pub session: tine_protocol::SessionId,
    pub files: Files,
}

/// The `files` records that lie after the offset `after`, oldest first.
pub fn steps(session: &Session, after: u64) -> Result<Vec<Step>> {
    let (mut timeline, mut steps, state) = (Timeline::new(session.history()), Vec::<Step>::new(), session.state());
    while let Some(node) = timeline.step()?.filter(|node| node.at > after) {
        let link = node.link();
        if node.head.kind == Kind::Files
            && let Some(Entry { head, record: Record::Files(mut files), .. }) = timeline.read(node)?
        {
            files.follow_renames(&state.facts);
            let token = |files: &Files| files.restore.as_ref().map(|restore| restore.token.clone());
            if files.restore.as_ref().is_none_or(|restore| !restore.partial) {
                steps.push(Step { link, session: head.session, files });
            } else if let Some(later) = steps.last_mut().filter(|later| token(&later.files) == token(&files)) {
                super::record::join(files, &mut later.files);
            }
        }
    }
    steps.reverse();
    mark_copies_made_before_a_loss(&mut steps);
    Ok(steps)
}

/// When a call destroys something that has no checkpoint, a file that an earlier call made may be all that is left of it.
fn mark_copies_made_before_a_loss(steps: &mut [Step]) {
    let mut made = HashSet::new();
    let mut last_loss = 0;
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.files.restore.is_none()) {
        for change in &step.files.changes {
            // What these calls made themselves, such as a build's output, was not there to be lost.
            if change.before == Version::Absent {
                made.insert(change.full_path());
            } else if change.is_loss() && !change.full_path().ancestors().any(|path| made.contains(path)) {
                last_loss = index;
            }
        }
    }
    for step in steps[..last_loss].iter_mut().filter(|step| step.files.restore.is_none()) {
        mark_only_copies(&mut step.files.changes);
    }
}

/// For each turn after the offset `after` that ran a tool, the time from its start to its last result, in milliseconds.
pub fn working_periods(session: &Session, after: u64) -> Result<Vec<RangeInclusive<i64>>> {
    let mut timeline = Timeline::new(session.history());
    let mut periods = Vec::new();
    let mut last_result = None;
    while let Some(node) = timeline.step()? {
        let is_last = node.at <= after;
        if is_last || node.head.kind == Kind::Prompt {
            periods.extend(last_result.take().map(|end| node.head.time..=end));
        } else if node.head.kind == Kind::Result {
            last_result.get_or_insert(node.head.time);
        }
        if is_last {
            break;
        }
    }
    Ok(periods)
}

pub fn changes(steps: &[Step]) -> Vec<Change> {
    steps.iter().flat_map(|step| step.files.changes.iter().cloned()).collect()
}

/// All that a plan to take back these steps has to weigh: their changes, and the unclaimed ones among them.
pub fn changes_to_revert(steps: &[Step]) -> Vec<Change> {
    let mut all = Vec::new();
    let mut only_copies = HashSet::new();
    for step in steps {
        let mut changes = step.files.changes.clone();
        // A call that removes an only copy may have moved or converted it.
        let removes = |change: &Change| change.after == Version::Absent && only_copies.contains(&change.full_path());
        if step.files.restore.is_none() && changes.iter().any(removes) {
            let removed = changes.iter().filter(|change| removes(change));
            let moved: HashSet<_> = removed.filter_map(|change| change.before.blob()).collect();
            for change in &mut changes {
                change.only_copy |= change.after.blob().is_some_and(|blob| moved.contains(&blob));
            }
            mark_only_copies(&mut changes);
        }
        only_copies.extend(changes.iter().filter(|change| change.only_copy).map(Change::full_path));
        all.extend(changes);
        all.extend(step.files.unclaimed.iter().map(|change| Change { unclaimed: true, ..change.clone() }));
    }
    all
}

/// A place to go back to, or to branch from.
pub struct Point {
    /// The last entry that is kept.
    pub keep: Link,
    /// All after this offset is left behind.
    pub after: u64,
    /// The prompt that it lies just before, if it does.
    pub prompt: Option<Prompt>,
}

impl Point {
    /// From a prompt's number or any item's id.
    pub fn parse(session: &Session, text: &str) -> Result<Self> {
        match text.parse() {
            Ok(number) if text.len() < 10 => Self::before_prompt(session, number),
            _ => Self::at_item(session, &text.into()),
        }
    }

    pub fn before_prompt(session: &Session, number: u32) -> Result<Self> {
        let mut history = session.history();
        while let Some(entry) = history.find(|head| head.kind == Kind::Prompt)? {
            if matches!(&entry.record, Record::Prompt(prompt) if prompt.number == number) {
                return Self::before(&history, entry);
            }
        }
        Err(Error::usage(match session.state().carried.prompts {
            0 => "This session has no prompt yet, so it has no checkpoint.".to_owned(),
            last => {
                format!("There is no prompt {number}. This session's are numbered 1 to {last}; /rewind lists them.")
            }
        }))
    }

    /// Just before a prompt, or just after any other item and the results that belong to it.
    pub fn at_item(session: &Session, item: &ItemId) -> Result<Self> {
        let unknown = || Error::usage(format!("{item} is no message of this session. /rewind lists its prompts."));
        let id = EntryId::of(item).ok_or_else(unknown)?;
        let (mut timeline, mut last_result) = (Timeline::new(session.history()), None);
        while let Some(node) = timeline.step()? {
            if node.head.id == id {
                if node.head.kind == Kind::Prompt {
                    return Self::before(&session.history(), timeline.read(node)?.ok_or_else(unknown)?);
                }
                let keep = last_result.unwrap_or(node.link());
                return Ok(Self { keep, after: keep.at, prompt: None });
            }
            match node.head.kind {
                Kind::Result => last_result = last_result.or(Some(node.link())),
                Kind::Reply | Kind::Rewind | Kind::Branch => last_result = None,
                _ => {}
            }
        }
        Err(unknown())
    }

    fn before(history: &History, entry: Entry) -> Result<Self> {
        let keep = history.from(entry.head.parent()).step()?.map(|node| node.link());
        let keep = keep.ok_or_else(|| Error::failed("The log is damaged just before that prompt. Pick another."))?;
        let prompt = if let Record::Prompt(prompt) = entry.record { Some(prompt) } else { None };
        Ok(Self { keep, after: entry.at, prompt })
    }
}
