//! Ids of entries and families, and how a session's id names its log.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use tine_protocol::{ItemId, SessionId};
use uuid::Uuid;

/// Names an entry within its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct EntryId(pub u64);

impl EntryId {
    pub fn random() -> Self {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        Self(high ^ low)
    }

    /// The item that shows this entry.
    pub fn item(self) -> ItemId {
        ItemId(self.to_string())
    }

    /// One of the items within this entry, such as the second call of a reply.
    pub fn part(self, part: impl fmt::Display) -> ItemId {
        let mut id = String::with_capacity(24);
        _ = write!(id, "{self}.{part}");
        ItemId(id)
    }

    /// The entry that an item lies in.
    pub fn of(item: &ItemId) -> Option<Self> {
        item.0.split('.').next().filter(|id| id.len() == 16)?.parse().ok()
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl FromStr for EntryId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// A session and all its branches, which share one log.
///
/// A session's id is a UUID whose first four groups are its family, so an id finds its log with no index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Family([u8; FAMILY_LENGTH]);

const FAMILY_LENGTH: usize = 23;

impl Family {
    pub fn generate() -> Self {
        Self::from_uuid(Uuid::now_v7())
    }

    /// The same for the same `seed`, so that two processes agree on it without talking.
    pub fn derive(seed: &[u8]) -> Self {
        Self::from_uuid(digest(seed))
    }

    fn from_uuid(uuid: Uuid) -> Self {
        let mut text = [0; uuid::fmt::Hyphenated::LENGTH];
        uuid.hyphenated().encode_lower(&mut text);
        Self(std::array::from_fn(|index| text[index]))
    }

    /// `None` unless `id` has the form of a generated id.
    pub fn of(id: &SessionId) -> Option<Self> {
        Uuid::try_parse(&id.0).ok().filter(|uuid| uuid.to_string() == id.0).map(Self::from_uuid)
    }

    /// The family that a log with this file name holds.
    pub fn of_log(file_name: &str) -> Option<Self> {
        Self::parse(file_name.strip_suffix(".jsonl")?)
    }

    /// The family whose log a file sync has copied under this name, such as `FAMILY (conflicted copy).jsonl`.
    pub fn of_copy(file_name: &str) -> Option<Self> {
        let (family, rest) = file_name.split_at_checked(FAMILY_LENGTH)?;
        let is_marked_inside = rest.ends_with(".jsonl") && rest != ".jsonl";
        let is_marked_after = rest.starts_with(".jsonl") && rest.to_lowercase().contains("conflict");
        if is_marked_inside || is_marked_after { Self::parse(family) } else { None }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let bytes: [u8; FAMILY_LENGTH] = text.as_bytes().try_into().ok()?;
        bytes.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-').then_some(Self(bytes))
    }

    pub fn new_session(&self) -> SessionId {
        self.session(Uuid::new_v4())
    }

    pub fn derive_session(&self, seed: &[u8]) -> SessionId {
        self.session(digest(seed))
    }

    fn session(&self, uuid: Uuid) -> SessionId {
        SessionId(format!("{self}{}", &uuid.to_string()[FAMILY_LENGTH..]))
    }
}

fn digest(seed: &[u8]) -> Uuid {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(seed).finalize_xof().fill(&mut bytes);
    uuid::Builder::from_custom_bytes(bytes).into_uuid()
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.0).fmt(formatter)
    }
}
