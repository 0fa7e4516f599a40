//! Deleting old sessions: when asked, and by `cleanupPeriodDays`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tine_protocol::{Menu, MenuRow, Outcome, SessionId, SessionRow, Status};
use tine_store::Family;
use tine_store::catalog::Row;
use tine_store::record::{Origin, Place};

use super::delete::Subagents;
use super::export::{self, Format};
use super::list::Rows;
use super::wording::DAY;
use super::{delete, place};
use crate::branches::worktree;
use crate::commands::Invocation;
use crate::{Agent, Error, Result, Session, text};

#[derive(Clone, clap::Parser)]
pub struct Prune {
    /// Sessions last used longer ago than this, such as 90d, 12h, 6w or 1y
    #[arg(long, value_name = "AGE", value_parser = age)]
    pub older_than: i64,
    /// In every project, not only this folder
    #[arg(long)]
    pub all: bool,
    /// First write a bundle of each into this folder
    #[arg(long, value_name = "DIR")]
    pub backup: Option<PathBuf>,
    /// Only show what would be deleted
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
}

/// In milliseconds. A bare number is days.
fn age(text: &str) -> Result<i64, &'static str> {
    let (number, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "s" | "second" | "seconds" => Some(1_000),
        "min" | "minute" | "minutes" => Some(60_000),
        "h" | "hour" | "hours" => Some(DAY / 24),
        "" | "d" | "day" | "days" => Some(DAY),
        "w" | "week" | "weeks" => Some(7 * DAY),
        "mo" | "month" | "months" => Some(30 * DAY),
        "y" | "year" | "years" => Some(365 * DAY),
        _ => None,
    };
    let millis = unit.and_then(|unit| number.parse::<i64>().ok()?.checked_mul(unit));
    millis.ok_or("give a whole number and one of s, min, h, d, w, mo and y, such as 90d")
}

fn is_expired(row: &Row, age: i64) -> bool {
    row.updated <= text::now().saturating_sub(age) && row.origin != Origin::Subagent && !row.facts().starred
}

#[derive(Debug, Default)]
pub struct Pruned {
    pub deleted: usize,
    /// Why each of the others is still there.
    pub kept: Vec<String>,
    /// Says that files which a crash left half restored were put back first.
    pub recovered: Option<String>,
}

impl Prune {
    fn takes(&self, row: &Row, place: &Place) -> bool {
        (self.all || row.is_in(place)) && is_expired(row, self.older_than)
    }

    /// The sessions that would be deleted.
    pub fn plan(&self, agent: &Agent, folder: &Path) -> Result<Vec<SessionRow>> {
        let (rows, place) = (agent.store.catalog()?.rows, Place::of(folder));
        let shown = Rows::new(agent, &place)?;
        let old = rows.iter().filter(|row| row.used && self.takes(row, &place)).map(|row| shown.row(row, 0, None));
        old.filter(|row| !row.as_ref().is_ok_and(|row| row.status != Status::Idle)).collect()
    }

    /// Deletes those of `planned` that have not been used or starred since, and old sessions that hold nothing.
    pub fn apply(&self, agent: &Arc<Agent>, folder: &Path, planned: &[SessionRow]) -> Result<Pruned> {
        let recovered = delete::prepare(agent, folder)?;
        let (rows, place) = (agent.store.catalog()?.rows, Place::of(folder));
        let subagents = Subagents::among(&rows);
        let planned: std::collections::HashSet<_> = planned.iter().map(|row| &row.id).collect();
        // An editor may have an empty session open, so only one that has been empty for a day goes.
        let agreed = |row: &Row| if row.used { planned.contains(&row.id) } else { is_expired(row, DAY) };
        let doomed: Vec<_> = rows.iter().filter(|row| self.takes(row, &place) && agreed(row)).collect();
        if let Some(backup) = self.backup.as_ref().map(|backup| agent.home.resolve(folder, backup)) {
            let cannot =
                |error| Error::failed(format!("Cannot make {}: {error}. Nothing was deleted.", backup.display()));
            tine_platform::private::create_dir(&backup).map_err(cannot)?;
            for row in doomed.iter().filter(|row| row.used) {
                back_up(&agent.open(&row.id)?, &subagents, &backup)?;
            }
        }
        Ok(Pruned { recovered, ..remove_all(agent, &subagents, &doomed)? })
    }
}

fn back_up(session: &Arc<Session>, subagents: &Subagents<'_>, folder: &Path) -> Result<()> {
    // An earlier backup of the same session is never replaced.
    let name = |attempt| {
        if attempt == 0 { format!("{}.bundle", session.id) } else { format!("{attempt}-{}.bundle", session.id) }
    };
    let path = (0..).map(|attempt| folder.join(name(attempt))).find(|path| path.symlink_metadata().is_err());
    let export = export::Export { session, format: Format::Bundle, mask: false, subagents: Some(subagents) };
    export.save(&path.unwrap_or_default(), false).map(drop)
}

/// A session that has been used or starred since its row was read stays.
fn remove_all(agent: &Arc<Agent>, subagents: &Subagents<'_>, doomed: &[&Row]) -> Result<Pruned> {
    let (mut pruned, busy) = (Pruned::default(), agent.store.busy()?);
    // A family's log is rewritten once for all. Whether a worktree may go depends on who is left, so its sessions go
    // singly and last. So does one that may be running, or it would keep its whole family.
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for &row in doomed {
        let facts = row.facts();
        let single = (worktree::of(&facts).is_some() || busy.contains(&row.id)).then_some(&row.id.0);
        batches.entry((single, Family::of(&row.id))).or_default().push((row, (&row.id, facts)));
    }
    for ((single, _), batch) in batches.into_iter().take_while(|_| !agent.closing.is_cancelled()) {
        let (rows, sessions): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let last = rows.iter().filter_map(|row| Some((&row.id, row.last?))).collect();
        let checked = single.map_or(Ok(()), |_| worktree::check_removable(&agent.open(&rows[0].id)?));
        let why = match checked.and_then(|()| delete::remove(agent, &sessions, subagents, &last)) {
            Ok(()) => {
                pruned.deleted += rows.iter().filter(|row| row.used).count();
                continue;
            }
            Err(Error::Busy) => "It or a branch of it is in use. Prune again later.".to_owned(),
            Err(error) => error.to_string(),
        };
        pruned.kept.extend(rows.iter().map(|row| format!("Kept {} ({}): {why}", row.id, row.label())));
    }
    if !doomed.is_empty() {
        agent.store.purge_catalog()?;
    }
    Ok(pruned)
}

/// `/prune --older-than AGE`
pub(super) fn command(mut call: Invocation) -> Result<Outcome> {
    let Some(typed) = call.text().map(str::to_owned) else {
        return Ok(tine_protocol::Field::line("Delete sessions not used for how long?", "90d").ask("/prune"));
    };
    call.arguments = if typed.starts_with('-') { typed } else { format!("--older-than {typed}") };
    let prune: Prune = call.parse()?;
    let plan = prune.plan(&call.agent, &call.folder)?;
    let count = text::count(plan.len(), "session");
    let lines: String = plan.iter().map(|row| format!("{}  ({})\n", row.label, row.description)).collect();
    let preview = Outcome::say(format!("{count} would be deleted:\n\n{}", text::block("text", &lines)));
    if plan.is_empty() {
        Ok(Outcome::say("No session is that old, starred ones aside."))
    } else if prune.dry_run {
        Ok(preview)
    } else if prune.yes {
        let Pruned { deleted, kept, recovered } = prune.apply(&call.agent, &call.folder, &plan)?;
        let kept =
            if kept.is_empty() { String::new() } else { format!("\n\n{}", text::block("text", &kept.join("\n"))) };
        Ok(delete::said_after(recovered, &format!("Deleted {}.{kept}", text::count(deleted, "session"))))
    } else {
        let rows = vec![
            MenuRow::new("Keep them", format!("/prune {} --dry-run", call.arguments)),
            MenuRow::new("Delete them", format!("/prune {} --yes", call.arguments)),
        ];
        Ok(Outcome { menu: Some(Menu { title: format!("Delete {count} for good?"), rows }), ..preview })
    }
}

/// Once in a process, in the background, after a turn's start has settled what any crash left. Each session goes by the
/// settings of its own folder.
pub(super) fn expire(session: &Session) -> Result<()> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    let agent = session.agent.clone();
    if session.config()?.settings.cleanup_period_days.is_none()
        || !agent.store.persists()
        || STARTED.swap(true, Ordering::Relaxed)
    {
        return Ok(());
    }
    session.agent.tasks.spawn_blocking(move || match expire_now(&agent) {
        Ok(pruned) => pruned.kept.iter().for_each(|kept| tracing::debug!("{kept}")),
        Err(error) => tracing::warn!("cannot clean up old sessions: {error}"),
    });
    Ok(())
}

fn expire_now(agent: &Arc<Agent>) -> Result<Pruned> {
    let rows = agent.store.catalog()?.rows;
    let open: Vec<SessionId> = agent.sessions().iter().map(|session| session.id.clone()).collect();
    let mut periods = HashMap::new();
    let mut is_due = |row: &Row| {
        let period = periods.entry(row.folder.clone()).or_insert_with(|| {
            let folder = if place::is_gone(&row.folder) { &agent.home.data_dir } else { &row.folder };
            // Where the settings cannot be read, nothing is deleted.
            agent.config(folder).ok()?.settings.cleanup_period_days
        });
        period.is_some_and(|days| is_expired(row, i64::from(days.get()) * DAY))
    };
    let doomed: Vec<_> =
        rows.iter().filter(|row| is_expired(row, DAY) && !open.contains(&row.id) && is_due(row)).collect();
    remove_all(agent, &Subagents::among(&rows), &doomed)
}
