//! One line of a log.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tine_protocol::SessionId;

use crate::lines::MAX_LINE;
use crate::record::{Kind, Record};
use crate::{EntryId, Error, Result};

/// No head is longer than this.
pub(crate) const HEAD_BYTES: usize = 512;

/// Checking a whole line for UTF-8 is quicker than checking each string in it.
fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    serde_json::from_str(str::from_utf8(line).map_err(serde::de::Error::custom)?)
}

/// An entry and the byte offset of its line. The offset is a hint: readers check the id that they find there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub id: EntryId,
    pub at: u64,
}

/// The fields before `data`. They can be read without reading the rest of the line.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub id: EntryId,
    pub parent: Option<EntryId>,
    pub parent_at: Option<u64>,
    pub session: SessionId,
    pub n: u64,
    /// Milliseconds since 1970.
    pub time: i64,
    /// Stands in for `time` in sorting sessions. Present only while the clock is behind an earlier entry's time.
    pub order: Option<i64>,
    /// The record writes it.
    #[serde(skip_serializing)]
    pub kind: Kind,
}

impl Head {
    pub fn parent(&self) -> Option<Link> {
        self.parent.map(|id| Link { id, at: self.parent_at.unwrap_or(0) })
    }

    pub(crate) fn decode(line: &[u8]) -> Option<Self> {
        static DATA: LazyLock<Finder> = LazyLock::new(|| Finder::new(b",\"data\":"));
        let start = &line[..line.len().min(HEAD_BYTES)];
        match DATA.find(start) {
            Some(end) => parse(&[&start[..end], b"}"].concat()).ok(),
            None => parse(line).ok(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub head: Head,
    #[serde(flatten)]
    pub record: Record,
    /// The byte offset of its line.
    #[serde(skip)]
    pub at: u64,
}

impl Entry {
    pub fn id(&self) -> EntryId {
        self.head.id
    }

    pub fn link(&self) -> Link {
        Link { id: self.head.id, at: self.at }
    }

    /// `None` when the line is damaged.
    pub(crate) fn decode(head: Head, line: &[u8], at: u64) -> Option<Self> {
        let record = match head.kind {
            Kind::Unknown => parse::<IgnoredAny>(line).map(|_| Record::Unknown),
            _ => parse(line),
        };
        let record = record.ok()?;
        Some(Self { head, record, at })
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        if line.len() > MAX_LINE {
            return Err(Error::TooLarge { bytes: line.len(), limit: MAX_LINE });
        }
        Ok(line)
    }
}
