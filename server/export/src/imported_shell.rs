//! The `!` commands of an imported Claude Code session. They are notes in that program's tags, and a command's output
//! is usually a note of its own.

use tine_session::text;
use tine_store::record::{Note, Topic};

/// The command, if the note has one.
pub fn command(note: &Note) -> Option<&str> {
    tagged(note, "bash-input")
}

/// What a command printed, if the note has that.
pub fn output(note: &Note) -> Option<String> {
    let streams = ["bash-stdout", "bash-stderr"].into_iter().filter_map(|tag| tagged(note, tag));
    let streams: Vec<_> = streams.filter(|text| !text.is_empty()).collect();
    (!streams.is_empty()).then(|| streams.join("\n"))
}

/// Keeps the note's command, and gives it another output.
pub fn set_output(note: &mut Note, output: &str) {
    let command = command(note).map(|command| format!("<bash-input>{command}</bash-input>")).unwrap_or_default();
    note.text = format!("{command}<bash-stdout>{output}</bash-stdout>");
}

/// Markdown, like that of a `!` command that Tine ran.
pub fn shown(note: &Note) -> Option<String> {
    let lines: Vec<_> = command(note).map(|command| format!("$ {command}")).into_iter().chain(output(note)).collect();
    (!lines.is_empty()).then(|| text::block("console", &lines.join("\n")))
}

fn tagged<'a>(note: &'a Note, tag: &str) -> Option<&'a str> {
    if note.topic != Topic::Event || !note.text.starts_with("<bash-") {
        return None;
    }
    let (_, rest) = note.text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(inside, _)| inside).trim_end())
}
