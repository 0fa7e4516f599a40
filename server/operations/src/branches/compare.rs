//! What a session did after it parted from another.

use tine_engine::checkpoints::timeline;
use tine_protocol::ChangedFile;
use tine_session::{Result, Session};
use tine_store::record::{Kind, Record};

use super::family::entry_ids;
use crate::rewind::changed_files;

pub struct Side {
    /// Oldest first.
    pub talk: Vec<Said>,
    pub files: Vec<ChangedFile>,
}

pub enum Said {
    Prompt { number: u32, text: String },
    Answer(String),
}

impl Side {
    pub fn last_answer(&self) -> Option<&str> {
        self.talk.iter().rev().find_map(|said| match said {
            Said::Answer(text) => Some(text.as_str()),
            Said::Prompt { .. } => None,
        })
    }
}

/// What `session` has said and changed since the last entry that it shares with `other`.
pub fn side(session: &Session, other: &Session) -> Result<Side> {
    let shared = entry_ids(other.history())?;
    let mut history = session.history();
    let mut talk = Vec::new();
    let mut parted = 0;
    while let Some(node) = history.step()? {
        if shared.contains(&node.head.id) {
            parted = node.at;
            break;
        }
        if !matches!(node.head.kind, Kind::Prompt | Kind::Reply) {
            continue;
        }
        match history.read(node)?.map(|entry| entry.record) {
            Some(Record::Prompt(prompt)) => talk.push(Said::Prompt { number: prompt.number, text: prompt.text }),
            Some(Record::Reply(reply)) if !reply.message.text().trim().is_empty() => {
                talk.push(Said::Answer(reply.message.text()));
            }
            _ => {}
        }
    }
    talk.reverse();
    let files = changed_files(session, &timeline::changes(&timeline::steps(session, parted)?))?;
    Ok(Side { talk, files })
}
