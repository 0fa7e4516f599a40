//! `tine context`.

use tine_commands::context;
use tine_session::Result;

use super::output;

#[derive(clap::Args)]
pub struct Command {
    /// An id, a name or a title
    session: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Command) -> Result<i32> {
    let session = super::session(&super::client()?, &command.session)?;
    let report = context::report(&session)?;
    if command.json {
        output::json(&report)?
    } else {
        output::say(&context::report_text(&report, usize::MAX))?
    }
    Ok(0)
}
