//! `tine checkpoints`, `tine rewind` and `tine blame`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tine_commands::rewind;
use tine_engine::checkpoints::recover;
use tine_operations::rewind::blame::{blame, parse_place};
use tine_operations::rewind::checkpoints;
use tine_protocol::{FileAction, Resolution, Restore, RewindParams, RewindPlan};
use tine_session::{Error, Result, Session, text};

use super::output;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a session's checkpoints, one for each prompt
    Checkpoints {
        /// An id, a name or a title
        session: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Go back to just before a prompt, or undo that
    Rewind(Rewind),
    /// Show the session and prompt that wrote each line of a file
    Blame {
        /// A file, or one line of it
        #[arg(value_name = "FILE[:LINE]")]
        place: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Rewind {
    /// An id, a name or a title
    session: String,
    /// The prompt's number, as `tine checkpoints` lists it
    #[arg(long, value_name = "N", required_unless_present = "undo")]
    to: Option<u32>,
    /// What to take back
    #[arg(long, value_parser = rewind::restore_parser(), default_value = "both")]
    restore: Restore,
    /// Undo the last rewind
    #[arg(long, conflicts_with_all = ["to", "restore"])]
    undo: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave this file as it is
    #[arg(long, value_name = "FILE")]
    mine: Vec<PathBuf>,
    /// In a conflict, take the checkpoint's version of this file
    #[arg(long, value_name = "FILE")]
    theirs: Vec<PathBuf>,
    /// In a conflict, merge this file with conflict markers
    #[arg(long, value_name = "FILE")]
    markers: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Rewind {
    fn resolutions(&self) -> BTreeMap<PathBuf, Resolution> {
        rewind::resolutions(&self.mine, &self.theirs, &self.markers)
    }
}

/// Returns the exit status. This blocks.
pub fn run(command: Command) -> Result<i32> {
    let client = super::client()?;
    let here = super::here()?;
    if let Some(news) = recover(&client, &here)? {
        output::warn(&news);
    }
    match command {
        Command::Checkpoints { session, json } => list_checkpoints(&super::session(&client, &session)?, json)?,
        Command::Rewind(arguments) => go_back(&super::session(&client, &arguments.session)?, &arguments)?,
        Command::Blame { place, json } => {
            let (path, lines) = parse_place(&here, &place);
            let lines = blame(&client, &path, lines)?;
            if json { output::json(&lines)? } else { output::say(&rewind::blame_text(&lines))? }
        }
    }
    Ok(0)
}

fn list_checkpoints(session: &Session, json: bool) -> Result<()> {
    let checkpoints = checkpoints(session)?.checkpoints;
    if json {
        return output::json(&checkpoints);
    }
    let mut lines = String::new();
    for checkpoint in &checkpoints {
        let prompt = text::line(&checkpoint.prompt, 70);
        let files = rewind::describe_files(&checkpoint.files);
        lines += &format!("{:>3}  {prompt}  ({files})\n", checkpoint.number);
    }
    output::say(&lines)
}

fn go_back(session: &Session, arguments: &Rewind) -> Result<()> {
    let plan = match arguments.to {
        Some(to) => {
            let params = RewindParams {
                session_id: session.id().clone(),
                to,
                restore: arguments.restore,
                dry_run: Some(arguments.dry_run),
                resolutions: Some(arguments.resolutions()),
            };
            rewind::rewind(session, params)?
        }
        None => rewind::undo(session, arguments.dry_run, &arguments.resolutions())?,
    };
    if arguments.json {
        output::json(&plan)?;
    } else {
        output::say(&(rewind::plain(&plan) + &ending(session, arguments, &plan)))?;
    }
    check_complete(&plan)
}

/// The last line, if all went well.
fn ending(session: &Session, arguments: &Rewind, plan: &RewindPlan) -> String {
    if !plan.applied || rewind::failures(plan) > 0 {
        return String::new();
    }
    let Some(to) = arguments.to else { return rewind::headline(plan, "Undone") };
    let what = rewind::restore_words(arguments.restore);
    let done = rewind::headline(plan, &format!("Rewound {what} to before prompt {to}"));
    format!("{done} `tine rewind {} --undo` takes that back.", session.id())
}

/// An error if there is a conflict, or a path that cannot be restored.
fn check_complete(plan: &RewindPlan) -> Result<()> {
    let conflicts = plan.files.iter().filter(|file| file.action == FileAction::Conflict);
    let conflicts: Vec<_> = conflicts.map(|file| file.path.display().to_string()).collect();
    if !conflicts.is_empty() {
        return Err(Error::failed(format!(
            "Nothing was changed: there is a conflict in {}. Decide with --mine FILE, --theirs FILE or --markers FILE.",
            conflicts.join(", ")
        )));
    }
    let failed = rewind::failures(plan);
    if failed == 0 {
        return Ok(());
    }
    let verb = if plan.applied { "could not be restored; the rest was done" } else { "cannot be restored" };
    Err(Error::failed(format!("{} {verb}.", text::count(failed, "path"))))
}
