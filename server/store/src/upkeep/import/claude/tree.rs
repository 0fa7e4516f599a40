//! The records of one file, as the tree that their parents make.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tine_model::{Block, CallResult, Image};

use crate::upkeep::import::builder;
use crate::upkeep::import::source::{Fault, Source};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    logical_parent_uuid: Option<String>,
    timestamp: Option<String>,
    session_id: Option<String>,
    request_session_id: Option<String>,
    forked_from: Option<Fork>,
    cwd: Option<PathBuf>,
    git_branch: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    /// Records that are no part of the conversation have one too, of another shape.
    message: Option<Box<RawValue>>,
    subtype: Option<String>,
    content: Value,
    attachment: Option<Attachment>,
    compact_metadata: Option<Boundary>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    pr_url: Option<String>,
    leaf_uuid: Option<String>,
    explicit: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fork {
    session_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: String,
    prompt: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Boundary {
    pub trigger: Option<String>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
    pub preserved_messages: Option<Preserved>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Preserved {
    pub uuids: Vec<String>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
    },
    Image {
        source: ImageSource,
    },
    ToolUse {
        id: String,
        name: String,
        #[serde(default)]
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        is_error: Option<bool>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ImageSource {
    media_type: Option<String>,
    data: Option<String>,
}

#[derive(Default)]
pub struct Said {
    pub texts: Vec<String>,
    pub images: Vec<Image>,
}

impl Content {
    fn parts(self) -> Vec<Part> {
        match self {
            Self::Text(text) => vec![Part::Text { text }],
            Self::Parts(parts) => parts,
        }
    }

    fn said(self, mut on_result: impl FnMut(CallResult)) -> Said {
        let mut said = Said::default();
        for part in self.parts() {
            match part {
                Part::Text { text } => said.texts.push(text),
                Part::Image { source: ImageSource { media_type: Some(media_type), data: Some(data) } } => {
                    said.images.push(Image { media_type, data })
                }
                Part::ToolResult { tool_use_id, content, is_error } => {
                    let ignore: fn(CallResult) = drop;
                    let Said { texts, images } = content.map(|content| content.said(ignore)).unwrap_or_default();
                    on_result(CallResult {
                        call: tool_use_id,
                        text: texts.join("\n"),
                        images,
                        is_error: is_error == Some(true),
                    })
                }
                _ => {}
            }
        }
        said
    }
}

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
    pub has_sidechain: bool,
    pub session: Option<String>,
    pub forked_from: Option<String>,
    pub folder: Option<PathBuf>,
    pub git_branch: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub pull_requests: Vec<String>,
}

impl Tree {
    /// Also returns what to say of damaged lines.
    pub fn read(source: &Source, sidechain: bool) -> Result<(Self, Option<String>), Fault> {
        let (mut tree, mut unread) = (Self::default(), 0);
        let damage = source.each(|line: Line| {
            tree.has_sidechain |= line.is_sidechain == Some(true);
            if sidechain || line.is_sidechain != Some(true) {
                unread += usize::from(tree.take_in(source, line).is_err());
            }
        })?;
        let unread = (unread > 0).then(|| format!("messages in a form that Tine cannot read: {unread}"));
        Ok((tree, damage.into_iter().chain(unread).reduce(|a, b| format!("{a}; {b}"))))
    }

    fn take_in(&mut self, source: &Source, mut line: Line) -> serde_json::Result<()> {
        self.name = line.custom_title.take().or(self.name.take());
        self.title = line.ai_title.take().or(self.title.take());
        self.pull_requests.extend(line.pr_url.take().filter(|url| !self.pull_requests.contains(url)));
        if line.r#type == "last-prompt" && line.explicit == Some(true) {
            self.leaf = line.leaf_uuid.take();
        }
        let Some(uuid) = line.uuid.take().filter(|uuid| !self.index.contains_key(uuid)) else { return Ok(()) };
        self.session = line.session_id.take().or(self.session.take());
        let root = line.forked_from.take().and_then(|fork| fork.session_id).or(line.request_session_id.take());
        self.forked_from = root.filter(|root| Some(root) != self.session.as_ref()).or(self.forked_from.take());
        // Later records follow the shell's `cd`.
        self.folder = self.folder.take().or(line.cwd.take());
        self.git_branch = line.git_branch.take().or(self.git_branch.take());
        let (time, parent) = (source.time(line.timestamp.as_deref()), line.parent_uuid.take());
        let is_boundary = line.subtype.as_deref() == Some("compact_boundary");
        let parent = parent.or(is_boundary.then(|| line.logical_parent_uuid.take().unwrap_or_default()));
        self.index.insert(uuid.clone(), self.nodes.len());
        self.nodes.push(Node { uuid: uuid.clone(), parent, time, body: Body::Other });
        self.leaf = None;
        let body = self.body(line, &uuid, time)?;
        self.nodes[self.index[&uuid]].body = body;
        Ok(())
    }

    fn body(&mut self, line: Line, uuid: &str, time: i64) -> serde_json::Result<Body> {
        let message = || serde_json::from_str::<Message>(line.message.as_deref().map_or("", RawValue::get));
        let content = match (&*line.r#type, line.subtype.as_deref(), line.attachment) {
            ("assistant", ..) => return Ok(self.answer(message()?, uuid)),
            ("system", Some("compact_boundary"), _) => {
                return Ok(Body::Boundary(line.compact_metadata.unwrap_or_default()));
            }
            ("system", Some("local_command"), _) => Content::deserialize(line.content)?,
            ("attachment", _, Some(queued)) if queued.r#type == "queued_command" => {
                Content::deserialize(queued.prompt)?
            }
            ("user", ..) => message()?.content,
            _ => return Ok(Body::Other),
        };
        let said = content.said(|result| {
            if let Some(&caller) = self.callers.get(&result.call) {
                self.answers[caller].results.push((time, result));
            }
        });
        Ok(if line.is_compact_summary == Some(true) {
            Body::Summary(said.texts.join("\n"))
        } else if line.is_meta == Some(true) {
            Body::Meta(said)
        } else {
            // Some gateways give every reply the same id.
            self.answering = self.answering.filter(|_| said.texts.is_empty());
            Body::User(said)
        })
    }

    fn answer(&mut self, message: Message, uuid: &str) -> Body {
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
                _ => None,
            });
        }
        Body::Answer(index)
    }

    pub fn first_said(&self) -> Option<&str> {
        let said = |node: &&Node| matches!(node.body, Body::User(_) | Body::Answer(_) | Body::Summary(_));
        self.nodes.iter().find(said).map(|node| node.uuid.as_str())
    }

    /// The live branch, oldest first. The record before it stands in for a parent that is lost.
    pub fn path(&self) -> Vec<usize> {
        let find = |uuid: &String| self.index.get(uuid).copied();
        let leaf = self.leaf.as_ref().and_then(find).or(self.nodes.len().checked_sub(1));
        let mut seen = vec![false; self.nodes.len()];
        let parent = |&index: &usize| find(self.nodes[index].parent.as_ref()?).or(index.checked_sub(1));
        let walk = std::iter::successors(leaf, parent).take_while(|&index| !std::mem::replace(&mut seen[index], true));
        let mut path: Vec<_> = walk.collect();
        path.reverse();
        path
    }
}
