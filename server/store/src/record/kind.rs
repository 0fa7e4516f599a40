//! The kind of a record, which a line's head gives without the rest of it being read.

use serde::Deserialize;

use super::Record;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Start,
    Branch,
    Rewind,
    Deleted,
    Set,
    Setup,
    Prompt,
    Note,
    Reply,
    Result,
    Files,
    Kept,
    Notice,
    Todos,
    Plan,
    Spend,
    Queue,
    Requeue,
    Held,
    Answer,
    Cancel,
    Order,
    Pin,
    Drop,
    Stub,
    Compaction,
    Summary,
    Uncompact,
    Refused,
    Shed,
    /// From a newer version.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Record {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Start(_) => Kind::Start,
            Self::Branch(_) => Kind::Branch,
            Self::Rewind { .. } => Kind::Rewind,
            Self::Deleted => Kind::Deleted,
            Self::Set(_) => Kind::Set,
            Self::Setup(_) => Kind::Setup,
            Self::Prompt(_) => Kind::Prompt,
            Self::Note(_) => Kind::Note,
            Self::Reply(_) => Kind::Reply,
            Self::Result(_) => Kind::Result,
            Self::Files(_) => Kind::Files,
            Self::Kept(_) => Kind::Kept,
            Self::Notice(_) => Kind::Notice,
            Self::Todos(_) => Kind::Todos,
            Self::Plan(_) => Kind::Plan,
            Self::Spend(_) => Kind::Spend,
            Self::Queue(_) => Kind::Queue,
            Self::Requeue { .. } => Kind::Requeue,
            Self::Held { .. } => Kind::Held,
            Self::Answer(_) => Kind::Answer,
            Self::Cancel => Kind::Cancel,
            Self::Order(_) => Kind::Order,
            Self::Pin { .. } => Kind::Pin,
            Self::Drop { .. } => Kind::Drop,
            Self::Stub(_) => Kind::Stub,
            Self::Compaction(_) => Kind::Compaction,
            Self::Summary { .. } => Kind::Summary,
            Self::Uncompact { .. } => Kind::Uncompact,
            Self::Refused(_) => Kind::Refused,
            Self::Shed { .. } => Kind::Shed,
            Self::Unknown => Kind::Unknown,
        }
    }
}
