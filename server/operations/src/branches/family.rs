//! A session among its relatives.

use std::collections::{HashMap, HashSet};

use tine_engine::checkpoints::timeline;
use tine_protocol::Status;
use tine_session::{Result, Session};
use tine_store::catalog::{Row, label};
use tine_store::record::{Kind, Origin, Record};
use tine_store::{EntryId, History};

use super::worktree;

/// The session and its relatives, but for sessions that were never used and subagents with no worktree to decide on.
pub fn members(session: &Session) -> Result<Vec<Row>> {
    let mut rows = session.host().store.family(session.family())?;
    let awaits_decision = |row: &Row| worktree::is_own(row) && row.folder.exists();
    rows.retain(|row| {
        (row.origin != Origin::Subagent || awaits_decision(row)) && (row.used || row.id == *session.id())
    });
    Ok(rows)
}

pub fn name(row: &Row) -> String {
    label(&row.facts(), &row.first_prompt)
}

/// The relative with this id or name, if there is exactly one.
pub fn relative(session: &Session, wanted: &str) -> Result<Option<Session>> {
    let mut rows = members(session)?;
    rows.retain(|row| row.id.0 == wanted || name(row) == wanted);
    match &rows[..] {
        [only] => session.client.open(&only.id).map(Some),
        _ => Ok(None),
    }
}

/// One session in a family's tree.
pub struct Member {
    pub row: Row,
    /// How many ancestors it has in the tree.
    pub depth: usize,
    pub prompts: u32,
    pub status: Status,
    pub abandoned: Vec<Abandoned>,
}

/// A line of turns that a rewind left behind.
pub struct Abandoned {
    /// Where a branch that continues it starts.
    pub end: EntryId,
    pub last_prompt: String,
}

/// The session's family, each member followed by its descendants. It is empty if the session is not stored.
pub fn tree(session: &Session) -> Result<Vec<Member>> {
    let rows = members(session)?;
    let known: HashSet<_> = rows.iter().map(|row| &row.id).collect();
    let mut children = HashMap::<_, Vec<_>>::new();
    for row in rows.iter().rev() {
        let parent = row.parent.as_ref().filter(|parent| **parent != row.id && known.contains(parent));
        children.entry(parent).or_default().push(row);
    }
    let mut children_of = |parent| children.remove(&parent).into_iter().flatten();
    let mut stack: Vec<_> = children_of(None).map(|row| (row, 0)).collect();
    let mut tree = Vec::new();
    while let Some((row, depth)) = stack.pop() {
        tree.push(member(session, row, depth)?);
        stack.extend(children_of(Some(&row.id)).map(|child| (child, depth + 1)));
    }
    Ok(tree)
}

fn member(session: &Session, row: &Row, depth: usize) -> Result<Member> {
    let store = &session.host().store;
    let last_prompt = store.history(row)?.find(|head| head.kind == Kind::Prompt)?;
    let prompts = match last_prompt.map(|entry| entry.record) {
        Some(Record::Prompt(last)) => last.number,
        _ => 0,
    };
    let status = store.status(&row.id)?;
    let abandoned = if row.rewound { abandoned(&session.client.open(&row.id)?)? } else { Vec::new() };
    Ok(Member { row: row.clone(), depth, prompts, status, abandoned })
}

pub(super) fn entry_ids(mut history: History) -> Result<HashSet<EntryId>> {
    let mut ids = HashSet::new();
    while let Some(node) = history.step()? {
        ids.insert(node.head.id);
    }
    Ok(ids)
}

/// Oldest first.
fn abandoned(session: &Session) -> Result<Vec<Abandoned>> {
    let mut listed = entry_ids(session.history())?;
    let mut found = Vec::new();
    for step in timeline::steps(session, 0)?.iter().rev() {
        let moved_conversation = step.files.restore.as_ref().is_some_and(|restore| restore.to.is_some());
        if !moved_conversation || step.session != *session.id() {
            continue;
        }
        // The line ends at the entry before the restore, since the restore's changes to files are no part of it.
        let mut history = session.history().from(Some(step.link));
        history.step()?;
        let Some(end) = history.step()? else { continue };
        let last = session.history().from(Some(end.link())).find(|head| head.kind == Kind::Prompt)?;
        if let Some((id, Record::Prompt(prompt))) = last.map(|entry| (entry.id(), entry.record))
            && listed.insert(id)
        {
            // A branch at a prompt would start before it.
            let end = if end.head.kind == Kind::Prompt { step.link.id } else { end.head.id };
            found.push(Abandoned { end, last_prompt: prompt.text });
        }
    }
    found.reverse();
    Ok(found)
}
