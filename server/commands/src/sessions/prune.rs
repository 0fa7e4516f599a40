//! `/prune`: delete old sessions, after a preview.

use tine_operations::sessions::{Listing, Prune, Pruned};
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Error, Result, text};

use super::delete::say_after;
use super::row;
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

#[derive(clap::Parser)]
pub(super) struct PruneCommand {
    // With none, it asks for an age.
    #[command(flatten)]
    options: Option<Prune>,
}

impl Command for PruneCommand {
    const NAME: &str = "prune";
    const USAGE: &str = "[AGE] [--all] [--backup DIR]";
    const ABOUT: &str = "Delete old sessions, after a preview";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        if arguments.is_empty() {
            Ok(Self { options: None })
        } else if arguments.starts_with('-') {
            parse_flags(arguments)
        } else {
            parse_flags(&format!("--older-than {arguments}"))
        }
    }

    fn arguments(&self) -> String {
        let Some(prune) = &self.options else { return String::new() };
        Flags::default()
            .option("older-than", [&prune.older_than])
            .switch("all", prune.all)
            .option("backup", prune.backup.as_ref().map(|backup| backup.display()))
            .switch("dry-run", prune.dry_run)
            .switch("yes", prune.yes)
            .finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let command = match &call.input {
            Some(answer) => Self::parse(answer.trim())?,
            None => self,
        };
        let Some(prune) = &command.options else {
            return Ok(command.ask(Field::line("Delete sessions not used for how long?", "90d")));
        };
        let plan = prune.plan(call.host(), &call.folder)?;
        if plan.is_empty() {
            Ok(Outcome::say("No session is that old, starred ones aside."))
        } else if prune.dry_run {
            Ok(preview(&plan))
        } else if prune.yes {
            Ok(report(prune.apply(&call.client, &call.folder, &plan)?))
        } else {
            Ok(Outcome { menu: Some(confirm(prune, plan.len())), ..preview(&plan) })
        }
    }
}

fn preview(plan: &[Listing]) -> Outcome {
    let lines: Vec<_> = plan.iter().map(row).map(|row| format!("{}  ({})", row.label, row.description)).collect();
    let count = text::count(plan.len(), "session");
    Outcome::say(format!("{count} would be deleted:\n\n{}", text::block("text", &lines.join("\n"))))
}

fn confirm(prune: &Prune, count: usize) -> Menu {
    let keep = PruneCommand { options: Some(Prune { dry_run: true, ..prune.clone() }) };
    let delete = PruneCommand { options: Some(Prune { yes: true, ..prune.clone() }) };
    let title = format!("Delete {} for good?", text::count(count, "session"));
    Menu { title, rows: vec![keep.row("Keep them"), delete.row("Delete them").destructive()] }
}

fn report(pruned: Pruned) -> Outcome {
    let mut said = format!("Deleted {}.", text::count(pruned.deleted, "session"));
    if !pruned.kept.is_empty() {
        said += &format!("\n\n{}", text::block("text", &kept_lines(&pruned).join("\n")));
    }
    say_after(pruned.recovered, said)
}

/// A line for each old session that is still there, which says why.
pub fn kept_lines(pruned: &Pruned) -> Vec<String> {
    let mut lines = Vec::new();
    for kept in &pruned.kept {
        let why = match &kept.why {
            Error::Busy => "It or a branch of it is in use. Prune again later.".to_owned(),
            error => error.to_string(),
        };
        lines.extend(kept.sessions.iter().map(|row| format!("Kept {} ({}): {why}", row.id, row.label())));
    }
    lines
}
