//! `/export`: the whole conversation, to a file or the clipboard.

use std::path::Path;

use clap::ValueEnum;
use tine_export::{Export, Format, masked};
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Error, Result, text};

use super::target::Target;
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

/// The largest conversation that is sent to a frontend for its clipboard.
const CLIPBOARD_BYTES: usize = 8 << 20;

#[derive(Default, clap::Parser)]
pub struct ExportCommand {
    file: Vec<String>,
    #[arg(long)]
    format: Option<Format>,
    #[arg(long, conflicts_with = "file")]
    clipboard: bool,
    #[arg(long)]
    no_mask: bool,
    #[arg(long)]
    force: bool,
    #[arg(skip)]
    target: Target,
}

impl Command for ExportCommand {
    const NAME: &str = "export";
    const USAGE: &str = "[FILE] [--format FORMAT]";
    const ABOUT: &str = "Save or copy the whole conversation";

    fn parse(arguments: &str) -> Result<Self> {
        let (target, rest) = Target::split(arguments);
        Ok(Self { target, ..parse_flags(rest)? })
    }

    fn arguments(&self) -> String {
        let format = self.format.and_then(|format| format.to_possible_value());
        let flags = Flags::default()
            .option("format", format.as_ref().map(|format| format.get_name()))
            .switch("no-mask", self.no_mask)
            .switch("clipboard", self.clipboard)
            .switch("force", self.force);
        let flags = self.file.iter().fold(flags, |flags, word| flags.word(Some(word)));
        self.target.followed_by(&flags.finish())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.target.open(call)?;
        let file = call.input.as_ref().map_or_else(|| self.file.join(" "), |file| file.trim().to_owned());
        let path = (!file.is_empty()).then(|| call.host().home.resolve(&call.folder, file));
        let format = Format::choose(self.format, path.as_deref());
        let export = Export { session: &session, format, mask: !self.no_mask, subagents: None };
        let has_screen = call.client.abilities.screen;
        match path {
            Some(path) if path.is_file() && !self.force && has_screen => Ok(self.offer_to_replace(&path, format)),
            Some(path) => {
                let count = export.save(&path, self.force)?;
                Ok(done(&format!("Exported to {}.", text::code(path.display())), count))
            }
            // A script has no clipboard and nobody to ask, so it gets the conversation as the command's result.
            None if !has_screen => Ok(Outcome::say(export.text()?.0)),
            None if self.clipboard => copy(&export),
            None if self.format.is_some() => Ok(self.ask_for_file(format)),
            None => Ok(self.offer_formats()),
        }
    }
}

impl ExportCommand {
    /// The same session and masking in this format, with no destination yet.
    fn in_format(&self, format: Format) -> Self {
        Self { format: Some(format), no_mask: self.no_mask, target: self.target.clone(), ..Self::default() }
    }

    fn offer_formats(&self) -> Outcome {
        let rows = vec![
            Self { clipboard: true, ..self.in_format(Format::Markdown) }.row("Copy to the clipboard"),
            self.in_format(Format::Markdown).row("Markdown file"),
            self.in_format(Format::Html).row("HTML page"),
            self.in_format(Format::Text).row("Text file"),
            self.in_format(Format::Json).row("JSON file"),
            self.in_format(Format::Bundle).row("Bundle").described("To continue on another machine"),
        ];
        Menu { title: "Export the conversation".to_owned(), rows }.into()
    }

    fn ask_for_file(&self, format: Format) -> Outcome {
        let name = format!("tine-{}.{}", jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S"), format.extension());
        self.in_format(format).ask(Field::line("The file to write", name))
    }

    fn offer_to_replace(&self, path: &Path, format: Format) -> Outcome {
        let replace = Self { force: true, file: vec![path.display().to_string()], ..self.in_format(format) };
        let rows = vec![self.in_format(format).row("Choose another name"), replace.row("Replace it").destructive()];
        Menu { title: format!("{} exists", path.display()), rows }.into()
    }
}

fn copy(export: &Export<'_>) -> Result<Outcome> {
    let (text, count) = export.text()?;
    if text.len() > CLIPBOARD_BYTES {
        return Err(Error::failed("This conversation is too large for the clipboard. Use `/export FILE`."));
    }
    Ok(Outcome { clipboard: Some(text), ..done("Copied the conversation.", count) })
}

/// Says what was done, and how many strings were masked.
fn done(what: &str, masked_count: usize) -> Outcome {
    match masked(masked_count) {
        Some(note) => Outcome::say(format!("{what} {note}")),
        None => Outcome::say(what),
    }
}
