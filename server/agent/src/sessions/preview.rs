//! A session's last turns, for the picker. It resumes nothing.

use tine_protocol::Preview;
use tine_store::record::Record;

use super::wording;
use crate::{Result, Session, text};

const TURNS: usize = 3;
/// The most that is shown of one message.
const LINES: usize = 12;
const BYTES: usize = 900;

pub fn preview(session: &Session) -> Result<Preview> {
    let (state, mut history) = (session.state(), session.history());
    let (mut parts, mut turns, mut answered) = (Vec::new(), 0, false);
    while turns < TURNS
        && let Some(entry) = history.find(|head| head.kind == "prompt" || !answered && head.kind == "reply")?
    {
        let (speaker, said) = match entry.record {
            Record::Prompt(prompt) => {
                (turns, answered) = (turns + 1, false);
                ("**You**".to_owned(), prompt.text)
            }
            Record::Reply(reply) if !reply.message.text().trim().is_empty() => {
                answered = true;
                (format!("**Tine** · {}", text::code(&reply.model)), reply.message.text())
            }
            _ => continue,
        };
        parts.push(format!(
            "{speaker} · {}\n\n{}",
            wording::clock(entry.head.time),
            text::block("text", &start(&said))
        ));
    }
    if parts.is_empty() {
        parts.push("Nothing has been said yet.".to_owned());
    }
    let note = state.facts.archived.as_ref().filter(|note| !note.is_empty());
    parts.extend(note.map(|note| format!("Archived: {}", text::code(note))));
    parts.reverse();
    Ok(Preview { text: parts.join("\n\n") })
}

fn start(said: &str) -> String {
    let said = said.trim();
    let kept: String = said[..said.floor_char_boundary(BYTES)].split_inclusive('\n').take(LINES).collect();
    if kept.len() < said.len() { format!("{}…", kept.trim_end()) } else { kept }
}
