//! Shell completions, the man pages and the reference, all made from the definitions that the program runs on.

mod reference;
mod settings;
mod variables;

use std::path::PathBuf;

use clap::CommandFactory;
use tine_session::{Error, Result};

use super::{Arguments, output};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages, one for each subcommand
    #[command(hide = true)]
    Man { folder: PathBuf },
    /// Print docs/reference.md
    #[command(hide = true)]
    Reference,
}

/// Returns the exit status.
pub fn run(command: Command) -> Result<i32> {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => clap_complete::generate(shell, &mut completed(), "tine", &mut text),
        Command::Man { folder } => {
            let failed = |error| Error::failed(format!("Cannot write the pages in {}: {error}.", folder.display()));
            return clap_mangen::generate_to(Arguments::command(), &folder).map(|()| 0).map_err(failed);
        }
        Command::Reference => text = reference::page().into(),
    }
    output::say(&String::from_utf8_lossy(&text)).map(|()| 0)
}

/// The command line without its hidden subcommands, which `clap_complete` would offer.
fn completed() -> clap::Command {
    let whole = Arguments::command();
    clap::Command::new("tine")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments().cloned())
        .groups(whole.get_groups().cloned())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
}
