//! `tine export`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use tine_export::{Export, Format};
use tine_session::{Error, Result};

use crate::cli::{client, output, session};

#[derive(clap::Args)]
pub struct Arguments {
    /// An id, a name or a title
    session: String,
    /// By default what the file's name suggests, or else markdown
    #[arg(long)]
    format: Option<Format>,
    /// Write this file, not standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Keep strings that look like keys, and what came from files such as .env
    #[arg(long)]
    no_mask: bool,
}

pub fn run(arguments: Arguments) -> Result<i32> {
    let session = session(&client()?, &arguments.session)?;
    let file = arguments.output.filter(|file| file.as_os_str() != "-");
    let format = Format::choose(arguments.format, file.as_deref());
    let export = Export { session: &session, format, mask: !arguments.no_mask, subagents: None };
    let masked = if let Some(file) = &file {
        export.save(file, arguments.force)?
    } else if io::stdout().is_terminal() {
        let (text, masked) = export.text()?;
        output::say(&text).map(|()| masked)?
    } else {
        let mut out = BufWriter::new(io::stdout().lock());
        match export.write(&mut out).and_then(|masked| out.flush().map(|()| masked).map_err(tine_export::cannot_write))
        {
            Err(Error::Cancelled) => return Ok(0),
            written => written?,
        }
    };
    if let Some(note) = tine_export::masked(masked) {
        output::warn(&format!("{note} --no-mask keeps them."));
    }
    Ok(0)
}
