//! A conversation as the messages that every format is written from, already masked.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use tine_model::Image;
use tine_protocol::{ItemId, ItemKind, ItemState, SessionId};
use tine_store::record::{Facts, Record};
use tine_store::{Entry, Head};

use super::Masker;
use crate::{Result, Session, turn};

#[derive(Serialize)]
pub struct Title {
    pub id: SessionId,
    pub name: Option<String>,
    pub label: String,
    pub folder: PathBuf,
}

impl Title {
    pub fn of(session: &Session, masker: &mut Masker) -> Result<Self> {
        let state = session.state();
        let mut masked = |text: &Option<String>| text.clone().map(|text| masker.text(text));
        let facts = Facts { name: masked(&state.facts.name), title: masked(&state.facts.title), ..Facts::default() };
        // The state has only the prompt's start, in which a key may be cut too short to be recognized.
        let (mut history, mut first) = (session.history(), None);
        while let Some(node) = history.step()? {
            first = Some(node).filter(|node| node.head.kind == "prompt").or(first);
        }
        let prompt = match first.map(|node| history.read(node)).transpose()?.flatten().map(|entry| entry.record) {
            Some(Record::Prompt(prompt)) => masker.text(prompt.text),
            _ => String::new(),
        };
        let label = crate::text::line(&tine_store::catalog::label(&facts, &prompt), usize::MAX);
        Ok(Self { id: session.id.clone(), name: facts.name, label, folder: session.folder() })
    }
}

#[derive(Default, Serialize)]
pub struct Message {
    pub id: ItemId,
    pub kind: ItemKind,
    /// Milliseconds since 1970.
    pub time: i64,
    /// A tool's is its output.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<Tool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attached>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Serialize)]
pub struct Tool {
    pub name: String,
    pub title: String,
    pub input: Value,
    pub state: ItemState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Serialize)]
pub struct Attached {
    pub label: String,
    pub text: String,
}

impl Message {
    /// Who speaks, or what this is.
    pub fn speaker(&self) -> &'static str {
        match (self.kind, self.tool.as_ref().map(|tool| tool.state)) {
            (ItemKind::Prompt, _) => "You",
            (ItemKind::Answer, _) => "Tine",
            (ItemKind::Thinking, _) => "Thinking",
            (ItemKind::Tool, Some(ItemState::Failed)) => "Tool (failed)",
            (ItemKind::Tool, Some(ItemState::Denied)) => "Tool (denied)",
            (ItemKind::Tool, Some(ItemState::Interrupted)) => "Tool (interrupted)",
            (ItemKind::Tool, _) => "Tool",
            (ItemKind::Notice, _) => "Notice",
            (ItemKind::Error, _) => "Error",
            (ItemKind::Compaction, _) => "Compacted, with this summary",
        }
    }

    pub fn is_markdown(&self) -> bool {
        !matches!(self.kind, ItemKind::Prompt | ItemKind::Tool | ItemKind::Error)
    }
}

/// A session's entries, oldest first, one in memory at a time.
pub fn entries(session: &Session, wanted: fn(&Head) -> bool, take: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
    let (mut history, mut nodes) = (session.history(), Vec::new());
    while let Some(node) = history.step()? {
        nodes.extend(Some(node).filter(|node| wanted(&node.head)));
    }
    for node in nodes.into_iter().rev() {
        history.read(node)?.map_or(Ok(()), &mut *take)?;
    }
    Ok(())
}

pub fn each(session: &Session, masker: &mut Masker, take: &mut dyn FnMut(Message) -> Result<()>) -> Result<()> {
    let state = session.state();
    // The last reply and what followed it, until its calls have their results.
    let mut pending = Vec::<Message>::new();
    let shown = |head: &Head| matches!(&*head.kind, "prompt" | "reply" | "result" | "note" | "notice" | "compaction");
    entries(session, shown, &mut |entry| {
        let Entry { head, record, .. } = masker.screen(entry);
        if matches!(record, Record::Reply(_)) {
            pending.drain(..).try_for_each(&mut *take)?;
        }
        let mut message = |kind, text| Message {
            id: head.id.item(),
            kind,
            time: head.time,
            text: masker.text(text),
            ..Message::default()
        };
        match record {
            Record::Prompt(prompt) => {
                let mut message = message(ItemKind::Prompt, prompt.text);
                for note in prompt.attached {
                    message.attachments.push(Attached { label: masker.text(note.label), text: masker.text(note.text) });
                    message.images.extend(note.images);
                }
                pending.push(message);
            }
            Record::Reply(reply) => {
                let said = [
                    Message { id: head.id.part("thinking"), ..message(ItemKind::Thinking, reply.message.thinking()) },
                    Message { model: Some(reply.model), ..message(ItemKind::Answer, reply.message.text()) },
                ];
                pending.extend(said.into_iter().filter(|message| !message.text.trim().is_empty()));
                for (index, call) in reply.message.calls().enumerate() {
                    let (name, input) = turn::unwrapped(call);
                    let mut input = Value::Object(input.clone());
                    masker.value(&mut input);
                    let title =
                        input.as_object().map(|input| tine_tools::title(name, input, &state.facts.place.folder));
                    let (title, state) = (title.unwrap_or_default(), ItemState::Interrupted);
                    let tool = Some(Tool { name: name.to_owned(), title, input, state, diff: None });
                    pending.push(Message {
                        id: head.id.part(index),
                        kind: ItemKind::Tool,
                        time: head.time,
                        tool,
                        ..Message::default()
                    });
                }
            }
            Record::Result(result) => {
                if let Some(Message { text, images, tool: Some(tool), .. }) =
                    pending.iter_mut().find(|call| call.id == result.item)
                {
                    (*text, *images) = (masker.text(result.output.text), result.output.images);
                    (tool.state, tool.diff) = (result.state, result.diff.map(|diff| masker.text(diff)));
                }
            }
            Record::Note(note) => pending.extend(note.shown.map(|shown| message(ItemKind::Notice, shown))),
            Record::Notice(notice) => {
                pending.push(message(if notice.error { ItemKind::Error } else { ItemKind::Notice }, notice.text))
            }
            Record::Compaction(compaction) if !state.standing.undone.contains(&head.id) => {
                let summary = state.standing.summaries.get(&head.id).cloned().unwrap_or(compaction.summary);
                pending.push(message(ItemKind::Compaction, summary));
            }
            _ => {}
        }
        Ok(())
    })?;
    pending.into_iter().try_for_each(take)
}
