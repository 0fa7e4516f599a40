//! `tine sessions running` and `tine sessions stop`.

use std::sync::Arc;

use tine_commands::running::{self, overview};
use tine_protocol::RunningRow;
use tine_session::{Client, Error, Result};

use crate::cli::{self, output};

pub fn list(client: &Client, as_json: bool) -> Result<i32> {
    let rows = overview(&client.host, &[cli::here()?])?.rows;
    if as_json {
        output::json(&rows)?;
    } else if rows.is_empty() {
        output::warn("Nothing runs or waits in this project.");
    } else {
        output::say(&lines(&rows))?;
    }
    Ok(0)
}

fn lines(rows: &[RunningRow]) -> String {
    rows.iter().map(|row| format!("{}  {}  ({})\n", row.session_id, row.label, row.description)).collect()
}

pub fn stop(client: &Arc<Client>, mut names: Vec<String>, all: bool) -> Result<i32> {
    if names.is_empty() {
        names = unnamed(client, all)?;
    }
    let sessions: Vec<_> = names.iter().map(|name| cli::session(client, name)).collect::<Result<_>>()?;
    for session in &sessions {
        output::say(&running::stop(session)?)?;
    }
    Ok(0)
}

/// The ids of `all` that runs in this project, or else of its only session in the background.
fn unnamed(client: &Client, all: bool) -> Result<Vec<String>> {
    let rows = overview(&client.host, &[cli::here()?])?.rows;
    let ids: Vec<_> = rows.iter().filter(|row| all || row.background).map(|row| row.session_id.0.clone()).collect();
    if rows.is_empty() {
        output::warn("Nothing runs or waits in this project.");
    } else if !all && ids.len() != 1 {
        return Err(Error::usage(format!("Name the session to stop, or give --all:\n{}", lines(&rows).trim_end())));
    }
    Ok(ids)
}
