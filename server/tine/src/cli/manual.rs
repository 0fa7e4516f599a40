//! Shell completions and the man page.

use tine_agent::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

/// Returns the exit status.
pub fn run(command: Command) -> Result<i32> {
    match command {}
}
