//! `tine context`.

use tine_agent::{Result, context};

use super::output;

#[derive(clap::Args)]
pub struct Command {
    /// An id, a name or a title
    session: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(command: Command) -> Result<i32> {
    let report = context::report(&super::session(&super::agent()?, &command.session)?).await?;
    if command.json {
        output::json(&report)?
    } else {
        output::say(&context::report_text(&report, usize::MAX))?
    }
    Ok(0)
}
