//! `/export`: to a file or the clipboard.

use clap::ValueEnum;
use tine_protocol::{Field, Menu, MenuRow, Outcome};

use super::{Export, Format, masked};
use crate::commands::Invocation;
use crate::sessions::commands::target;
use crate::{Error, Result, text};

/// The largest conversation that is sent to a frontend for its clipboard.
const CLIPBOARD_BYTES: usize = 8 << 20;

#[derive(clap::Parser)]
struct Arguments {
    file: Vec<String>,
    #[arg(long)]
    format: Option<Format>,
    #[arg(long, conflicts_with = "file")]
    clipboard: bool,
    #[arg(long)]
    no_mask: bool,
    #[arg(long)]
    force: bool,
}

pub fn command(mut call: Invocation) -> Result<Outcome> {
    let session = target(&mut call)?;
    let Arguments { file, format, clipboard, no_mask, force } = call.parse()?;
    let file = call.input.as_ref().map_or(file.join(" "), |file| file.trim().to_owned());
    let path = (!file.is_empty()).then(|| call.agent.home.resolve(&call.folder, file));
    let export =
        Export { session: &session, format: Format::choose(format, path.as_deref()), mask: !no_mask, subagents: None };
    let say = |done: String, count| Outcome::say([done].into_iter().chain(masked(count)).collect::<Vec<_>>().join(" "));
    let again = |format: Format| {
        let name = format.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        format!("/export --format {name}{}", if no_mask { " --no-mask" } else { "" })
    };
    match path {
        Some(path) if path.is_file() && !force && !call.agent.options.scripted => {
            let rows = vec![
                MenuRow::new("Choose another name", again(export.format)),
                MenuRow::new("Replace it", format!("{} --force {}", again(export.format), text::quote(path.display()))),
            ];
            Ok(Menu { title: format!("{} exists", path.display()), rows }.into())
        }
        Some(path) => Ok(say(format!("Exported to {}.", text::code(path.display())), export.save(&path, force)?)),
        // A script has no clipboard and nobody to ask, so it gets the conversation as the command's result.
        None if call.agent.options.scripted => Ok(Outcome::say(export.text()?.0)),
        None if clipboard => match export.text()? {
            (text, _) if text.len() > CLIPBOARD_BYTES => {
                Err(Error::failed("This conversation is too large for the clipboard. Use `/export FILE`."))
            }
            (text, count) => Ok(Outcome { clipboard: Some(text), ..say("Copied the conversation.".to_owned(), count) }),
        },
        None if format.is_some() => {
            let name = format!(
                "tine-{}.{}",
                jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S"),
                export.format.extension()
            );
            Ok(Field::line("The file to write", name).ask(again(export.format)))
        }
        None => {
            let rows = vec![
                MenuRow::new("Copy to the clipboard", format!("{} --clipboard", again(Format::Markdown))),
                MenuRow::new("Markdown file", again(Format::Markdown)),
                MenuRow::new("HTML page", again(Format::Html)),
                MenuRow::new("Text file", again(Format::Text)),
                MenuRow::new("JSON file", again(Format::Json)),
                MenuRow::new("Bundle", again(Format::Bundle)).described("To continue on another machine"),
            ];
            Ok(Menu { title: "Export the conversation".to_owned(), rows }.into())
        }
    }
}
