//! `/blame`: the conversation that wrote a line.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use tine_operations::rewind::blame::{Author, BlamedLine, blame, parse_place};
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Client, Result, Session, text};
use tine_store::EntryId;

use crate::{Caller, Command, Feed, Invocation};

const UNKNOWN: &str = "no session is known to have written";

pub(super) struct Blame {
    /// `FILE` or `FILE:LINE`. Which it is depends on the files that exist, since a name may hold a colon.
    place: String,
}

impl Command for Blame {
    const NAME: &str = "blame";
    const USAGE: &str = "FILE[:LINE]";
    const ABOUT: &str = "Find the session and prompt that wrote a line";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { place: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.place.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let Some(place) = call.text(&self.place) else {
            return Ok(self.ask(Field::line("A file and line, such as src/main.rs:12", "")));
        };
        let folder = call.session.as_ref().map_or_else(|| call.folder.clone(), Session::folder);
        let (path, lines) = parse_place(&folder, place);
        if !call.client.abilities.screen {
            return Ok(Outcome::say(blame_text(&blame(&call.client, &path, lines)?)));
        }
        show(&call.client, &call.feed, &path, lines)
    }
}

/// Lines in a row that have one author.
struct Run<'a> {
    first: u32,
    last: u32,
    author: Option<&'a Author>,
}

impl Run<'_> {
    fn place(&self) -> String {
        let Self { first, last, .. } = self;
        if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
    }
}

fn runs(lines: &[BlamedLine]) -> impl Iterator<Item = Run<'_>> {
    let chunks = lines.chunk_by(|line, next| line.author == next.author);
    chunks.map(|run| Run { first: run[0].line, last: run[run.len() - 1].line, author: run[0].author.as_ref() })
}

fn credit(author: &Author) -> String {
    format!("{}, prompt {}: {}", text::line(&author.session, 40), author.checkpoint, text::line(&author.prompt, 70))
}

/// For a terminal.
pub fn blame_text(lines: &[BlamedLine]) -> String {
    let line = |run: Run<'_>| match run.author {
        Some(author) => format!("{}: {}  {}\n", run.place(), author.session_id, credit(author)),
        None => format!("{}: unknown ({UNKNOWN} this)\n", run.place()),
    };
    runs(lines).map(line).collect()
}

/// Opens the conversation that wrote the lines, or offers a choice if there are several. This blocks.
pub fn show_conversation(caller: &Caller, path: &Path, lines: Option<RangeInclusive<u32>>) -> Result<Outcome> {
    show(&caller.client, &caller.feed, path, lines)
}

fn show(client: &Arc<Client>, feed: &Feed, path: &Path, lines: Option<RangeInclusive<u32>>) -> Result<Outcome> {
    let blamed = blame(client, path, lines)?;
    let known: Vec<_> = runs(&blamed).filter_map(|run| Some((run.author?, run))).collect();
    let Some((first, _)) = known.first() else {
        return Ok(Outcome::say(format!("Tine does not know: {UNKNOWN} this part of {}.", text::code(path.display()))));
    };
    if known.iter().all(|(author, _)| author == first) {
        return open(client, feed, first);
    }
    let mut rows = Vec::new();
    for (author, run) in &known {
        let command = Blame { place: format!("{}:{}", path.display(), run.first) };
        rows.push(command.row(credit(author)).described(run.place()));
    }
    Ok(Menu { title: "Pick a conversation".to_owned(), rows }.into())
}

fn open(client: &Arc<Client>, feed: &Feed, author: &Author) -> Result<Outcome> {
    let session = client.open(&author.session_id)?;
    let is_shown = match EntryId::of(&author.item) {
        Some(id) => session.history().entry(id)?.is_some(),
        None => false,
    };
    let abandoned = if is_shown { "" } else { " That turn has since been rewound; /tree has it." };
    let said = format!("Written in session {}: {}.{abandoned}", author.session_id, text::code(credit(author)));
    let focus = is_shown.then(|| author.item.clone());
    Ok(Outcome { open: Some(feed.follow(&session, focus)?), ..Outcome::say(said) })
}
