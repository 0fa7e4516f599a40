//! History as plain text, for summaries, pins and recall.

use tine_model::Call;
use tine_protocol::ItemId;
use tine_store::record::Record;
use tine_store::{Entry, EntryId, State};

use crate::paste;

const PASTED: &str = "Pasted";
const CALL: &str = "Call";
/// What [`join`] puts between two passages.
pub const BETWEEN: &str = "\n\n";

/// The text of one item. A tool call has two: the call in its reply's entry, and the output in its result's.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    pub item: ItemId,
    /// Such as `User` or `Output`.
    pub speaker: &'static str,
    pub text: String,
}

impl Passage {
    /// Whether it is the text of `item`, or a paste in that prompt which the user has not dropped.
    pub fn is_part_of(&self, item: &ItemId, state: &State) -> bool {
        let is_pasted_in = self.speaker == PASTED && EntryId::of(&self.item).is_some_and(|id| id.item() == *item);
        self.item == *item || is_pasted_in && !state.carried.dropped.contains(&self.item)
    }
}

impl std::fmt::Display for Passage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "[{}]\n{}", self.speaker, self.text)
    }
}

fn call_text(call: &Call) -> String {
    format!("{} {}", call.name, serde_json::to_string(&call.input).unwrap_or_default())
}

/// How some joined passages begin.
pub enum Opening<'a> {
    Call { name: &'a str, input: serde_json::Map<String, serde_json::Value> },
    Text(&'a str),
}

/// Reads the start of what [`join`] wrote. Other text is given back as it is.
pub fn opening(joined: &str) -> Opening<'_> {
    let Some((speaker, text)) = joined.strip_prefix('[').and_then(|rest| rest.split_once("]\n")) else {
        return Opening::Text(joined);
    };
    if speaker == CALL
        && let Some((name, json)) = text.lines().next().and_then(|line| line.split_once(' '))
        && let Ok(input) = serde_json::from_str(json)
    {
        return Opening::Call { name, input };
    }
    Opening::Text(text)
}

/// What an entry says. Briefing notes are left out, since they are read afresh from their files.
pub fn passages(entry: &Entry, state: &State) -> Vec<Passage> {
    let id = entry.id();
    let mut passages = Vec::new();
    let mut add = |item, speaker, text: &str| {
        if !text.trim().is_empty() {
            passages.push(Passage { item, speaker, text: text.to_owned() });
        }
    };
    match &entry.record {
        Record::Prompt(prompt) => {
            let pastes = paste::find(id, &prompt.text);
            add(id.item(), "User", &paste::replace(&prompt.text, &pastes, |paste| format!("[Paste {}]", paste.item)));
            for paste in pastes {
                add(paste.item, PASTED, paste.text);
            }
            prompt.attached.iter().enumerate().for_each(|(index, note)| add(id.part(index), "Attached", &note.text));
        }
        Record::Note(note) if !crate::measure::is_briefing(note.topic) => add(id.item(), "Note", &note.text),
        Record::Reply(reply) => {
            add(id.item(), "Assistant", &reply.message.text());
            reply.message.calls().enumerate().for_each(|(index, call)| add(id.part(index), CALL, &call_text(call)));
        }
        Record::Result(result) => add(result.item.clone(), "Output", &result.output.text),
        Record::Compaction(compaction) => {
            add(id.item(), "Earlier summary", state.carried.summaries.get(&id).unwrap_or(&compaction.summary));
        }
        _ => {}
    }
    passages
}

/// Whether the user has dropped an item, or the prompt that it is attached to.
pub fn is_dropped(passage: &Passage, entry: &Entry, state: &State) -> bool {
    let dropped = &state.carried.dropped;
    let is_in_prompt = matches!(passage.speaker, "Attached" | PASTED);
    dropped.contains(&passage.item) || is_in_prompt && dropped.contains(&entry.id().item())
}

pub fn join(passages: impl Iterator<Item = Passage>) -> String {
    passages.map(|passage| passage.to_string()).collect::<Vec<_>>().join(BETWEEN)
}
