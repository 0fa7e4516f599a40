//! A session's last turns, for the picker. It resumes nothing.

use tine_session::{Result, Session};
use tine_store::record::{Kind, Record};

pub struct Message {
    pub speaker: Speaker,
    /// In milliseconds since 1970.
    pub time: i64,
    pub text: String,
}

pub enum Speaker {
    User,
    Model(String),
}

/// The prompt and the final answer of each of the last `count` turns, oldest first.
pub fn last_turns(session: &Session, count: usize) -> Result<Vec<Message>> {
    let mut history = session.history();
    let mut messages = Vec::new();
    let mut turns = 0;
    let mut has_answer = false;
    while turns < count
        && let Some(entry) =
            history.find(|head| head.kind == Kind::Prompt || !has_answer && head.kind == Kind::Reply)?
    {
        let time = entry.head.time;
        match entry.record {
            Record::Prompt(prompt) => {
                turns += 1;
                has_answer = false;
                messages.push(Message { speaker: Speaker::User, time, text: prompt.text });
            }
            Record::Reply(reply) if !reply.message.text().trim().is_empty() => {
                has_answer = true;
                let text = reply.message.text();
                messages.push(Message { speaker: Speaker::Model(reply.model), time, text });
            }
            _ => {}
        }
    }
    messages.reverse();
    Ok(messages)
}
