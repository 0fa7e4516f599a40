//! The chat in a terminal.

use tine_agent::{Error, Result};

use crate::cli::Arguments;

/// Returns the exit status.
pub async fn run(_arguments: Arguments) -> Result<i32> {
    Err(Error::usage("Give a prompt with -p."))
}
