//! Walking a session's entries from the newest back to its start, reading only what the caller asks for.

use std::collections::BTreeSet;

use tine_protocol::SessionId;

use crate::entry::HEAD_BYTES;
use crate::error::At;
use crate::lines::{self, Backward, MAX_LINE, Window};
use crate::log::Log;
use crate::record::Kind;
use crate::{Entry, EntryId, Head, Link, Result};

/// An entry of which only the head has been read.
#[derive(Clone, Debug)]
pub struct Node {
    pub head: Head,
    pub at: u64,
}

impl Node {
    pub fn link(&self) -> Link {
        Link { id: self.head.id, at: self.at }
    }
}

/// A view of a log as it stood at one moment. It holds no lock.
#[derive(Clone, Debug)]
pub struct History {
    log: Log,
    start: Option<Link>,
    child: Option<Node>,
    damaged: BTreeSet<u64>,
    window: Window,
}

impl History {
    pub(crate) fn new(log: Log, start: Option<Link>) -> Self {
        Self { log, start, child: None, damaged: BTreeSet::new(), window: Window::default() }
    }

    /// The same log, walked from another entry.
    pub fn from(&self, start: Option<Link>) -> Self {
        Self::new(self.log.clone(), start)
    }

    /// The next older entry's head.
    pub fn step(&mut self) -> Result<Option<Node>> {
        let child = self.child.take();
        let Some(link) = self.start.take().or_else(|| child.as_ref()?.head.parent()) else { return Ok(None) };
        // A parent always lies before its child, which also rules out a loop in a garbled log.
        let before = child.as_ref().map_or_else(|| self.log.len(), |child| Ok(child.at))?;
        self.child = match self.node_at(link.at)? {
            Some(node) if node.head.id == link.id && node.at < before => Some(node),
            _ => self.seek(link, before, child.as_ref().map(|child| &child.head))?,
        };
        Ok(self.child.clone())
    }

    /// The whole entry, or `None` if it is damaged.
    pub fn read(&mut self, node: Node) -> Result<Option<Entry>> {
        let line = self.window.line_at(&self.log.file, node.at, MAX_LINE).at(&self.log.path)?;
        let entry = Entry::decode(node.head, &line, node.at);
        if entry.is_none() && line.ends_with(b"\n") {
            self.damaged.insert(node.at);
        }
        Ok(entry)
    }

    /// The next older entry whose head is `wanted`.
    pub fn find(&mut self, wanted: impl Fn(&Head) -> bool) -> Result<Option<Entry>> {
        while let Some(node) = self.step()? {
            if wanted(&node.head)
                && let Some(entry) = self.read(node)?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    pub fn entry(&mut self, id: EntryId) -> Result<Option<Entry>> {
        self.find(|head| head.id == id)
    }

    /// All remaining entries whose head is `wanted`, oldest first.
    pub fn all(&mut self, wanted: impl Fn(&Head) -> bool) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        while let Some(entry) = self.find(&wanted)? {
            entries.push(entry);
        }
        entries.reverse();
        Ok(entries)
    }

    /// Names the damaged lines met so far.
    pub fn damage(&self) -> Result<Option<String>> {
        const NAMED: usize = 5;
        if self.damaged.is_empty() {
            return Ok(None);
        }
        let numbers = self.damaged.iter().take(NAMED).map(|&at| lines::line_number(&self.log.file, at));
        let numbers =
            numbers.map(|number| Ok(number?.to_string())).collect::<Result<Vec<_>, _>>().at(&self.log.path)?;
        let more = if self.damaged.len() > NAMED { " and more" } else { "" };
        Ok(Some(format!(
            "{} is damaged at line {}{more}. What stood there is left out; the rest of the conversation is whole.",
            self.log.path.display(),
            numbers.join(", "),
        )))
    }

    fn node_at(&mut self, at: u64) -> Result<Option<Node>> {
        let line = self.window.line_at(&self.log.file, at, HEAD_BYTES).at(&self.log.path)?;
        Ok(Head::decode(&line).map(|head| Node { head, at }))
    }

    /// Like `node_at` for the start of a line, where anything but a head or a blank line is damage.
    fn node_or_damage(&mut self, at: u64, length: u64) -> Result<Option<Node>> {
        let node = self.node_at(at)?;
        if node.is_none() && at > 0 {
            let line = lines::line_at(&self.log.file, at, MAX_LINE).at(&self.log.path)?;
            let torn = !line.ends_with(b"\n") && at + line.len() as u64 >= length;
            if !torn && !line.trim_ascii().is_empty() {
                self.damaged.insert(at);
            }
        }
        Ok(node)
    }

    /// Finds an entry whose hint is wrong. If it is gone, the entry before it stands in.
    fn seek(&mut self, link: Link, before: u64, child: Option<&Head>) -> Result<Option<Node>> {
        let (file, length) = (self.log.file.clone(), self.log.len()?);
        let jumps = child.is_none_or(|child| child.kind == Kind::Branch || child.kind == Kind::Rewind);
        let mut lines = Backward::new(&file, before.min(length));
        let mut stand_in = None;
        while let Some(at) = lines.next().at(&self.log.path)? {
            let Some(node) = self.node_or_damage(at, length)? else { continue };
            if node.head.id == link.id {
                return Ok(Some(node));
            }
            if !jumps && child.is_some_and(|child| child.session == node.head.session) {
                self.damaged.insert(link.at.min(before));
                return Ok(Some(node));
            }
            if stand_in.is_none() && at < link.at {
                stand_in = Some(node);
            }
        }
        self.damaged.insert(link.at.min(before));
        Ok(child.and(stand_in))
    }

    /// Starts the walk at the session's last whole entry among the lines that start in `range`, and returns it.
    pub(crate) fn start_at_last(&mut self, session: &SessionId, range: std::ops::Range<u64>) -> Result<Option<Entry>> {
        let (file, length) = (self.log.file.clone(), self.log.len()?);
        let mut lines = Backward::new(&file, range.end.min(length));
        while let Some(at) = lines.next().at(&self.log.path)?.filter(|&at| at >= range.start) {
            if let Some(node) = self.node_or_damage(at, length)?.filter(|node| node.head.session == *session)
                && let Some(entry) = self.read(node)?
            {
                self.start = Some(entry.link());
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}
