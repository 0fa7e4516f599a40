//! The preview of a restore, as menus. They keep no state: each row's command carries the choices made so far.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tine_checkpoint::{Choice, PlannedFile, State};
use tine_protocol::{FileDiff, Menu, MenuRow, Outcome, Resolution};
use tine_store::record::files::Cause;

use super::report::{self, DETAILED_FILES};
use super::restore::Proposal;
use super::undo::Button;
use crate::{Error, Result, text};

#[derive(clap::Args, Clone, Default)]
pub struct Choices {
    /// Go ahead, unless a conflict is undecided
    #[arg(long, short)]
    pub yes: bool,
    /// Leave this file as it is
    #[arg(long, value_name = "FILE")]
    mine: Vec<PathBuf>,
    /// In a conflict, take the other version of this file
    #[arg(long, value_name = "FILE", visible_alias = "checkpoint")]
    theirs: Vec<PathBuf>,
    /// In a conflict, merge this file with conflict markers
    #[arg(long, value_name = "FILE")]
    markers: Vec<PathBuf>,
    /// The file whose choices to show.
    #[arg(long, hide = true)]
    decide: Option<PathBuf>,
    /// Show every diff
    #[arg(long)]
    pub diff: bool,
    /// The fingerprint of the plan that the user saw.
    #[arg(long, hide = true)]
    seen: Option<String>,
}

const FLAGS: [(Resolution, &str); 3] =
    [(Resolution::Mine, "mine"), (Resolution::Checkpoint, "theirs"), (Resolution::Markers, "markers")];

impl Choices {
    /// No menu has been shown yet.
    pub fn is_empty(&self) -> bool {
        self.resolutions().is_empty() && self.decide.is_none() && !self.diff
    }

    fn resolutions(&self) -> BTreeMap<PathBuf, Resolution> {
        let lists = [&self.mine, &self.theirs, &self.markers].into_iter().zip(FLAGS);
        lists.flat_map(|(paths, (resolution, _))| paths.iter().map(move |path| (path.clone(), resolution))).collect()
    }
}

/// `--flag=VALUE`, in a form that a name starting with a dash cannot upset.
pub fn flag(name: &str, value: impl ToString) -> String {
    format!(" --{name}={}", text::quote(value))
}

fn with(command: &str, resolutions: &BTreeMap<PathBuf, Resolution>) -> String {
    let flags = resolutions.iter().flat_map(|(path, chosen)| {
        FLAGS
            .into_iter()
            .filter(move |(resolution, _)| resolution == chosen)
            .map(|(_, name)| flag(name, path.display()))
    });
    format!("{command}{}", flags.collect::<String>())
}

/// Applies the user's choices. One for a folder decides the conflicts in it that have no choice of their own. One that
/// fits nothing in the plan is an error, since a typo would lose an edit.
pub fn resolve(proposal: &mut Proposal, resolutions: &BTreeMap<PathBuf, Resolution>) -> Result<()> {
    let folder = proposal.session.folder();
    if let Some(path) = resolutions.keys().find(|path| !is_planned(proposal, &folder.join(path))) {
        let path = path.display();
        return Err(Error::usage(format!("{path} is not among the files to restore. Look at the preview again.")));
    }
    let chosen: HashMap<_, _> = resolutions.iter().map(|(path, chosen)| (folder.join(path), *chosen)).collect();
    for file in &mut proposal.plan.files {
        let path = file.full_path();
        let reach = if file.state == State::Conflict { usize::MAX } else { 1 };
        let Some(resolution) = path.ancestors().take(reach).find_map(|path| chosen.get(path)) else { continue };
        file.choose(match resolution {
            Resolution::Mine => Choice::Mine,
            Resolution::Checkpoint => Choice::Theirs,
            Resolution::Markers => Choice::Markers,
        })?;
    }
    Ok(())
}

/// Whether the plan has this path, or a conflict below it.
fn is_planned(proposal: &Proposal, path: &Path) -> bool {
    let files = &proposal.plan.files;
    let first = files.partition_point(|file| file.full_path().as_path() < path);
    let mut below = files[first..].iter().take_while(|file| file.full_path().starts_with(path));
    below.any(|file| file.state == State::Conflict || file.full_path() == path)
}

/// How one kind of restore is worded.
pub struct Wording {
    /// The command that makes the same proposal again.
    pub command: String,
    /// Such as `Rewind to before prompt 2`.
    pub title: String,
    /// Such as `Rewound to before prompt 2`.
    pub done: String,
    /// Takes it back, once it is done.
    pub back: Button,
}

/// Carries the proposal out if the user has said yes and nothing is undecided; otherwise shows where it stands.
pub fn review(mut proposal: Proposal, choices: &Choices, wording: &Wording) -> Result<Outcome> {
    let (folder, mut resolutions) = (proposal.session.folder(), choices.resolutions());
    if let Some(path) = &choices.decide {
        resolutions.remove(path);
        return decide(&proposal, path, &wording.command, &resolutions);
    }
    let fingerprint = proposal.plan.fingerprint();
    let moved = choices.seen.as_ref().is_some_and(|seen| *seen != fingerprint);
    if moved {
        resolutions.retain(|path, _| is_planned(&proposal, &folder.join(path)));
        proposal
            .notes
            .insert(0, "Files changed after the last preview, so nothing was done. This is the new one.".into());
    }
    resolve(&mut proposal, &resolutions)?;
    if choices.yes && !moved {
        if !proposal.has_conflicts() {
            return carry_out(proposal, wording);
        } else if proposal.session.agent.options.scripted {
            let files = report::markdown(&report::preview(&proposal, false)?);
            return Err(Error::failed(format!(
                "{files}\n\nNothing was changed. Decide each conflict with --mine FILE, --theirs FILE or --markers FILE."
            )));
        }
    }
    let (plan, command) = (report::preview(&proposal, false)?, with(&wording.command, &resolutions));
    let undecided = |file: &&PlannedFile| matches!(file.state, State::Conflict | State::Missing);
    let open = proposal.plan.files.iter().filter(undecided).count();
    let mut rows = Vec::new();
    if open == 0 {
        let written = proposal.plan.files.iter().filter(|file| file.writes() && file.is_file()).count();
        let go = MenuRow::new(&wording.title, format!("{command} --yes --seen={fingerprint}"));
        let diff =
            plan.files.iter().filter(|file| file.action != tine_protocol::FileAction::Keep).map(|file| &*file.diff);
        rows.push(MenuRow {
            diff: Some(diff.collect()),
            ..go.described(format!("changes {}", text::count(written, "file")))
        });
    }
    let mut files: Vec<_> = proposal.plan.files.iter().filter(|file| file.is_file()).zip(&plan.files).collect();
    files.sort_by_key(|(file, _)| !undecided(file));
    files.truncate(DETAILED_FILES.max(open));
    rows.extend(files.iter().map(|(_, file)| {
        let row =
            MenuRow::new(report::label(&folder, &file.path), command.clone() + &flag("decide", file.path.display()));
        MenuRow { diff: Some(file.diff.clone()), ..row.described(report::fate(file, false)) }
    }));
    if proposal.plan.files.iter().filter(|file| file.state == State::Conflict).count() > 1 {
        rows.push(MenuRow::new("Keep mine in every conflict", format!("{command} --mine=.")));
        rows.push(MenuRow::new(
            format!("{} in every conflict", take_theirs(&proposal)),
            format!("{command} --theirs=."),
        ));
    }
    if !files.is_empty() && !choices.diff {
        rows.push(MenuRow::new("Show every diff", format!("{command} --diff")));
    }
    let title = match open {
        0 => format!("{}? Pick a file to leave it out", wording.title),
        _ => format!("{}: first decide on {}", wording.title, text::count(open, "file")),
    };
    let diffs = files
        .iter()
        .filter(|_| choices.diff)
        .map(|(file, _)| file_diff(&folder, file, file.diff()?))
        .collect::<Result<Vec<_>>>()?;
    Ok(Outcome {
        text: Some(report::markdown(&plan)).filter(|text| !text.is_empty()),
        diffs: Some(diffs).filter(|diffs| !diffs.is_empty()),
        ..Menu { title, rows }.into()
    })
}

/// From the present to the target.
pub fn file_diff(folder: &Path, file: &PlannedFile, diff: String) -> Result<FileDiff> {
    let (path, (before, after)) = (file.full_path(), file.texts()?.unzip());
    let before = before.filter(|_| file.present.blob().is_some());
    let after = after.filter(|_| file.target().blob().is_some());
    Ok(FileDiff { label: report::label(folder, &path), path, before, after, diff })
}

fn take_theirs(proposal: &Proposal) -> &'static str {
    if matches!(proposal.cause, Cause::Apply(_)) { "Take the branch's" } else { "Take the checkpoint's" }
}

fn decide(proposal: &Proposal, path: &Path, command: &str, others: &BTreeMap<PathBuf, Resolution>) -> Result<Outcome> {
    let folder = proposal.session.folder();
    let file = proposal.plan.files.iter().find(|file| report::relative(&folder, &file.full_path()) == path);
    let file =
        file.ok_or_else(|| Error::failed(format!("{} no longer needs restoring. Start again.", path.display())))?;
    let row = |label: &str, resolution: Option<Resolution>| {
        let mut resolutions = others.clone();
        resolutions.extend(resolution.map(|resolution| (path.to_owned(), resolution)));
        MenuRow::new(label, with(command, &resolutions))
    };
    let mut rows = Vec::new();
    match file.state {
        State::Conflict | State::Unclaimed => {
            rows.push(row("Keep mine", Some(Resolution::Mine)));
            let take =
                row(take_theirs(proposal), Some(Resolution::Checkpoint)).described("yours comes back with an undo");
            rows.push(MenuRow { diff: Some(file.diff()?), ..take });
            if file.state == State::Conflict && file.can_mark() {
                rows.push(row("Merge with markers", Some(Resolution::Markers)));
            }
        }
        State::Uncovered(_) => rows.push(row("Back", None)),
        _ => {
            rows.push(MenuRow { diff: Some(file.diff()?), ..row("Include it", None) });
            rows.push(row("Leave it out", Some(Resolution::Mine)));
        }
    }
    Ok(Menu { title: report::label(&folder, path), rows }.into())
}

fn carry_out(proposal: Proposal, wording: &Wording) -> Result<Outcome> {
    let scripted = proposal.session.agent.options.scripted;
    let (result, entry) = proposal.carry_out()?;
    let undo = wording.back.taking_back(entry);
    let (failed, headline) = (report::failures(&result) > 0, report::headline(&result, &wording.done));
    let headline = if failed { format!("**{headline}**") } else { headline };
    let said = format!("{headline}\n\n{}", report::markdown(&result)).trim_end().to_owned();
    if failed && scripted {
        return Err(Error::failed(said));
    }
    Ok(Outcome { input: result.prompt, actions: Some(vec![undo]), ..Outcome::say(said) })
}
