//! A cache of one row for each session, so that listing costs one stat for each log.
//!
//! It knows how far it has read each log and reads only newer bytes. When it is missing or garbled it is rebuilt.

mod file;
mod row;
mod search;

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use rayon::prelude::*;
use row::Indexed;
pub use row::{Row, label};
pub use search::Query;
use tine_platform::{Stamp, Stat};
use tine_protocol::SessionId;

use crate::error::At;
use crate::log::Log;
use crate::{Error, Family, History, Result, Store};

/// The file's name, and the start of the name of one that is being written.
pub(crate) const CATALOG: &str = "catalog.cache";

/// The catalog is saved once catching up takes this much reading. Below that, reading again is quicker than saving.
const BYTES_WORTH_SAVING: u64 = 64 << 10;
/// Starting the thread pool costs more than reading fewer logs than this.
const MANY_LOGS: usize = 32;

#[derive(Debug, Default)]
pub struct Catalog {
    /// Newest first.
    pub rows: Vec<Row>,
    /// Logs that could not be read, and copies of logs that were merged.
    pub warnings: Vec<String>,
}

pub(crate) type Known = HashMap<Family, Indexed>;

/// What the folder of logs holds.
#[derive(Default)]
struct Listing {
    stamps: Vec<(Family, Stamp)>,
    /// A file sync's copies of logs.
    copies: Vec<(Family, PathBuf)>,
    warnings: Vec<String>,
}

impl Store {
    /// Every session of every project.
    pub fn catalog(&self) -> Result<Catalog> {
        self.catalog_from(self.read_catalog(), false)
    }

    /// The newest session that is `wanted`.
    pub fn latest(&self, wanted: impl Fn(&Row) -> bool) -> Result<Option<Row>> {
        Ok(self.catalog()?.rows.into_iter().find(wanted))
    }

    /// Brings what is `known` up to date, and saves it if that is worth while or it is `unsaved`.
    pub(crate) fn catalog_from(&self, mut known: Known, unsaved: bool) -> Result<Catalog> {
        let Listing { stamps, mut warnings, .. } = self.list_logs()?;
        let (mut current, mut stale, mut effort) = (Vec::with_capacity(known.len()), Vec::new(), 0);
        let worth_saving = if known.is_empty() { 1 } else { BYTES_WORTH_SAVING };
        for (family, stamp) in stamps {
            match known.remove(&family) {
                Some(indexed) if indexed.stamp == stamp => current.push((family, indexed)),
                old => {
                    let old = old.unwrap_or_default();
                    effort += old.effort_to_reach(&stamp);
                    stale.push((family, old));
                }
            }
        }
        let changed = unsaved || !known.is_empty() || effort >= worth_saving;
        let update = |(family, old): (Family, Indexed)| {
            let indexed = Log::open(self.log_path(&family))?.map(|log| old.update(&family, &log)).transpose()?;
            Ok(indexed.map(|indexed| (family, indexed)))
        };
        let updated: Vec<Result<_>> = match stale.len() {
            0..MANY_LOGS => stale.into_iter().map(update).collect(),
            _ => stale.into_par_iter().map(update).collect(),
        };
        for result in updated {
            match result {
                Ok(indexed) => current.extend(indexed),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        for (family, _) in current.iter().filter(|(_, indexed)| indexed.hides_a_session()) {
            let path = self.log_path(family);
            warnings.push(format!(
                "{} is damaged or from a newer Tine, so a session may be missing here. Look under all projects, \
                 upgrade Tine, or move the file away.",
                path.display()
            ));
        }
        if changed {
            self.save_catalog(&current);
        }
        let latest_own_time = self.latest_own_time();
        let mut rows: Vec<_> =
            current.into_iter().flat_map(|(_, indexed)| indexed.into_rows(latest_own_time)).collect();
        rows.sort_unstable_by(|a, b| b.recency().cmp(&a.recency()));
        Ok(Catalog { rows, warnings })
    }

    /// The sessions of one family, oldest first.
    pub fn family(&self, family: &Family) -> Result<Vec<Row>> {
        let Some(log) = Log::open(self.log_path(family))? else { return Ok(Vec::new()) };
        Ok(self.index(family, &log)?.rows.into_iter().filter(Row::is_real).collect())
    }

    /// A session's entries as its row knows them, without loading its context.
    pub fn history(&self, row: &Row) -> Result<History> {
        let log = Family::of(&row.id).map(|family| Log::open(self.log_path(&family))).transpose()?.flatten();
        let mut history = History::new(log.ok_or_else(|| Error::NotFound(row.id.0.clone()))?, None);
        history.start_at_last(&row.id, 0..row.last_at + 1)?;
        Ok(history)
    }

    /// The sessions in which a turn may be running. `status` tells for sure.
    pub fn busy(&self) -> Result<Vec<SessionId>> {
        let folder = self.turns();
        let id = |entry: fs::DirEntry| SessionId(entry.file_name().to_string_lossy().into_owned());
        match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries.and_then(|entries| entries.map(|entry| entry.map(id)).collect()).at(&folder),
        }
    }

    /// Where a session's last entry is, and how much of the log that answer covers.
    pub(crate) fn last_entry_hint(&self, log: &Log, id: &SessionId) -> Option<(u64, u64)> {
        if !log.named {
            return None;
        }
        let indexed = self.index(&Family::of(id)?, log).ok()?;
        indexed.rows.iter().find(|row| row.id == *id).map(|row| (row.last_at, indexed.read))
    }

    fn index(&self, family: &Family, log: &Log) -> Result<Indexed> {
        let old = self.saved_catalog().and_then(|saved| saved.rows(family)).unwrap_or_default();
        let effort = old.effort_to_reach(&log.stamp()?);
        let indexed = old.update(family, log)?;
        if effort >= BYTES_WORTH_SAVING {
            let mut known = self.read_catalog();
            known.insert(family.clone(), indexed.clone());
            self.save_catalog(&Vec::from_iter(known));
        }
        Ok(indexed)
    }

    /// Any new copy that a file sync has left is merged first.
    fn list_logs(&self) -> Result<Listing> {
        let listing = self.read_folder()?;
        let Some(warnings) = self.merge_copies(&listing.copies) else { return Ok(listing) };
        Ok(Listing { warnings, ..self.read_folder()? })
    }

    fn read_folder(&self) -> Result<Listing> {
        let folder = self.logs();
        let mut listing = Listing::default();
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(listing),
            entries => entries.at(&folder)?,
        };
        for entry in entries {
            let entry = entry.at(&folder)?;
            let name = entry.file_name();
            if let Some(family) = name.to_str().and_then(Family::of_log) {
                // A log that cannot be examined gets a stamp that matches nothing, and is reported when it is opened.
                let stamp = Stat::of_entry(&entry).map(|stat| stat.stamp).unwrap_or_default();
                listing.stamps.push((family, stamp));
            } else if let Some(family) = name.to_str().and_then(Family::of_copy) {
                listing.copies.push((family, entry.path()));
            }
        }
        listing.copies.sort();
        Ok(listing)
    }
}
