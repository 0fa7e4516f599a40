//! Which session and prompt wrote each line of a file.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tine_checkpoint::Edit;
use tine_protocol::{Field, ItemId, Menu, MenuRow, Outcome, SessionId};
use tine_store::EntryId;
use tine_store::catalog::Row;
use tine_store::record::files::{Cause, Files};
use tine_store::record::{Fact, Origin, Place, Record};

use super::buffers;
use super::settings::store_around;
use super::timeline::Timeline;
use crate::commands::Invocation;
use crate::{Agent, Error, Result, text};

const MAX_FILE_BYTES: u64 = 32 << 20;
const UNKNOWN: &str = "no session is known to have written";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Author {
    pub session_id: SessionId,
    /// The session's name or title.
    pub session: String,
    /// The prompt's number.
    pub checkpoint: u32,
    pub item: ItemId,
    pub prompt: String,
    /// Milliseconds since 1970.
    pub time: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct BlamedLine {
    pub line: u32,
    pub text: String,
    /// Absent when Tine does not know.
    #[serde(flatten)]
    pub author: Option<Author>,
}

/// One `files` record, with the prompt that it followed.
struct Work {
    time: i64,
    files: Files,
    author: Option<Author>,
}

/// `FILE` or `FILE:LINE`, where the file's own name may hold a colon.
pub fn parse_place(folder: &Path, place: &str) -> (PathBuf, Option<RangeInclusive<u32>>) {
    let split = place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    match split.filter(|_| !folder.join(place).exists()) {
        Some((file, line)) => (folder.join(file), Some(line..=line)),
        None => (folder.join(place), None),
    }
}

pub fn blame(agent: &Arc<Agent>, path: &Path, lines: Option<RangeInclusive<u32>>) -> Result<Vec<BlamedLine>> {
    let cannot = |cause: &dyn std::fmt::Display| Error::failed(format!("Cannot blame {}: {cause}.", path.display()));
    let path = path.canonicalize().map_err(|error| cannot(&error))?;
    if !path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES) {
        return Err(cannot(&"it is not a file of 32 MiB or less"));
    }
    let unsaved = buffers::unsaved(agent, |open| open == path).remove(&path);
    let present = unsaved.map_or_else(|| std::fs::read(&path), Ok).map_err(|error| cannot(&error))?;
    if present.contains(&0) {
        return Err(cannot(&"it is not text"));
    }
    let content = String::from_utf8_lossy(&present);
    let all = (1..).zip(content.trim_start_matches('\u{feff}').lines()).zip(authors(agent, &path, &present, 0)?);
    let wanted = all.filter(|((line, _), _)| lines.as_ref().is_none_or(|lines| lines.contains(line)));
    let blamed: Vec<_> =
        wanted.map(|((line, text), author)| BlamedLine { line, text: text.to_owned(), author }).collect();
    match lines {
        Some(lines) if blamed.is_empty() => Err(cannot(&format!("it has no line {}", lines.start()))),
        _ => Ok(blamed),
    }
}

/// `depth` counts the worktrees that the search has gone into.
fn authors(agent: &Arc<Agent>, path: &Path, present: &[u8], depth: u32) -> Result<Vec<Option<Author>>> {
    const MAX_DEPTH: u32 = 4;
    let works = works(agent, path)?;
    let edits = works.iter().enumerate().flat_map(|(index, work)| {
        let brings_back = work.files.restore.as_ref().is_some_and(|restore| !matches!(restore.cause, Cause::Apply(_)));
        work.files.changes.iter().map(move |change| Edit { change, author: (!brings_back).then_some(index) })
    });
    let indexes = store_around(agent, path).blame(path, present, &edits.collect::<Vec<_>>())?;
    let mut found: Vec<_> = indexes.iter().map(|index| works[(*index)?].author.clone()).collect();
    // What /apply brought was written in a worktree, under the same name.
    for index in indexes.iter().flatten().copied().collect::<HashSet<_>>() {
        let Some(Cause::Apply(sources)) = works[index].files.restore.as_ref().map(|restore| &restore.cause) else {
            continue;
        };
        let here = works[index].files.changes.iter().find(|change| change.full_path() == path);
        let source =
            sources.iter().find(|source| here.is_some_and(|here| here.path == source.path) && depth < MAX_DEPTH);
        let there = source.map(|source| authors(agent, &source.full_path(), present, depth + 1)).transpose()?;
        for (line, _) in indexes.iter().enumerate().filter(|(_, author)| **author == Some(index)) {
            found[line] = there.as_ref().and_then(|there| there.get(line)?.clone());
        }
    }
    Ok(found)
}

/// All that sessions did in the folders around `path`, oldest first.
fn works(agent: &Agent, path: &Path) -> Result<Vec<Work>> {
    let mut rows = agent.store.catalog()?.rows;
    let around: Vec<_> = path.ancestors().skip(1).map(Place::of).collect();
    let home = |row: &Row| around.iter().find(|place| row.is_in(place));
    rows.retain(|row| {
        row.origin != Origin::Subagent && (home(row).is_some() || row.dirs.iter().any(|dir| path.starts_with(dir)))
    });
    let labels = |id: &SessionId| {
        let row = rows.iter().find(|row| row.id == *id)?;
        Some((row.id.clone(), tine_store::catalog::label(&row.facts(), &row.first_prompt)))
    };
    let (mut seen, mut works) = (HashSet::<(i64, EntryId)>::new(), Vec::<Work>::new());
    for row in &rows {
        let mut timeline = Timeline::new(agent.store.open(&row.id)?.history());
        let (mut waiting, mut facts) = (works.len(), row.facts());
        // The session may not have been opened since its folder was renamed.
        home(row).into_iter().for_each(|place| facts.set(Fact::Place(place.clone())));
        while let Some(node) = timeline.step()? {
            let new = seen.insert((node.head.time, node.head.id));
            if !new && waiting == works.len() {
                break;
            }
            let wanted = (new && node.head.kind == "files") || (waiting < works.len() && node.head.kind == "prompt");
            let Some(entry) = wanted.then(|| timeline.read(node)).transpose()?.flatten() else { continue };
            match entry.record {
                Record::Files(mut files) => {
                    files.follow_renames(&facts);
                    works.push(Work { time: entry.head.time, files, author: None });
                }
                Record::Prompt(prompt) => {
                    // The session that wrote it may have been deleted, and live on in this branch.
                    let (session_id, session) =
                        labels(&entry.head.session).or_else(|| labels(&row.id)).unwrap_or_default();
                    let (checkpoint, item, time) = (prompt.number, entry.head.id.item(), entry.head.time);
                    let author =
                        Author { session_id, session, checkpoint, item, prompt: text::line(&prompt.text, 500), time };
                    works[waiting..].iter_mut().for_each(|work| work.author = Some(author.clone()));
                    waiting = works.len();
                }
                _ => {}
            }
        }
    }
    works.reverse();
    works.sort_by_key(|work| work.time);
    Ok(works)
}

/// Runs of lines with one author: the first and last line, and who.
fn runs(lines: &[BlamedLine]) -> impl Iterator<Item = (String, Option<&Author>)> {
    lines.chunk_by(|a, b| a.author == b.author).map(|run| {
        let (first, last) = (run[0].line, run[run.len() - 1].line);
        (if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }, run[0].author.as_ref())
    })
}

fn credit(author: &Author) -> String {
    format!("{}, prompt {}: {}", text::line(&author.session, 40), author.checkpoint, text::line(&author.prompt, 70))
}

pub fn blame_text(lines: &[BlamedLine]) -> String {
    let line = |(place, author): (String, Option<&Author>)| match author {
        Some(author) => format!("{place}: {}  {}\n", author.session_id, credit(author)),
        None => format!("{place}: unknown ({UNKNOWN} this)\n"),
    };
    runs(lines).map(line).collect()
}

/// Opens the conversation that wrote the lines, or offers a choice if there are several.
pub fn show_conversation(agent: &Arc<Agent>, path: &Path, lines: Option<RangeInclusive<u32>>) -> Result<Outcome> {
    let blamed = blame(agent, path, lines)?;
    let known: Vec<_> = runs(&blamed).filter_map(|(place, author)| Some((place, author?))).collect();
    let Some((_, first)) = known.first() else {
        return Ok(Outcome::say(format!("Tine does not know: {UNKNOWN} this part of {}.", text::code(path.display()))));
    };
    if known.iter().any(|(_, author)| author != first) {
        let row = |(place, author): &(String, &Author)| {
            let line = place.split([' ', '-']).nth(1).unwrap_or_default();
            MenuRow::new(credit(author), format!("/blame {}:{line}", path.display())).described(place)
        };
        return Ok(Menu { title: "Pick a conversation".to_owned(), rows: known.iter().map(row).collect() }.into());
    }
    let session = agent.open(&first.session_id)?;
    let shown = EntryId::of(&first.item).map(|id| session.history().entry(id)).transpose()?.flatten().is_some();
    let abandoned = if shown { "" } else { " That turn has since been rewound; /tree has it." };
    let said = format!("Written in session {}: {}.{abandoned}", first.session_id, text::code(credit(first)));
    Ok(Outcome { open: Some(session.follow(shown.then(|| first.item.clone()))?), ..Outcome::say(said) })
}

pub(super) fn command(call: Invocation) -> Result<Outcome> {
    let Some(place) = call.text() else {
        return Ok(Field::line("A file and line, such as src/main.rs:12", "").ask("/blame"));
    };
    let folder = call.session.as_ref().map_or(call.folder.clone(), |session| session.folder());
    let (path, lines) = parse_place(&folder, place);
    if call.agent.options.scripted {
        return Ok(Outcome::say(blame_text(&blame(&call.agent, &path, lines)?)));
    }
    show_conversation(&call.agent, &path, lines)
}
