//! What survives a compaction. Code carries it, so it does not depend on the summary.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tine_protocol::{ItemId, TodoStatus};
use tine_store::record::{Carried, Compaction, Note, Record, Topic, Typed};
use tine_store::{Entry, EntryId, Head, State};

use crate::build::{DROPPED, note_estimate};
use crate::measure::is_briefing;
use crate::paste::{self, Paste};
use crate::{Context, Limits, Source, cut, estimate, transcript};

/// How many files come back, and the size above which one comes back as its path.
pub const FILES: usize = 5;
const FILE_TOKENS: u64 = 5_000;
/// A file this small comes back even if the context then ends up no smaller than it was.
const SMALL_FILE_TOKENS: u64 = 500;
const SKILL_TOKENS: u64 = 5_000;
const SKILLS_TOKENS: u64 = 25_000;
/// A prompt is not shortened below this; prompts are left out instead.
const SHORTEST_PROMPT: u64 = 200;

/// What was read afresh for a compaction.
#[derive(Debug, Default)]
pub struct Fresh {
    /// The environment, root memory files, and the lists of skills and tools.
    pub briefing: Vec<Note>,
    /// The latest first. A file with no text is too large, or is not text.
    pub files: Vec<(PathBuf, Option<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("The model's summary was empty, so nothing was compacted. Try `/compact` again, or another model.")]
    Empty,
    #[error("The model's summary was cut off, so nothing was compacted. Try `/compact` again with a narrow focus.")]
    CutOff,
    #[error("The summary was no shorter than what it would replace, so nothing was compacted.")]
    NotShorter,
}

/// The record that replaces `live[range]` with `summary`, to be stored under `id`.
pub fn compaction(
    context: &Context<'_>,
    limits: &Limits,
    range: Range<usize>,
    id: EntryId,
    summary: &str,
    fresh: Fresh,
) -> Result<Compaction, Rejected> {
    let state = context.state;
    let (tails, summary) = (cut::tails(context), summary.trim());
    let replaced = (tails[range.start] - tails[range.end]) as f64 / context.estimate().max(1) as f64;
    if summary.is_empty() {
        return Err(Rejected::Empty);
    } else if context.scaled(estimate::tokens(summary)) as f64 >= replaced * context.total() as f64 {
        return Err(Rejected::NotShorter);
    }
    let (before, gone, after) = (&state.live[..range.start], &state.live[range.clone()], &state.live[range.end..]);
    let stale = |entry: &&Arc<Entry>| matches!(&entry.record, Record::Note(note) if is_briefing(note.topic));
    let mut record = Compaction {
        tokens_before: context.total(),
        summary: summary.to_owned(),
        before: before.iter().map(|entry| entry.id()).collect(),
        after: after.iter().filter(|entry| !stale(entry)).map(|entry| entry.id()).collect(),
        ..Compaction::default()
    };
    state.restate(&mut record);
    let kept = State { live: before.to_vec(), ..State::default() };
    record.notes = fresh.briefing.into_iter().filter(|note| kept.told(note.topic, &note.label) != Some(note)).collect();
    keep_dropped(context, id, &mut record);
    carry_typed(state, gone, context.unscaled(limits.typed()), &mut record);
    record.notes.extend(pins(context, &range).chain(records(state)));

    let mut size = size_after(state, id, &record);
    let most = context.unscaled(limits.compacted());
    let was = context.unscaled(context.total());
    let mut bring_back = |name: String, whole: Option<Note>, by_name: Note| {
        let fits = |note: &Note| {
            let tokens = note_estimate(note);
            size + tokens <= most && (size + tokens < was || tokens <= SMALL_FILE_TOKENS || note.topic == Topic::Skill)
        };
        let (how, note) = whole.filter(fits).map_or(("by name only", by_name), |note| ("whole", note));
        size += note_estimate(&note);
        record.receipt.push(format!("{name} came back {how}."));
        record.notes.push(note);
    };
    // Skills go first, so files are the first to fall back to their names.
    let mut room = SKILLS_TOKENS;
    for note in used_skills(context, &range) {
        let text = estimate::shorten(&note.text, context.unscaled(SKILL_TOKENS));
        let left = room.checked_sub(context.scaled(estimate::tokens(&text)));
        room = left.unwrap_or(room);
        let whole = left.map(|_| Note::new(Topic::Skill, &note.label, text));
        let by_name = format!("The skill {} was in use. Load it again if you need it.", note.label);
        bring_back(format!("Skill `{}`", note.label), whole, Note::new(Topic::Skill, &note.label, by_name));
    }
    for paste in pastes_in_use(state, &range) {
        let note = |text: String| Note::new(Topic::File, "Paste", text);
        let is_small = context.scaled(estimate::tokens(paste.text)) <= FILE_TOKENS;
        let whole = is_small.then(|| note(format!("The user's paste {}:\n{}", paste.item, paste.text)));
        let by_name = format!("The request that you are working on has a paste, with id {}.", paste.item);
        bring_back("A paste in the last prompt".to_owned(), whole, note(by_name));
    }
    for (path, text) in fresh.files {
        let name = path.strip_prefix(&state.facts.place.folder).unwrap_or(&path).display().to_string();
        let note = |text: String| Note::new(Topic::File, &name, text);
        let whole = text.filter(|text| context.scaled(estimate::tokens(text)) <= FILE_TOKENS);
        let whole = whole.map(|text| note(format!("{} now reads:\n{text}", path.display())));
        bring_back(format!("`{name}`"), whole, note(format!("You were working with {}.", path.display())));
    }
    record.tokens_after = context.scaled(size_after(state, id, &record));
    Ok(record)
}

/// The estimate of the context once `record` is applied.
fn size_after(state: &State, id: EntryId, record: &Compaction) -> u64 {
    Context::build(&state_after(state, id, record)).estimate()
}

/// What `state` would be with `record` stored under `id`.
pub fn state_after(state: &State, id: EntryId, record: &Compaction) -> State {
    let mut after = state.clone();
    if let Some(last) = state.live.last() {
        let record = Record::Compaction(Box::new(record.clone()));
        after.apply(&Arc::new(Entry { head: Head { id, ..last.head.clone() }, record, at: 0 }));
    }
    after
}

/// The pastes of a prompt that is summarized while the model still works on it. They may be the task itself.
fn pastes_in_use<'a>(state: &'a State, range: &Range<usize>) -> Vec<Paste<'a>> {
    let carried = &state.carried;
    let is_marked = |item: &ItemId| carried.pins.contains(item) || carried.dropped.contains(item);
    for (index, entry) in state.live.iter().enumerate().rev() {
        let Record::Prompt(prompt) = &entry.record else { continue };
        if !carried.unfinished || !range.contains(&index) || is_marked(&entry.id().item()) {
            break;
        }
        return paste::find(entry.id(), &prompt.text).into_iter().filter(|paste| !is_marked(&paste.item)).collect();
    }
    Vec::new()
}

/// A memory file that the user dropped stays dropped when it is read again.
fn keep_dropped(context: &Context<'_>, id: EntryId, record: &mut Compaction) {
    for piece in &context.pieces {
        if let (Source::Note(old), Some(item)) = (piece.source, &piece.item)
            && context.state.carried.dropped.contains(item)
            && let Some(index) = record.notes.iter().position(|new| (new.topic, &new.label) == (old.topic, &old.label))
        {
            record.carried.dropped.insert(id.part(index));
        }
    }
}

fn carry_typed(state: &State, gone: &[Arc<Entry>], budget: u64, record: &mut Compaction) {
    let Carried { pins, dropped, .. } = &state.carried;
    let stand_in = |paste: &Paste<'_>| if dropped.contains(&paste.item) { DROPPED.to_owned() } else { paste.pointer() };
    let mut freed = 0;
    let typed = gone.iter().flat_map(|entry| match &entry.record {
        Record::Prompt(prompt) => {
            let item = entry.id().item();
            let pastes = paste::find(entry.id(), &prompt.text);
            if !pins.contains(&item) {
                freed += pastes.iter().filter(|paste| !pins.contains(&paste.item)).count();
            }
            vec![Typed { item, text: paste::replace(&prompt.text, &pastes, stand_in) }]
        }
        Record::Compaction(compaction) => compaction.typed.clone(),
        _ => Vec::new(),
    });
    // A pinned prompt is carried whole, as a pin.
    let wanted = |typed: &Typed| !typed.text.trim().is_empty() && !pins.contains(&typed.item);
    let mut typed: Vec<_> = typed.filter(wanted).collect();
    if freed > 0 {
        record.receipt.push(format!("Of your long pastes, {freed} left the context. The log and Recall have them."));
    }
    const FRAME: u64 = 8;
    let size = |typed: &Typed| estimate::tokens(&typed.text) + FRAME;
    let share = estimate::fair_share(typed.iter().map(size).collect(), budget).max(SHORTEST_PROMPT);
    let mut shortened = 0;
    for typed in typed.iter_mut().filter(|typed| size(typed) > share) {
        typed.text = estimate::shorten(&typed.text, share - FRAME);
        shortened += 1;
    }
    // The first prompt sets the task, so the oldest after it are the ones to go.
    let mut total: u64 = typed.iter().map(size).sum();
    let over = |typed: &&Typed| {
        let over = total > budget;
        total -= size(typed);
        over
    };
    let left_out = typed.iter().skip(1).take_while(over).count();
    if left_out > 0 {
        typed.drain(1..=left_out);
    }
    for (count, what) in [(shortened, "were shortened"), (left_out, "did not fit")] {
        if count > 0 {
            record
                .receipt
                .push(format!("Of your prompts, {count} {what}. They are whole in the log, and Recall finds them."));
        }
    }
    record.typed = typed;
}

/// How a pinned item is sent once its own entry no longer is.
pub fn pin_note(item: &ItemId, text: &str) -> Note {
    Note::new(Topic::Pin, &item.0, format!("The user pinned this from earlier in the conversation:\n{text}"))
}

fn pins(context: &Context<'_>, range: &Range<usize>) -> impl Iterator<Item = Note> {
    let state = context.state;
    let gone = || context.pieces.iter().filter(|piece| piece.entries > range.start && piece.entries <= range.end);
    let wanted = state.carried.pins.difference(&state.carried.dropped);
    let notes = wanted.filter_map(|item| {
        let own = |piece: &&crate::Piece<'_>| piece.item.as_ref() == Some(item);
        let copy = gone().find_map(|piece| match piece.source {
            Source::Note(note) if note.topic == Topic::Pin && note.label == item.0 => Some(note.clone()),
            Source::Note(note) if own(&piece) => {
                Some(Note { images: note.images.clone(), ..pin_note(item, &note.text) })
            }
            _ => None,
        });
        copy.or_else(|| {
            gone().find(own)?;
            let passages = state.live[range.clone()].iter().flat_map(|entry| transcript::passages(entry, state));
            Some(pin_note(item, &transcript::join(passages.filter(|passage| passage.is_part_of(item, state)))))
        })
    });
    notes.collect::<Vec<_>>().into_iter()
}

/// The plan, the todo list and the changed files, from their records.
fn records(state: &State) -> impl Iterator<Item = Note> {
    let carried = &state.carried;
    let todos = carried.todos.iter().map(|todo| match todo.status {
        TodoStatus::Pending => format!("\n- [pending] {}", todo.content),
        TodoStatus::InProgress => format!("\n- [in_progress] {}", todo.content),
        TodoStatus::Completed => format!("\n- [completed] {}", todo.content),
    });
    let folder = &state.facts.place.folder;
    let changed =
        carried.changed.iter().map(|path| format!("\n- {}", path.strip_prefix(folder).unwrap_or(path).display()));
    let sections = [
        ("Plan", "The accepted plan:\n", carried.plan.clone().unwrap_or_default()),
        ("Todo list", "The todo list:", todos.collect()),
        ("Changed files", "Files changed in this session:", changed.collect()),
    ];
    let present = sections.into_iter().filter(|(_, _, body)| !body.is_empty());
    present.map(|(label, heading, body)| Note::new(Topic::Event, label, format!("{heading}{body}")))
}

/// Newest first, each once.
fn used_skills<'a>(context: &Context<'a>, range: &Range<usize>) -> Vec<&'a Note> {
    let mut seen = HashSet::new();
    let pieces = context.pieces.iter().rev().filter(|piece| piece.estimate > 0 && piece.entries > range.start);
    let skills = pieces.filter_map(|piece| match piece.source {
        Source::Note(note) if note.topic == Topic::Skill && seen.insert(&note.label) => {
            (piece.entries <= range.end).then_some(note)
        }
        _ => None,
    });
    skills.collect()
}
