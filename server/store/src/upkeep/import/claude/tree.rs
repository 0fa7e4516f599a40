//! The records of one conversation, as the tree that their parents make.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;
use tine_model::{Block, Call, CallResult};

use super::line::{Boundary, Content, Line, Message, Part, Said};
use crate::upkeep::import::source::{Fault, Source};
use crate::upkeep::import::{LeftOut, builder, stem};

/// One reply of the model, which the file spreads over several records, with the results of its calls.
#[derive(Default)]
pub struct Answer {
    id: Option<String>,
    /// The ids of its records, run together.
    pub key: String,
    pub model: String,
    pub blocks: Vec<Block>,
    pub results: Vec<(i64, CallResult)>,
}

#[derive(Default)]
pub enum Body {
    User(Said),
    /// Text that the program added.
    Meta(Said),
    /// An index into `answers`.
    Answer(usize),
    Boundary(Boundary),
    Summary(String),
    #[default]
    Other,
}

pub struct Node {
    pub uuid: String,
    parent: Option<String>,
    pub time: i64,
    pub body: Body,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub answers: Vec<Answer>,
    index: HashMap<String, usize>,
    /// The answer that last made a call with this id.
    callers: HashMap<String, usize>,
    /// The answer that the next record may belong to.
    answering: Option<usize>,
    /// Where the conversation stands, if a rewind came after the last record.
    leaf: Option<String>,
    /// For each subagent that a result names, the call that started it.
    pub agent_calls: HashMap<String, String>,
    pub session: Option<String>,
    pub forked_from: Option<String>,
    pub folder: Option<PathBuf>,
    pub git_branch: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub pull_requests: Vec<String>,
}

impl Tree {
    /// The session's own conversation, and those of the subagents whose records stand between its own.
    pub fn read_session(source: &Source, left_out: &mut LeftOut) -> Result<(Self, Vec<Self>), Fault> {
        let mut session = Self::default();
        let mut sidechains = Vec::<Self>::new();
        let damage = source.each(|line: Line| {
            if line.is_sidechain != Some(true) {
                return session.take_in(source, line, left_out);
            }
            let ids = [&line.uuid, &line.parent_uuid];
            let continues = |tree: &Self| ids.into_iter().flatten().any(|uuid| tree.index.contains_key(uuid));
            let index = sidechains.iter().rposition(continues).unwrap_or_else(|| {
                sidechains.push(Self::default());
                sidechains.len() - 1
            });
            sidechains[index].take_in(source, line, left_out);
        })?;
        left_out.remark(damage);
        Ok((session, sidechains))
    }

    pub fn read_subagent(source: &Source, left_out: &mut LeftOut) -> Result<Self, Fault> {
        let mut tree = Self::default();
        let damage = source.each(|line| tree.take_in(source, line, left_out))?;
        left_out.remark(damage.map(|damage| format!("in {}, {damage}", stem(&source.path))));
        Ok(tree)
    }

    fn take_in(&mut self, source: &Source, mut line: Line, left_out: &mut LeftOut) {
        self.name = line.custom_title.take().or(self.name.take());
        self.title = line.ai_title.take().or(self.title.take());
        self.pull_requests.extend(line.pr_url.take().filter(|url| !self.pull_requests.contains(url)));
        if line.r#type == "last-prompt" && line.explicit == Some(true) {
            self.leaf = line.leaf_uuid.take();
        }
        if line.uuid.is_none() && matches!(&*line.r#type, "user" | "assistant") {
            left_out.unreadable();
        }
        let Some(uuid) = line.uuid.take().filter(|uuid| !self.index.contains_key(uuid)) else { return };
        self.session = line.session_id.take().or(self.session.take());
        let root = line.forked_from.take().and_then(|fork| fork.session_id).or(line.request_session_id.take());
        self.forked_from = root.filter(|root| Some(root) != self.session.as_ref()).or(self.forked_from.take());
        // Later records follow the shell's `cd`.
        self.folder = self.folder.take().or(line.cwd.take());
        self.git_branch = line.git_branch.take().or(self.git_branch.take());
        let (time, parent) = (source.time(line.timestamp.as_deref()), line.parent_uuid.take());
        let is_boundary = line.subtype.as_deref() == Some("compact_boundary");
        let parent = parent.or(is_boundary.then(|| line.logical_parent_uuid.take().unwrap_or_default()));
        let body = self.body(line, &uuid, time, left_out).unwrap_or_else(|_| {
            left_out.unreadable();
            Body::Other
        });
        self.index.insert(uuid.clone(), self.nodes.len());
        self.nodes.push(Node { uuid, parent, time, body });
        self.leaf = None;
    }

    fn body(&mut self, line: Line, uuid: &str, time: i64, left_out: &mut LeftOut) -> serde_json::Result<Body> {
        let content = match (&*line.r#type, line.subtype.as_deref(), &line.attachment) {
            ("assistant", ..) => return Ok(self.answer(line.message()?, uuid, left_out)),
            ("system", Some("compact_boundary"), _) => {
                return Ok(Body::Boundary(line.compact_metadata.unwrap_or_default()));
            }
            ("system", Some("local_command"), _) => Content::deserialize(&line.content)?,
            ("attachment", _, Some(queued)) if queued.r#type == "queued_command" => {
                Content::deserialize(&queued.prompt)?
            }
            ("attachment", _, Some(attached)) if attached.r#type == "file" => {
                left_out.count("copies of mentioned files", 1);
                return Ok(Body::Other);
            }
            ("user", ..) => line.message()?.content,
            (kind, ..) => {
                if line.message.is_some() {
                    left_out.of_kind(kind);
                }
                return Ok(Body::Other);
            }
        };
        let (said, results) = content.said(left_out);
        for result in results {
            if let Some(agent) = line.agent_id() {
                self.agent_calls.entry(agent).or_insert_with(|| result.call.clone());
            }
            match self.callers.get(&result.call) {
                Some(&caller) => self.answers[caller].results.push((time, result)),
                None => left_out.stray_result(),
            }
        }
        Ok(if line.is_compact_summary == Some(true) {
            Body::Summary(said.texts.join("\n"))
        } else if line.is_meta == Some(true) {
            Body::Meta(said)
        } else {
            // Some gateways give every reply the same id.
            if !said.texts.is_empty() {
                self.answering = None;
            }
            Body::User(said)
        })
    }

    fn answer(&mut self, message: Message, uuid: &str, left_out: &mut LeftOut) -> Body {
        let model = message.model.unwrap_or_default();
        if model == "<synthetic>" {
            return Body::Other;
        }
        let continued = self.answering.filter(|&last| message.id.is_some() && self.answers[last].id == message.id);
        let index = continued.unwrap_or_else(|| {
            self.answers.push(Answer { id: message.id, model, ..Answer::default() });
            self.answers.len() - 1
        });
        self.answering = Some(index);
        self.answers[index].key.push_str(uuid);
        for part in message.content.parts() {
            self.answers[index].blocks.extend(match part {
                Part::Text { text } => Some(Block::text(text)),
                Part::Thinking { thinking } => builder::thinking(thinking),
                Part::ToolUse { id, name, input } => {
                    self.callers.insert(id.clone(), index);
                    Some(builder::call(id, name, input))
                }
                other => {
                    other.leave_out(left_out);
                    None
                }
            });
        }
        Body::Answer(index)
    }

    pub fn first_said(&self) -> Option<&str> {
        let said = |node: &&Node| matches!(node.body, Body::User(_) | Body::Answer(_) | Body::Summary(_));
        self.nodes.iter().find(said).map(|node| node.uuid.as_str())
    }

    pub fn first_prompt(&self) -> &str {
        match self.nodes.first().map(|node| &node.body) {
            Some(Body::User(said)) => said.texts.first().map_or("", String::as_str),
            _ => "",
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.answers.iter().flat_map(|answer| &answer.blocks).filter_map(|block| match block {
            Block::Call(call) => Some(call),
            _ => None,
        })
    }

    /// The live branch, oldest first.
    pub fn path(&self) -> Vec<usize> {
        // A late record of progress, or of a hook, may hang from any earlier one.
        let last_said = self.nodes.iter().rposition(|node| !matches!(node.body, Body::Other));
        let mut next = self.leaf.as_ref().and_then(|uuid| self.index.get(uuid).copied()).or(last_said);
        let mut seen = vec![false; self.nodes.len()];
        let mut path = Vec::new();
        while let Some(index) = next.filter(|&index| !seen[index]) {
            seen[index] = true;
            path.push(index);
            next = self.parent(index);
        }
        path.reverse();
        path
    }

    /// The record that one really follows. Where its parent is lost or wrong, that is the one before it in the file.
    fn parent(&self, index: usize) -> Option<usize> {
        let node = &self.nodes[index];
        let before = index.checked_sub(1);
        let Some(uuid) = &node.parent else {
            // Version 1.0 starts a new root with each summary.
            return if matches!(node.body, Body::Summary(_)) { before } else { None };
        };
        let Some(&parent) = self.index.get(uuid) else { return before };
        // Version 1.0 writes the caveat that precedes a `!` or `/` command only once, and hangs later commands from it.
        let follows_caveat = matches!(self.nodes[parent].body, Body::Meta(_));
        let is_misplaced = match &node.body {
            Body::User(said) if said.starts_with("<bash-input>") => follows_caveat || parent == 0,
            Body::User(said) => follows_caveat && said.starts_with("<command-"),
            _ => false,
        };
        if is_misplaced { before } else { Some(parent) }
    }
}
