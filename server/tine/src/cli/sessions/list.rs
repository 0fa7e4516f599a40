//! `tine sessions list` and `tine sessions search`.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use tine_commands::sessions;
use tine_protocol::{ListParams, Scope, SessionRow, Status};
use tine_session::{Client, Error, Result};

use crate::cli::{here, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Add other projects, and sessions made by -p
    #[arg(long)]
    all: bool,
    /// Add sessions made by -p
    #[arg(long)]
    scripted: bool,
    /// Add the other worktrees of this repository
    #[arg(long, group = "scope")]
    worktrees: bool,
    /// Only this repository's sessions on the git branch that is checked out
    #[arg(long, group = "scope")]
    branch: bool,
    /// Only archived sessions, of every project
    #[arg(long, group = "scope")]
    archived: bool,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// Print an array of rows
    #[arg(long)]
    json: bool,
}

pub fn run(client: &Arc<Client>, arguments: Arguments, query: Option<String>) -> Result<i32> {
    if query.as_ref().is_some_and(|query| query.trim().is_empty()) {
        return Err(Error::usage("There is nothing to search for. Give some text."));
    }
    let scopes = [
        (arguments.archived, Scope::Archived),
        (arguments.branch, Scope::Branch),
        (arguments.worktrees, Scope::Repository),
        (arguments.all, Scope::All),
    ];
    let params = ListParams {
        scope: scopes.into_iter().find_map(|(given, scope)| given.then_some(scope)),
        content: Some(query.is_some()),
        query,
        scripted: Some(arguments.all || arguments.scripted),
        limit: Some(arguments.limit.map_or(usize::MAX, Into::into)),
        ..ListParams::default()
    };
    let list = sessions::list(client, &here()?, &params)?;
    for warning in &list.warnings {
        output::warn(warning);
    }
    if arguments.json {
        output::json(&list.sessions.into_iter().map(for_scripts).collect::<Vec<_>>())?;
    } else if !list.sessions.is_empty() {
        output::say(&lines(&list.sessions))?;
    } else {
        let wider = if arguments.all || arguments.archived {
            ""
        } else {
            " --all adds other projects and sessions made by -p."
        };
        let import = if list.actions.is_empty() {
            ""
        } else {
            " `tine sessions import` brings in those of Claude Code and Codex."
        };
        output::warn(&format!("No sessions found.{wider}{import}"));
    }
    Ok(0)
}

/// The `id` is the one that the script knows the session by.
fn for_scripts(row: SessionRow) -> impl Serialize {
    let known =
        [("id", json!(row.alias.as_ref().unwrap_or(&row.id.0))), ("uuid", json!(row.id)), ("name", json!(row.name))];
    let mut value = json!(SessionRow { actions: Vec::new(), ..row });
    if let Value::Object(fields) = &mut value {
        fields.shift_remove("actions");
        fields.extend(known.map(|(key, value)| (key.to_owned(), value)));
    }
    value
}

pub fn lines(rows: &[SessionRow]) -> String {
    let line = |row: &SessionRow| {
        let indent = "  ".repeat(row.depth.min(8) as usize);
        let star = if row.starred { "★ " } else { "" };
        let status = match row.status {
            Status::Running => "running · ",
            Status::Waiting => "waiting · ",
            Status::Idle => "",
        };
        let hit = row.hit.as_ref().map(|hit| format!("    {}\n", hit.snippet)).unwrap_or_default();
        let id = row.alias.as_ref().map(|alias| format!(" · id {alias}")).unwrap_or_default();
        format!("{}  {indent}{star}{}  ({status}{}{id})\n{hit}", row.id, row.label, row.description)
    };
    rows.iter().map(line).collect()
}
