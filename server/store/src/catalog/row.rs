//! Reading the rows of one log.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tine_platform::Stamp;
use tine_protocol::SessionId;

use crate::error::At;
use crate::lines::{self, Forward};
use crate::log::Log;
use crate::record::{Facts, Kind, Origin, Place, Record};
use crate::{Entry, EntryId, Family, Head, Result};

const LABEL_LENGTH: usize = 80;

/// What to call a session: its name, else its title, else its first prompt.
pub fn label(facts: &Facts, first_prompt: &str) -> String {
    let prompt = || first_prompt.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LABEL_LENGTH).collect();
    let label = facts.name.clone().or_else(|| facts.title.clone()).unwrap_or_else(prompt);
    if label.is_empty() { "New session".to_owned() } else { label }
}

/// One session. The facts that a listing filters on stand apart, so that the rest is parsed only for rows shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub id: SessionId,
    /// When it was started or last talked in, in milliseconds since 1970.
    pub updated: i64,
    /// What sessions are sorted by. It is `updated`, unless a clock was wrong.
    pub order: i64,
    /// The size of its own entries.
    pub bytes: u64,
    pub first_prompt: String,
    pub alias: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub git_branch: Option<String>,
    /// The model that an imported session began with. Its facts name none until it is continued.
    pub imported_model: Option<String>,
    pub folder: PathBuf,
    pub identity: Option<String>,
    pub repository: Option<PathBuf>,
    /// The other folders that list it: those that it added, and the one that its worktree came from.
    pub dirs: Vec<PathBuf>,
    pub origin: Origin,
    pub parent: Option<SessionId>,
    pub archived: bool,
    /// It has a name, a prompt or a parent, so there is something to come back to.
    pub used: bool,
    /// `/clear` started it, so it is the one to continue even while it is empty.
    pub cleared: bool,
    /// A rewind has left some of its turns behind.
    pub rewound: bool,
    pub last: Option<EntryId>,
    pub(super) last_at: u64,
    facts: String,
}

impl Row {
    /// Its facts, but for its cost and number of tool calls.
    pub fn facts(&self) -> Facts {
        serde_json::from_str(&self.facts).unwrap_or_default()
    }

    /// Whether it works in `place`, under that folder's present or an earlier name.
    pub fn is_in(&self, place: &Place) -> bool {
        self.identity.is_some() && self.identity == place.identity || self.folder == place.folder
    }

    /// The order of a listing, backwards.
    pub(super) fn recency(&self) -> (i64, u64, &SessionId) {
        (self.order, self.last_at, &self.id)
    }

    pub(super) fn is_real(&self) -> bool {
        self.used || !self.facts.is_empty()
    }

    pub fn label(&self) -> String {
        label(&Facts { name: self.name.clone(), title: self.title.clone(), ..Facts::default() }, &self.first_prompt)
    }

    fn set_facts(&mut self, facts: Facts) -> Result<()> {
        self.facts = serde_json::to_string(&facts)?;
        self.used |= facts.name.is_some() || facts.parent.is_some();
        Place { folder: self.folder, identity: self.identity, repository: self.repository } = facts.place;
        self.dirs = [facts.dirs, facts.launch.dirs].concat();
        self.dirs.extend(facts.worktree.map(|worktree| worktree.parent_folder));
        (self.alias, self.name, self.title, self.git_branch) = (facts.alias, facts.name, facts.title, facts.git_branch);
        self.cleared = facts.previous.is_some();
        (self.origin, self.parent, self.archived) = (facts.origin, facts.parent, facts.archived.is_some());
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Indexed {
    pub stamp: Stamp,
    generation: Option<u64>,
    /// How much of the log the rows cover.
    pub read: u64,
    pub rows: Vec<Row>,
    /// Some line after the header is not an entry.
    damaged: bool,
}

impl Indexed {
    /// The bytes that an update would read, with something for opening the log.
    pub fn effort_to_reach(&self, stamp: &Stamp) -> u64 {
        const OPENING: u64 = 4 << 10;
        let has_grown = stamp.id == self.stamp.id && stamp.size >= self.read;
        OPENING + if has_grown { stamp.size - self.read } else { stamp.size }
    }

    pub fn update(mut self, family: &Family, log: &Log) -> Result<Self> {
        let stamp = log.stamp()?;
        if stamp == self.stamp {
            return Ok(self);
        }
        let generation = log.header.generation.map(|generation| generation.0);
        let grew = stamp.id == self.stamp.id && stamp.size > self.stamp.size && generation == self.generation;
        if !grew || lines::line_at(&log.file, self.read.saturating_sub(1), 1).at(&log.path)? != b"\n" {
            self = Self::default();
        }
        (self.stamp, self.generation) = (stamp, generation);
        let (mut lines, family) = (Forward::new(&log.file, self.read), family.to_string());
        while let Some((at, line)) = lines.next().at(&log.path)? {
            if !line.ends_with(b"\n") && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err() {
                break;
            }
            match Head::decode(line).filter(|head| head.session.0.starts_with(&family)) {
                Some(head) => self.take_in(head, line, at)?,
                None if at == 0 && generation.is_some() || line.trim_ascii().is_empty() => {}
                None => self.damaged = true,
            }
            self.read = lines.at;
        }
        Ok(self)
    }

    /// Its sessions. One that is dated after `latest_own_time` came from a machine whose clock is ahead, and is sorted
    /// by when its log arrived.
    pub fn into_rows(self, latest_own_time: i64) -> impl Iterator<Item = Row> {
        let arrived = self.stamp.changed / (Stamp::SECOND / 1000);
        self.rows.into_iter().filter(Row::is_real).map(move |mut row| {
            if row.updated > latest_own_time {
                row.order = row.order.min(arrived);
            }
            row
        })
    }

    /// Whether damage keeps a session out of its project's list. Lesser damage is reported when it is opened.
    pub fn hides_a_session(&self) -> bool {
        self.damaged && self.rows.is_empty() || self.rows.iter().any(|row| row.facts.is_empty() && row.used)
    }

    fn take_in(&mut self, head: Head, line: &[u8], at: u64) -> Result<()> {
        let order = head.order.unwrap_or(head.time);
        let index = self.rows.iter().rposition(|row| row.id == head.session).unwrap_or_else(|| {
            self.rows.push(Row { id: head.session.clone(), updated: head.time, order, ..Row::default() });
            self.rows.len() - 1
        });
        let row = &mut self.rows[index];
        (row.last, row.last_at, row.bytes) = (Some(head.id), at, row.bytes + line.len() as u64);
        row.rewound |= head.kind == Kind::Rewind;
        if matches!(head.kind, Kind::Prompt | Kind::Reply | Kind::Rewind | Kind::Compaction) {
            row.updated = head.time;
            row.order = order;
            // A line whose session id is garbled must not look like a session.
            row.used |= head.kind != Kind::Reply || !row.facts.is_empty();
        }
        let wanted = match head.kind {
            Kind::Start | Kind::Branch | Kind::Set | Kind::Deleted => true,
            Kind::Prompt => row.first_prompt.is_empty(),
            Kind::Reply => row.origin == Origin::Import && row.imported_model.is_none(),
            Kind::Rewind | Kind::Compaction => row.facts.is_empty(),
            _ => false,
        };
        match wanted.then(|| Entry::decode(head, line, at)).flatten().map(|entry| entry.record) {
            Some(Record::Start(facts) | Record::Branch(facts) | Record::Rewind { facts, .. }) => {
                row.set_facts(*facts)?
            }
            Some(Record::Compaction(compaction)) => row.set_facts(compaction.facts)?,
            Some(Record::Set(fact)) => {
                let mut facts = row.facts();
                facts.set(fact);
                row.set_facts(facts)?;
            }
            Some(Record::Prompt(prompt)) => {
                row.first_prompt = prompt.text.trim().chars().take(2 * LABEL_LENGTH).collect()
            }
            Some(Record::Reply(reply)) => row.imported_model = Some(reply.model),
            Some(Record::Deleted) => _ = self.rows.remove(index),
            _ => {}
        }
        Ok(())
    }
}
