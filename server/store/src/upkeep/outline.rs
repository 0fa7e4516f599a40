//! The heads of all the lines of a log, and which entry each one follows.

use std::collections::{HashMap, HashSet};

use tine_protocol::SessionId;

use crate::error::At;
use crate::lines::Forward;
use crate::log::Log;
use crate::record::Kind;
use crate::{EntryId, Head, Link, Result};

pub(super) struct Line {
    pub at: u64,
    pub length: u64,
    /// Absent in the header, and in a line that is blank or damaged.
    pub head: Option<Head>,
    /// The index of its parent or, if that is damaged, of the entry that readers take in its place.
    pub parent: Option<usize>,
}

#[derive(Default)]
pub(super) struct Outline {
    pub lines: Vec<Line>,
    entries: HashMap<EntryId, usize>,
    /// Each session's last line.
    last: HashMap<SessionId, usize>,
}

impl Outline {
    pub fn read(log: &Log) -> Result<Self> {
        let (mut outline, mut lines) = (Self::default(), Forward::new(&log.file, 0));
        while let Some((at, line)) = lines.next().at(&log.path)? {
            let head = Head::decode(line);
            outline.push(at, lines.at - at, head);
        }
        Ok(outline)
    }

    pub fn push(&mut self, at: u64, length: u64, head: Option<Head>) {
        let parent = head.as_ref().and_then(|head| self.parent_of(head));
        if let Some(head) = &head {
            self.entries.insert(head.id, self.lines.len());
            self.last.insert(head.session.clone(), self.lines.len());
        }
        self.lines.push(Line { at, length, head, parent });
    }

    fn parent_of(&self, head: &Head) -> Option<usize> {
        let link = head.parent()?;
        let jumps = matches!(head.kind, Kind::Branch | Kind::Rewind);
        let own = if jumps { None } else { self.last.get(&head.session) };
        let before = || self.lines.iter().rposition(|line| line.at < link.at && line.head.is_some());
        self.entries.get(&link.id).or(own).copied().or_else(before)
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.lines.iter().filter_map(|line| line.head.as_ref())
    }

    /// In the order in which they began, deleted ones too.
    pub fn sessions(&self) -> impl Iterator<Item = &SessionId> {
        let mut seen = HashSet::new();
        self.heads().map(|head| &head.session).filter(move |session| seen.insert(*session))
    }

    pub fn find(&self, id: EntryId) -> Option<usize> {
        self.entries.get(&id).copied()
    }

    pub fn head(&self, index: usize) -> Option<&Head> {
        self.lines[index].head.as_ref()
    }

    pub fn link(&self, index: usize) -> Option<Link> {
        self.head(index).map(|head| Link { id: head.id, at: self.lines[index].at })
    }

    /// The last line of a session, unless it has been deleted.
    pub fn tip(&self, session: &SessionId) -> Option<usize> {
        self.last.get(session).copied().filter(|&index| self.head(index).is_some_and(|head| head.kind != Kind::Deleted))
    }
}
