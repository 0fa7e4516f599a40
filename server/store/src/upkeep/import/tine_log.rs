//! A log that is not the store's own: a file sync's copy, or one from another machine. It gives what a bundle would.

use std::path::Path;

use super::bundle::{portable, portable_facts};
use super::{Fault, Found, Step, Transcript};
use crate::log::Log;
use crate::record::Kind;
use crate::upkeep::outline::Outline;
use crate::{FORMAT, Family, History};

/// Its sessions, each before its branches.
pub(crate) fn read(path: &Path) -> Result<Vec<Found>, Fault> {
    let log = Log::read_only(path.to_owned())?;
    if log.header.tine > FORMAT {
        return Err(Fault::Newer(log.header.tine));
    }
    let outline = Outline::read(&log)?;
    let mut all = Vec::new();
    for id in outline.sessions().filter(|id| Family::of(id).is_some()) {
        let Some(tip) = outline.tip(id) else { continue };
        let mut history = History::new(log.clone(), outline.link(tip));
        let facts = portable_facts(history.clone().state()?.facts);
        let entries = history.all(|_| true)?;

        let mut found = Found { is_from_tine: true, ..Found::default() };
        found.left_out.remark(history.damage()?);
        let written = outline.heads().filter(|head| head.session == *id && head.kind == Kind::Prompt).count();
        let live = entries.iter().filter(|entry| entry.head.session == *id && entry.head.kind == Kind::Prompt).count();
        found.left_out.rewound(written.saturating_sub(live));
        let steps = entries
            .into_iter()
            .filter_map(|entry| Some(Step { id: entry.id(), time: entry.head.time, record: portable(entry.record)? }));
        found.session = Transcript { id: id.clone(), facts, steps: steps.collect() };
        all.push(found);
    }
    if all.is_empty() { Err(Fault::Empty) } else { Ok(all) }
}
