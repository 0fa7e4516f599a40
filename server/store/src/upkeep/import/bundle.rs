//! A bundle: one session and its subagents in a file of JSON lines, with nothing that grants or runs anything.
//!
//! After the first line, each session is a line with its facts, then a line for each step. The last line closes it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tine_protocol::SessionId;

use super::source::{Fault, Source};
use super::{Found, Step, Transcript};
use crate::record::{Compaction, Facts, Origin, Place, Prompt, Record, Stub, ToolResult};
use crate::{Entry, Family};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Line {
    TineBundle(u32),
    Session { id: SessionId, facts: Box<Facts> },
    Step(Box<Step>),
    End(bool),
}

impl Line {
    pub const FIRST: Self = Self::TineBundle(VERSION);
    pub const LAST: Self = Self::End(true);

    pub fn session(id: SessionId, facts: Facts) -> Self {
        Self::Session { id, facts: Box::new(portable_facts(facts)) }
    }

    /// `None` for an entry that means nothing on another machine.
    pub fn step(entry: Entry) -> Option<Self> {
        Some(Self::Step(Box::new(Step { id: entry.id(), time: entry.head.time, record: portable(entry.record)? })))
    }

    pub fn to_value(&self) -> Value {
        json!(self)
    }
}

pub(super) fn portable_facts(facts: Facts) -> Facts {
    let Facts { alias, name, title, parent, previous, git_branch, starred, archived, pull_requests, .. } = facts;
    let origin = if facts.origin == Origin::Subagent { Origin::Subagent } else { Origin::Import };
    let place = Place { folder: facts.place.folder, ..Place::default() };
    Facts {
        alias,
        name,
        title,
        origin,
        parent,
        previous,
        place,
        git_branch,
        starred,
        archived,
        pull_requests,
        ..Facts::default()
    }
}

/// A list of what may travel, so that a new kind of record stays behind until it is added here.
pub(super) fn portable(record: Record) -> Option<Record> {
    // A file must be read on this machine before it is edited.
    let unseen = |result: ToolResult| ToolResult { file: None, stamp: None, other_files: Vec::new(), ..result };
    Some(match record {
        Record::Prompt(Prompt { number, text, attached, .. }) => {
            Record::Prompt(Prompt { number, text, attached, ..Prompt::default() })
        }
        Record::Result(result) => Record::Result(unseen(result)),
        Record::Stub(stubs) => {
            Record::Stub(stubs.into_iter().map(|stub| Stub { result: unseen(stub.result), ..stub }).collect())
        }
        Record::Compaction(compaction) => {
            let (facts, carried, stubs) = Default::default();
            Record::Compaction(Box::new(Compaction { facts, carried, stubs, ..*compaction }))
        }
        Record::Note(_)
        | Record::Reply(_)
        | Record::Notice(_)
        | Record::Todos(_)
        | Record::Plan(_)
        | Record::Spend(_)
        | Record::Pin { .. }
        | Record::Drop { .. }
        | Record::Summary { .. }
        | Record::Uncompact { .. } => record,
        _ => return None,
    })
}

pub(super) fn read(source: &Source, version: u32) -> Result<Found, Fault> {
    if version > VERSION {
        return Err(Fault::Newer(version));
    }
    let (mut sessions, mut ended) = (Vec::<Transcript>::new(), false);
    let damage = source.each(|line| match (line, sessions.last_mut()) {
        (Line::Session { id, facts }, _) => {
            sessions.push(Transcript { id, facts: portable_facts(*facts), steps: Vec::new() })
        }
        (Line::Step(step), Some(session)) => {
            let Step { id, time, record } = *step;
            session.steps.extend(portable(record).map(|record| Step { id, time, record }));
        }
        (Line::End(_), _) => ended = true,
        _ => {}
    })?;
    let whole = ended && sessions.iter().all(|session| Family::of(&session.id).is_some());
    let mut sessions = sessions.into_iter();
    if !whole {
        return Err(Fault::Incomplete);
    }
    let session = sessions.next().ok_or(Fault::Incomplete)?;
    let forked_from = session.facts.parent.as_ref().map(ToString::to_string);
    let mut found =
        Found { session, subagents: sessions.collect(), forked_from, is_from_tine: true, ..Found::default() };
    found.left_out.remark(damage);
    Ok(found)
}
