//! `tine checkpoints`, `tine rewind` and `tine blame`.

use std::path::PathBuf;

use tine_agent::{Error, Result, blocking, rewind, text};
use tine_protocol::{FileAction, Resolution, RewindParams};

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
    #[arg(long, value_parser = ["both", "code", "conversation"], default_value = "both")]
    restore: String,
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

/// Returns the exit status.
pub async fn run(command: Command) -> Result<i32> {
    let (agent, here) = (super::agent()?, super::here()?);
    rewind::recover(&agent, &here)?.iter().for_each(|news| output::warn(news));
    match command {
        Command::Checkpoints { session, json } => {
            let checkpoints = rewind::checkpoints(&super::session(&agent, &session)?)?.checkpoints;
            let line = |checkpoint: &tine_protocol::Checkpoint| {
                let (prompt, files) = (text::line(&checkpoint.prompt, 70), rewind::describe_files(&checkpoint.files));
                format!("{:>3}  {prompt}  ({files})\n", checkpoint.number)
            };
            if json {
                output::json(&checkpoints)?
            } else {
                output::say(&checkpoints.iter().map(line).collect::<String>())?
            }
        }
        Command::Blame { place, json } => {
            let (path, lines) = rewind::parse_place(&here, &place);
            let lines = blocking(move || rewind::blame(&agent, &path, lines)).await?;
            if json { output::json(&lines)? } else { output::say(&rewind::blame_text(&lines))? }
        }
        Command::Rewind(arguments) => go_back(&super::session(&agent, &arguments.session)?, arguments).await?,
    }
    Ok(0)
}

async fn go_back(session: &std::sync::Arc<tine_agent::Session>, arguments: Rewind) -> Result<()> {
    let Rewind { to, restore, dry_run, mine, theirs, markers, json, .. } = arguments;
    let lists = [(mine, Resolution::Mine), (theirs, Resolution::Checkpoint), (markers, Resolution::Markers)];
    let resolutions =
        lists.into_iter().flat_map(|(paths, choice)| paths.into_iter().map(move |path| (path, choice))).collect();
    let (restore, what) = rewind::restore_named(&restore);
    let plan = match to {
        Some(to) => {
            let (session_id, dry_run, resolutions) = (session.id.clone(), Some(dry_run), Some(resolutions));
            rewind::rewind(session, RewindParams { session_id, to, restore, dry_run, resolutions }).await?
        }
        None => rewind::undo(session, dry_run, resolutions).await?,
    };
    let failed = rewind::failures(&plan);
    let ending = match to {
        _ if !plan.applied || failed > 0 => String::new(),
        Some(to) => {
            let done = rewind::headline(&plan, &format!("Rewound {what} to before prompt {to}"));
            format!("{done} `tine rewind {} --undo` takes that back.", session.id)
        }
        None => rewind::headline(&plan, "Undone"),
    };
    if json {
        output::json(&plan)?
    } else {
        output::say(&(rewind::plain(&plan) + &ending))?
    }

    let conflicts = plan.files.iter().filter(|file| file.action == FileAction::Conflict);
    let conflicts: Vec<_> = conflicts.map(|file| file.path.display().to_string()).collect();
    if !conflicts.is_empty() {
        return Err(Error::failed(format!(
            "Nothing was changed: there is a conflict in {}. Decide with --mine FILE, --theirs FILE or --markers FILE.",
            conflicts.join(", ")
        )));
    } else if failed > 0 {
        let verb = match plan.applied {
            true => "could not be restored; the rest was done. If the cause can be fixed, use --undo and try again",
            false => "cannot be restored",
        };
        return Err(Error::failed(format!("{} {verb}.", text::count(failed, "path"))));
    }
    Ok(())
}
