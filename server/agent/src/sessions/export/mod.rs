//! The whole conversation, whatever was compacted, as a document or a bundle. It is written as it is read.

mod command;
mod html;
mod mask;
mod messages;
mod prose;
mod secret_files;
mod secret_values;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

pub(super) use command::command;
use mask::Masker;
use messages::{Message, Title};
use tine_protocol::SessionId;
use tine_store::upkeep::import::bundle::Line;

use super::delete::Subagents;
use crate::{Error, Result, Session, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "txt")]
    Text,
    Html,
    Json,
    Bundle,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Text => "txt",
            Self::Html => "html",
            Self::Json => "json",
            Self::Bundle => "bundle",
        }
    }

    /// The format that was asked for, else the one that the file's name suggests.
    pub fn choose(asked: Option<Self>, file: Option<&Path>) -> Self {
        let by_name = || clap::ValueEnum::from_str(file?.extension()?.to_str()?, true).ok();
        asked.or_else(by_name).unwrap_or_default()
    }
}

pub struct Export<'a> {
    pub session: &'a Arc<Session>,
    pub format: Format,
    /// Hide strings that look like keys, and what came from files of secrets.
    pub mask: bool,
    /// For a caller that has read the catalog already.
    pub subagents: Option<&'a Subagents<'a>>,
}

/// What to tell the user, if anything was masked.
pub fn masked(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!(
            "Masked {} that looked like a key or a password, or came from a file of secrets.",
            text::count(count, "string")
        )
    })
}

impl Export<'_> {
    /// Returns how many different strings were masked.
    pub fn write(&self, out: &mut dyn Write) -> Result<usize> {
        let subagents = self.bundled_subagents()?;
        let mut masker = if self.mask { Masker::for_session(self.session, &subagents)? } else { Masker::off() };
        let mut put = |text: &str| out.write_all(text.as_bytes()).map_err(cannot_write);
        if self.format == Format::Bundle {
            self.bundle(&subagents, &mut masker, &mut put)?;
            return Ok(masker.count());
        }
        let title = Title::of(self.session, &mut masker)?;
        put(&match self.format {
            Format::Html => html::opening(&title),
            Format::Json => format!("{{\"session\":{},\"messages\":[", serde_json::json!(title)),
            format => prose::opening(&title, format),
        })?;
        let mut comma = "";
        messages::each(self.session, &mut masker, &mut |message: Message| {
            put(&match self.format {
                Format::Html => html::message(&message),
                Format::Json => format!("{}\n{}", std::mem::replace(&mut comma, ","), serde_json::json!(message)),
                format => prose::message(&message, format),
            })
        })?;
        let note = masked(masker.count());
        put(&match self.format {
            Format::Html => html::closing(note.as_deref()),
            Format::Json => format!("\n],\"masked\":{}}}\n", masker.count()),
            _ => note.map(|note| format!("\n{note}\n")).unwrap_or_default(),
        })?;
        Ok(masker.count())
    }

    fn bundled_subagents(&self) -> Result<Vec<SessionId>> {
        Ok(match self.subagents {
            _ if self.format != Format::Bundle => Vec::new(),
            Some(known) => known.of(&self.session.id),
            None => Subagents::among(&self.session.agent.store.catalog()?.rows).of(&self.session.id),
        })
    }

    fn bundle(
        &self,
        subagents: &[SessionId],
        masker: &mut Masker,
        put: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let agent = &self.session.agent;
        let mut put = |line: Line, masker: &mut Masker| {
            let mut value = line.to_value();
            masker.line(&mut value);
            put(&format!("{value}\n"))
        };
        put(Line::FIRST, masker)?;
        for session in [Ok(self.session.clone())].into_iter().chain(subagents.iter().map(|id| agent.open(id))) {
            let session = session?;
            put(Line::session(session.id.clone(), session.state().facts.clone()), masker)?;
            messages::entries(&session, |_| true, &mut |entry| match Line::step(masker.screen(entry)) {
                Some(line) => put(line, masker),
                None => Ok(()),
            })?;
        }
        put(Line::LAST, masker)
    }

    /// The text, and how many strings were masked.
    pub fn text(&self) -> Result<(String, usize)> {
        let mut bytes = Vec::new();
        let count = self.write(&mut bytes)?;
        Ok((String::from_utf8(bytes).map_err(Error::failed)?, count))
    }

    /// Writes a file that only its owner can read. It appears whole or not at all.
    pub fn save(&self, path: &Path, overwrite: bool) -> Result<usize> {
        let cannot = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Error::failed(format!("{} exists. Give another name, or --force to replace it.", path.display()))
            }
            kind => Error::failed(format!("Cannot write {}: {kind}. Give another path.", path.display())),
        };
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                return Err(Error::failed(format!("{} is not a plain file. Give a file's name.", path.display())));
            }
            Ok(_) if !overwrite => return Err(cannot(ErrorKind::AlreadyExists.into())),
            _ => {}
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let file = tempfile::NamedTempFile::new_in(folder).map_err(cannot)?;
        let mut out = BufWriter::new(file.as_file());
        let count = self.write(&mut out)?;
        out.flush().and_then(|()| file.as_file().sync_all()).map_err(cannot)?;
        drop(out);
        if overwrite { file.persist(path) } else { file.persist_noclobber(path) }
            .map_err(|error| cannot(error.error))?;
        // A backup must be on disk, under its name, before its session is deleted.
        std::fs::File::open(folder).and_then(|folder| folder.sync_all()).map_err(cannot)?;
        Ok(count)
    }
}

/// A reader such as `head` closes its pipe once it has all that it wants.
pub fn cannot_write(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::BrokenPipe => Error::Cancelled,
        _ => Error::failed(format!("Cannot write the export: {error}.")),
    }
}
