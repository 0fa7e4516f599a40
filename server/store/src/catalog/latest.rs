//! The newest session of some kind, without unpacking or saving the whole catalog.

use std::collections::BinaryHeap;

use super::{BYTES_WORTH_SAVING, Listing, MANY_LOGS, Row};
use crate::log::Log;
use crate::{Result, Store};

pub struct Latest {
    pub row: Option<Row>,
    /// Calling [`Store::catalog`], which can wait, would spare the next search some reading.
    pub is_behind: bool,
}

impl Store {
    /// The first of [`Store::catalog`]'s rows that is `wanted`.
    pub fn latest(&self, wanted: impl Fn(&Row) -> bool) -> Result<Latest> {
        let (saved, Listing { stamps, .. }) = self.list_logs(|| self.saved_catalog())?;
        let latest_own_time = self.latest_own_time();
        // A log that has changed may hold any time, so those come first.
        let mut logs: BinaryHeap<_> = stamps
            .iter()
            .map(|(family, stamp)| {
                let listed = saved.as_ref().and_then(|saved| saved.find(family));
                (listed.filter(|listed| listed.stamp == *stamp).map_or(i64::MAX, |listed| listed.newest), family, stamp)
            })
            .collect();
        if logs.iter().filter(|log| log.0 == i64::MAX).count() > MANY_LOGS {
            return Ok(Latest { row: self.catalog()?.rows.into_iter().find(wanted), is_behind: false });
        }
        let (mut best, mut effort) = (None::<Row>, 0);
        while let Some((newest, family, stamp)) = logs.pop() {
            if best.as_ref().is_some_and(|best| best.order > newest) {
                break;
            }
            let mut indexed = saved.as_ref().and_then(|saved| saved.rows(family)).unwrap_or_default();
            if indexed.stamp != *stamp {
                effort += indexed.effort_to_reach(stamp);
                // A log that cannot be read is reported by a listing.
                let Ok(Some(log)) = Log::open(self.log_path(family)) else { continue };
                indexed = indexed.update(family, &log).unwrap_or_default();
            }
            let rows = indexed.into_rows(latest_own_time).filter(&wanted);
            best = rows.chain(best).max_by(|a, b| a.recency().cmp(&b.recency()));
        }
        Ok(Latest { row: best, is_behind: effort >= BYTES_WORTH_SAVING })
    }
}
