//! `tine checkpoints`, `tine rewind` and `tine blame`.

use tine_agent::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

/// Returns the exit status.
pub async fn run(command: Command) -> Result<i32> {
    match command {}
}
