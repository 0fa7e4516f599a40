//! Codex's transcripts: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`. A fork holds only what is its own.

mod convert;
mod line;
mod subagents;

use std::path::{Path, PathBuf};

use convert::Converter;
use line::Meta;
pub(super) use line::is_one_document;
use serde::Deserialize;
pub(super) use subagents::Subagents;

use super::source::{Fault, Source};
use super::{Found, Transcript, builder, files_in, stem};
use crate::Family;
use crate::record::Facts;

/// The longest line of forks that is followed back.
const MAX_FORKS: usize = 200;

/// The folder that holds `sessions/`.
fn home(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with("sessions") || folder.ends_with("archived_sessions"))?.parent()
}

fn locate(thread: &str, from: &Path, others: &[PathBuf]) -> Option<(Source, Meta)> {
    let among = |paths: &[PathBuf]| {
        let named = paths.iter().filter(|path| stem(path).ends_with(thread));
        named.filter_map(|path| Source::open(path).ok()).find_map(|source| {
            let meta = Meta::of(&source).ok().filter(|meta| meta.id == thread)?;
            Some((source, meta))
        })
    };
    let folders = match home(from) {
        Some(home) => vec![home.join("sessions"), home.join("archived_sessions")],
        None => from.parent().map(Into::into).into_iter().collect(),
    };
    among(others).or_else(|| folders.iter().find_map(|folder| among(&files_in(folder).0)))
}

fn name(path: &Path, thread: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        id: String,
        thread_name: String,
    }
    let (index, mut name) = (Source::open(&home(path)?.join("session_index.jsonl")).ok()?, None);
    index.each(|named: Named| name = (named.id == thread).then_some(named.thread_name).or(name.take())).ok()?;
    name
}

pub(super) fn read(source: &Source, others: &[PathBuf], subagents: &Subagents) -> Result<Found, Fault> {
    let own = Meta::of(source)?;
    if own.is_subagent() {
        return Err(Fault::Subagent);
    }
    let mut found = Found { forked_from: own.forked_from_id.clone(), ..Found::default() };
    let (mut line, mut root) = (vec![(Source::open(&source.path)?, Meta::of(source)?, u64::MAX)], own.id.clone());
    while let Some((_, child, end)) = line.last()
        && let Some(thread) = child.history_base.as_ref().map(|base| &base.thread_id).or(child.forked_from_id.as_ref())
    {
        root.clone_from(thread);
        // A fork with no base has a copy of its history.
        let end = child.history_base.as_ref().map_or(0, |base| base.end_ordinal_exclusive.min(*end));
        match locate(thread, &source.path, others) {
            Some((source, meta)) if line.len() < MAX_FORKS => line.push((source, meta, end)),
            _ => {
                found
                    .left_out
                    .remark((end > 0).then(|| format!("its start, in thread {thread}, whose file was not found")));
                break;
            }
        }
    }
    let mut converter = Converter::default();
    for (source, _, end) in line.iter().rev().filter(|(.., end)| *end > 0) {
        converter.read(source, *end, &mut found.left_out)?;
    }
    let family = Family::derive(format!("codex {root}").as_bytes());
    let facts = Facts {
        name: name(&source.path, &own.id).or(converter.name),
        parent: own.forked_from_id.map(|parent| family.derive_session(parent.as_bytes())),
        ..builder::facts(&own.id, own.cwd.or(converter.folder), own.git["branch"].as_str().map(Into::into))
    };
    found.session = Transcript { id: family.derive_session(own.id.as_bytes()), facts, steps: converter.builder.steps };
    subagents.add(&own.id, &family, &mut found);
    Ok(found)
}
