//! History to request. Whatever an API would refuse is repaired here, the same way each time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use tine_model::{Block, Call, CallResult, Image, Message, Role, ToolSpec, deferred};
use tine_protocol::ItemId;
use tine_store::record::{Compaction, Note, Prompt, Record, Reply, ToolResult};
use tine_store::{Entry, EntryId, State};

use crate::estimate::{self, BLOCK, IMAGE};
use crate::paste;

/// The result of a call that never got one.
pub const INTERRUPTED: &str =
    "Interrupted before a result was recorded. The call may have run in part or not at all; check before repeating it.";
const NO_ANSWER: &str = "[No answer: this turn was interrupted.]";
pub(crate) const DROPPED: &str = "[Removed from the context by the user.]";
const NO_IMAGE: &str = "[An image was left out: this endpoint refused it.]";

/// What a request sends.
#[derive(Debug)]
pub struct Context<'a> {
    pub state: &'a State,
    messages: Vec<(Role, Vec<Sent<'a>>)>,
    /// The same content, item by item.
    pub pieces: Vec<Piece<'a>>,
}

/// A block of a request. What may be large is not copied until the request is made, since most contexts are only measured.
#[derive(Debug)]
enum Sent<'a> {
    Stored(&'a Block),
    Made(Box<Block>),
    Image(&'a Image),
    Result { call: Cow<'a, str>, text: Cow<'a, str>, images: &'a [Image], is_error: bool },
}

impl<'a> Sent<'a> {
    fn block(&self) -> Cow<'a, Block> {
        match self {
            Self::Stored(block) => Cow::Borrowed(*block),
            Self::Made(block) => Cow::Owned(Block::clone(block)),
            Self::Image(image) => Cow::Owned(Block::Image(Image::clone(image))),
            &Self::Result { ref call, ref text, images, is_error } => {
                let (call, text, images) = (call.to_string(), text.to_string(), images.to_vec());
                Cow::Owned(Block::Result(CallResult { call, text, images, is_error }))
            }
        }
    }
}

#[derive(Debug)]
pub struct Piece<'a> {
    pub source: Source<'a>,
    pub item: Option<ItemId>,
    /// How many entries of the live history it takes to include this piece: 0 for the system prompt and tools.
    pub entries: usize,
    /// Unscaled.
    pub estimate: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    System,
    Tool(&'a ToolSpec),
    Note(&'a Note),
    /// What was typed, without the pastes.
    Prompt(&'a Prompt),
    Paste(&'a str),
    Answer(&'a str),
    Thinking,
    Call(&'a Call),
    Result(&'a Call, &'a ToolResult),
    Summary,
}

impl<'a> Context<'a> {
    pub fn build(state: &'a State) -> Self {
        let mut builder = Builder::new(state);
        let setup = &state.carried.setup;
        builder.count(Source::System, None, estimate::tokens(&setup.system));
        setup.tools.iter().for_each(|tool| builder.count(Source::Tool(tool), None, estimate::json(tool)));
        for (index, entry) in state.live.iter().enumerate() {
            builder.index = index;
            builder.entries = index + 1;
            builder.entry(entry);
        }
        builder.end_user_message();
        Self { state, messages: builder.messages, pieces: builder.pieces }
    }

    pub fn messages(&self) -> Vec<Message<'a>> {
        let message = |(role, sent): &(Role, Vec<Sent<'a>>)| Message {
            role: *role,
            blocks: sent
                .iter()
                .map(|sent| deferred::encode_input(sent.block(), &self.state.carried.setup.tools))
                .collect(),
        };
        self.messages.iter().map(message).collect()
    }

    /// How many of the messages were sent with the request that the model last answered.
    pub(crate) fn answered_messages(&self) -> usize {
        self.messages.iter().rposition(|(role, _)| *role == Role::Assistant).unwrap_or(0)
    }

    /// The messages followed by a question that is no part of the conversation.
    pub fn asking(&self, question: String) -> Vec<Message<'a>> {
        let mut messages = self.messages();
        if messages.last().is_some_and(|last| last.role == Role::User) {
            messages.push(Message { role: Role::Assistant, blocks: vec![text("[Paused.]").block()] });
        }
        messages.push(Message { role: Role::User, blocks: vec![text(question).block()] });
        messages
    }
}

fn text<'a>(text: impl Into<String>) -> Sent<'a> {
    Sent::Made(Box::new(Block::text(text)))
}

/// How a note is sent, set apart from what the user typed.
pub(crate) fn note_text(note: &Note) -> String {
    format!("<system-reminder>\n{}\n</system-reminder>", note.text)
}

pub(crate) fn note_estimate(note: &Note) -> u64 {
    estimate::tokens(&note.text) + 12 + BLOCK + note.images.len() as u64 * IMAGE
}

/// A call of the last reply, with the id that it is sent under.
struct Asked<'a> {
    item: ItemId,
    call: &'a Call,
    id: Cow<'a, str>,
    result: Option<Sent<'a>>,
}

struct Builder<'a> {
    state: &'a State,
    index: usize,
    entries: usize,
    messages: Vec<(Role, Vec<Sent<'a>>)>,
    pieces: Vec<Piece<'a>>,
    ids: HashSet<&'a str>,
    /// The pages so far that later ones may lean on.
    whole_pages: HashSet<&'a ItemId>,
    /// The user message under way: results come first, then notes, then what the user typed.
    asked: Vec<Asked<'a>>,
    notes: Vec<Sent<'a>>,
    typed: Vec<Sent<'a>>,
}

impl<'a> Builder<'a> {
    fn new(state: &'a State) -> Self {
        let (messages, asked, notes, typed) = Default::default();
        let (pieces, ids) = (Vec::with_capacity(2 * state.live.len()), HashSet::with_capacity(state.live.len()));
        Self { state, index: 0, entries: 0, messages, pieces, ids, whole_pages: HashSet::new(), asked, notes, typed }
    }

    fn count(&mut self, source: Source<'a>, item: Option<ItemId>, estimate: u64) {
        self.pieces.push(Piece { source, item, entries: self.entries, estimate });
    }

    fn is_dropped(&self, item: &ItemId) -> bool {
        self.state.carried.dropped.contains(item)
    }

    fn entry(&mut self, entry: &'a Entry) {
        let id = entry.id();
        match &entry.record {
            Record::Note(note) => self.note(id.item(), note, false),
            Record::Prompt(prompt) => self.prompt(id, prompt),
            Record::Reply(reply) => self.reply(id, reply),
            Record::Result(result) => self.result(result),
            Record::Compaction(compaction) => self.compaction(id, compaction),
            _ => {}
        }
    }

    fn images(&self, images: &'a [Image]) -> Option<&'a [Image]> {
        (images.is_empty() || self.index >= self.state.images_from).then_some(images)
    }

    fn note(&mut self, item: ItemId, note: &'a Note, dropped: bool) {
        let copy_of_dropped =
            note.topic == tine_store::record::Topic::Pin && self.is_dropped(&note.label.as_str().into());
        if dropped || copy_of_dropped || self.is_dropped(&item) {
            return self.count(Source::Note(note), Some(item), 0);
        }
        if !note.text.trim().is_empty() {
            self.notes.push(text(note_text(note)));
        }
        match self.images(&note.images) {
            Some(images) => self.notes.extend(images.iter().map(Sent::Image)),
            None => self.notes.push(text(NO_IMAGE)),
        }
        self.count(Source::Note(note), Some(item), note_estimate(note));
    }

    fn prompt(&mut self, id: EntryId, prompt: &'a Prompt) {
        let dropped = self.is_dropped(&id.item());
        for (index, note) in prompt.attached.iter().enumerate() {
            self.note(id.part(index), note, dropped);
        }
        let (gone, kept): (Vec<_>, Vec<_>) =
            paste::find(id, &prompt.text).into_iter().partition(|paste| dropped || self.is_dropped(&paste.item));
        let sent =
            if dropped { DROPPED.to_owned() } else { paste::replace(&prompt.text, &gone, |_| DROPPED.to_owned()) };
        let mut typed = estimate::tokens(&sent);
        for paste in kept {
            let pasted = estimate::tokens(paste.text);
            typed = typed.saturating_sub(pasted);
            self.count(Source::Paste(paste.text), Some(paste.item), pasted);
        }
        for paste in gone {
            self.count(Source::Paste(paste.text), Some(paste.item), 0);
        }
        if !sent.trim().is_empty() {
            self.typed.push(text(sent));
        }
        self.count(Source::Prompt(prompt), Some(id.item()), typed + BLOCK);
    }

    fn compaction(&mut self, id: EntryId, compaction: &'a Compaction) {
        let carried = &self.state.carried;
        let summary = carried.summaries.get(&id).unwrap_or(&compaction.summary);
        let summary = if self.is_dropped(&id.item()) { DROPPED } else { summary };
        let mut sent = format!(
            "Part of this conversation was summarized to save room. The Recall tool finds its details.\n\
             <summary>\n{summary}\n</summary>"
        );
        let mut typed = compaction.typed.iter().filter(|typed| !self.is_dropped(&typed.item)).peekable();
        if typed.peek().is_some() {
            sent.push_str("\nWhat the user typed in that part, in order:");
        }
        for typed in typed {
            _ = write!(sent, "\n<user>\n{}\n</user>", typed.text);
        }
        for (index, note) in compaction.notes.iter().enumerate() {
            self.note(id.part(index), note, false);
        }
        self.count(Source::Summary, Some(id.item()), estimate::tokens(&sent) + BLOCK);
        self.typed.push(text(sent));
    }

    fn reply(&mut self, id: EntryId, reply: &'a Reply) {
        self.end_user_message();
        if self.messages.last().is_none_or(|(role, _)| *role == Role::Assistant) {
            self.messages.push((Role::User, vec![text("Go on.")]));
        }
        let model = self.state.facts.model.as_ref();
        let own = self.index >= self.state.model_from && model.is_some_and(|model| model.name == reply.model);
        let (mut blocks, mut is_answered) = (Vec::with_capacity(reply.message.blocks.len()), false);
        for block in &reply.message.blocks {
            let (source, item, estimate, sent) = match block {
                Block::Text { text: said, .. } if !said.trim().is_empty() => {
                    let dropped = self.is_dropped(&id.item());
                    let sent = if dropped { DROPPED } else { said };
                    let block = if own && !dropped { Sent::Stored(block) } else { text(sent) };
                    (Source::Answer(said), id.item(), estimate::tokens(sent), block)
                }
                Block::Thinking(thinking) if own && thinking.opaque.is_some() => {
                    let bound = self.index >= self.state.thinking_from;
                    let Some(sent) = bound.then_some(Sent::Stored(block)).or_else(|| unbound(thinking)) else {
                        continue;
                    };
                    (Source::Thinking, id.part("thinking"), estimate::tokens(&thinking.text), sent)
                }
                Block::Call(call) => {
                    let item = id.part(self.asked.len());
                    let changed = self.call(&item, call, own);
                    let estimate = estimate::json(&changed.as_ref().unwrap_or(call).input) + 4 * BLOCK;
                    let sent = changed.map_or(Sent::Stored(block), |call| Sent::Made(Box::new(Block::Call(call))));
                    (Source::Call(call), item, estimate, sent)
                }
                _ => continue,
            };
            self.count(source, Some(item), estimate + BLOCK);
            blocks.push(sent);
            is_answered = !matches!(source, Source::Thinking);
        }
        if !is_answered {
            blocks.push(text(NO_ANSWER));
        }
        self.messages.push((Role::Assistant, blocks));
    }

    /// `None` if it is sent as it is. A model gets its own ids back. Any other gets nine letters and digits, which
    /// every API accepts.
    fn call(&mut self, item: &ItemId, call: &'a Call, own: bool) -> Option<Call> {
        const DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
        const MAX_NAME: usize = 64;
        let id: Cow<'a, str> = if own && !call.id.is_empty() && self.ids.insert(&call.id) {
            call.id.as_str().into()
        } else {
            let hash = blake3::hash(item.0.as_bytes());
            hash.as_bytes()[..9].iter().map(|&byte| char::from(DIGITS[byte as usize % DIGITS.len()])).collect()
        };
        let valid = |letter: char| letter.is_ascii_alphanumeric() || letter == '_' || letter == '-';
        let is_valid = (1..=MAX_NAME).contains(&call.name.len()) && call.name.chars().all(valid);
        let dropped = self.is_dropped(item);
        let changed = (!own || dropped || id != call.id || !is_valid).then(|| {
            let name = if call.name.is_empty() { "_" } else { &call.name };
            let name = name.chars().take(MAX_NAME).map(|letter| if valid(letter) { letter } else { '_' }).collect();
            let input = if dropped { Default::default() } else { call.input.clone() };
            let opaque = if own { call.opaque.clone() } else { None };
            let broken = call.broken.clone();
            Call { id: id.to_string(), name, input, opaque, broken }
        });
        self.asked.push(Asked { item: item.clone(), call, id, result: None });
        changed
    }

    fn result(&mut self, result: &'a ToolResult) {
        let open = |asked: &Asked<'_>| asked.result.is_none() && asked.item == result.item;
        let (Some(index), output) = (self.asked.iter().position(open), &result.output) else { return };
        if crate::pages::is_whole(self.state, result) {
            self.whole_pages.insert(&result.item);
        }
        let lost_basis = result.basis.as_ref().is_some_and(|basis| !self.whole_pages.contains(basis));
        let (text, images): (Cow<'a, str>, &[Image]) = match self.images(&output.images) {
            _ if self.is_dropped(&result.item) => (DROPPED.into(), &[]),
            _ if lost_basis && !result.stubbed => (crate::pages::BASIS_GONE.into(), &[]),
            None => (format!("{}\n{NO_IMAGE}", output.text).into(), &[]),
            Some(images) if output.text.trim().is_empty() => ("(no output)".into(), images),
            Some(images) => (output.text.as_str().into(), images),
        };
        let estimate = estimate::tokens(&text) + images.len() as u64 * IMAGE + 3 * BLOCK;
        self.count(Source::Result(self.asked[index].call, result), Some(result.item.clone()), estimate);
        let asked = &mut self.asked[index];
        asked.result = Some(Sent::Result { call: asked.id.clone(), text, images, is_error: output.is_error });
    }

    fn end_user_message(&mut self) {
        let results = self.asked.drain(..).map(|Asked { id, result, .. }| {
            result.unwrap_or(Sent::Result { call: id, text: INTERRUPTED.into(), images: &[], is_error: true })
        });
        let blocks: Vec<_> = results.chain(self.notes.drain(..)).chain(self.typed.drain(..)).collect();
        if !blocks.is_empty() {
            self.messages.push((Role::User, blocks));
        }
    }
}

/// Reasoning that is not signed outlives a change to the history before it, and some servers insist on it.
fn unbound<'a>(thinking: &tine_model::Thinking) -> Option<Sent<'a>> {
    thinking.unsigned().map(|thinking| Sent::Made(Box::new(Block::Thinking(thinking))))
}
