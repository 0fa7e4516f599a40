//! Deleting the sessions that have not been used for a while.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use tine_export::wording::DAY;
use tine_export::{Export, Format, Subagents};
use tine_protocol::Status;
use tine_session::{Client, Error, Host, Result, Session, text};
use tine_store::Family;
use tine_store::catalog::Row;
use tine_store::record::{Origin, Place};

use super::delete;
use super::list::{Listing, listings};
use crate::branches::worktree;

#[derive(Clone, clap::Args)]
pub struct Prune {
    /// Sessions last used longer ago than this, such as 90d, 12h, 6w or 1y
    #[arg(long, value_name = "AGE")]
    pub older_than: Age,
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

/// Such as `90d`. A bare number is days. It prints as it was typed.
#[derive(Clone, Debug)]
pub struct Age {
    typed: String,
    milliseconds: i64,
}

impl FromStr for Age {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        const ADVICE: &str = "give a whole number and one of s, min, h, d, w, mo and y, such as 90d";
        let (number, unit) = typed.split_at(typed.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(typed.len()));
        let unit = match unit.trim().to_lowercase().as_str() {
            "s" | "second" | "seconds" => 1_000,
            "min" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => DAY / 24,
            "" | "d" | "day" | "days" => DAY,
            "w" | "week" | "weeks" => 7 * DAY,
            "mo" | "month" | "months" => 30 * DAY,
            "y" | "year" | "years" => 365 * DAY,
            _ => return Err(ADVICE),
        };
        let milliseconds = number.parse::<i64>().ok().and_then(|number| number.checked_mul(unit)).ok_or(ADVICE)?;
        Ok(Self { typed: typed.to_owned(), milliseconds })
    }
}

impl fmt::Display for Age {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.typed.fmt(formatter)
    }
}

pub(super) fn is_expired(row: &Row, age: i64) -> bool {
    row.updated <= text::now().saturating_sub(age) && row.origin != Origin::Subagent && !row.facts().starred
}

#[derive(Default)]
pub struct Pruned {
    pub deleted: usize,
    pub kept: Vec<Kept>,
    /// Says that files which a crash left half restored were put back first.
    pub recovered: Option<String>,
}

/// Sessions that were to go together, and are still there.
pub struct Kept {
    pub sessions: Vec<Row>,
    pub why: Error,
}

impl Prune {
    fn takes(&self, row: &Row, place: &Place) -> bool {
        (self.all || row.is_in(place)) && is_expired(row, self.older_than.milliseconds)
    }

    /// The sessions that would be deleted.
    pub fn plan(&self, host: &Host, folder: &Path) -> Result<Vec<Listing>> {
        let rows = host.store.catalog()?.rows;
        let place = Place::of(folder);
        let mut old = listings(host, &place, rows.iter().filter(|row| row.used && self.takes(row, &place)))?;
        old.retain(|listing| listing.status == Status::Idle);
        Ok(old)
    }

    /// Deletes those of `planned` that have not been used or starred since, and old sessions that hold nothing.
    pub fn apply(&self, client: &Arc<Client>, folder: &Path, planned: &[Listing]) -> Result<Pruned> {
        let recovered = delete::prepare(client, folder)?;
        let rows = client.host.store.catalog()?.rows;
        let place = Place::of(folder);
        let subagents = Subagents::among(&rows);
        let planned: HashSet<_> = planned.iter().map(|listing| &listing.row.id).collect();
        // An editor may have an empty session open, so only one that has been empty for a day goes.
        let agreed = |row: &Row| if row.used { planned.contains(&row.id) } else { is_expired(row, DAY) };
        let doomed: Vec<_> = rows.iter().filter(|row| self.takes(row, &place) && agreed(row)).collect();
        if let Some(backup) = &self.backup {
            let backup = client.host.home.resolve(folder, backup);
            let cannot =
                |error| Error::failed(format!("Cannot make {}: {error}. Nothing was deleted.", backup.display()));
            tine_platform::private::create_dir(&backup).map_err(cannot)?;
            for row in doomed.iter().filter(|row| row.used) {
                back_up(&client.open(&row.id)?, &subagents, &backup)?;
            }
        }
        Ok(Pruned { recovered, ..remove_all(client, &subagents, &doomed)? })
    }
}

fn back_up(session: &Session, subagents: &Subagents<'_>, folder: &Path) -> Result<()> {
    let id = session.id();
    let mut path = folder.join(format!("{id}.bundle"));
    let mut attempt = 0;
    // An earlier backup of the same session is never replaced.
    while path.symlink_metadata().is_ok() {
        attempt += 1;
        path = folder.join(format!("{attempt}-{id}.bundle"));
    }
    Export { session, format: Format::Bundle, mask: false, subagents: Some(subagents) }.save(&path, false)?;
    Ok(())
}

/// A session that has been used or starred since its row was read stays.
pub(super) fn remove_all(client: &Arc<Client>, subagents: &Subagents<'_>, doomed: &[&Row]) -> Result<Pruned> {
    let host = &client.host;
    let mut pruned = Pruned::default();
    for batch in batches(host, doomed)? {
        if host.closing.is_cancelled() {
            break;
        }
        match remove_batch(client, subagents, &batch) {
            Ok(()) => pruned.deleted += batch.iter().filter(|row| row.used).count(),
            Err(why) => pruned.kept.push(Kept { sessions: batch.into_iter().cloned().collect(), why }),
        }
    }
    if !doomed.is_empty() {
        host.store.purge_catalog()?;
    }
    Ok(pruned)
}

/// The sessions of a family go together, so that its log is rewritten only once. Two kinds go singly and last: one in a
/// worktree, whose removal depends on who is left, and one that may be running, which would keep its whole family.
fn batches<'a>(host: &Host, doomed: &[&'a Row]) -> Result<Vec<Vec<&'a Row>>> {
    let busy = host.store.busy()?;
    let mut families = BTreeMap::<_, Vec<_>>::new();
    let mut singles = BTreeMap::new();
    for &row in doomed {
        if worktree::of(&row.facts()).is_some() || busy.contains(&row.id) {
            singles.insert(&row.id, vec![row]);
        } else {
            families.entry(Family::of(&row.id)).or_default().push(row);
        }
    }
    Ok(families.into_values().chain(singles.into_values()).collect())
}

fn remove_batch(client: &Arc<Client>, subagents: &Subagents<'_>, batch: &[&Row]) -> Result<()> {
    let sessions: Vec<_> = batch.iter().map(|row| (&row.id, row.facts())).collect();
    for (id, facts) in &sessions {
        if worktree::of(facts).is_some() {
            worktree::check_removable(&client.open(id)?)?;
        }
    }
    let last = batch.iter().filter_map(|row| Some((&row.id, row.last?))).collect();
    delete::remove(client, &sessions, subagents, &last)
}
