//! A subagent of Codex has a rollout of its own, whose first line names the thread that started it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use tine_protocol::SessionId;

use super::convert::Converter;
use super::line::Meta;
use crate::Family;
use crate::record::{Facts, Origin, Record};
use crate::upkeep::import::source::Source;
use crate::upkeep::import::{Found, Step, Transcript, stem};

/// For each thread, the ids and files of those that it started.
pub struct Subagents(HashMap<String, Vec<(String, PathBuf)>>);

impl Subagents {
    /// A file that cannot be read is reported when it is imported.
    pub fn among(files: &[PathBuf]) -> Self {
        let mut started = HashMap::<_, Vec<_>>::new();
        for path in files.iter().filter(|path| stem(path).starts_with("rollout-")) {
            if let Ok(meta) = Source::open(path).and_then(|source| Meta::of(&source))
                && let Some(starter) = meta.starter()
            {
                started.entry(starter.to_owned()).or_default().push((meta.id.clone(), path.clone()));
            }
        }
        Self(started)
    }

    /// Adds the subagents of `thread`, and theirs, to its session.
    pub(super) fn add(&self, thread: &str, family: &Family, found: &mut Found) {
        let mut pending = vec![thread];
        let mut seen = HashSet::from([thread]);
        while let Some(starter) = pending.pop() {
            for (thread, path) in self.0.get(starter).into_iter().flatten() {
                if !seen.insert(thread) {
                    continue;
                }
                let mut converter = Converter::default();
                if Source::open(path).and_then(|source| converter.read(&source, u64::MAX, &mut found.left_out)).is_err()
                {
                    continue;
                }
                let id = family.derive_session(thread.as_bytes());
                let parent = family.derive_session(starter.as_bytes());
                let mut transcripts = found.subagents.iter_mut().chain(std::iter::once(&mut found.session));
                if let Some(transcript) = transcripts.find(|transcript| transcript.id == parent) {
                    link(&mut transcript.steps, thread, &id);
                }
                let place = found.session.facts.place.clone();
                let facts = Facts { origin: Origin::Subagent, parent: Some(parent), place, ..Facts::default() };
                found.subagents.push(Transcript { id, facts, steps: converter.builder.steps });
                found.subagent_files.push(path.clone());
                pending.push(thread);
            }
        }
    }
}

/// The call that started a thread is the first whose result gives its id.
fn link(steps: &mut [Step], thread: &str, subagent: &SessionId) {
    for step in steps {
        if let Record::Result(result) = &mut step.record
            && result.output.text.contains(thread)
        {
            result.session = Some(subagent.clone());
            return;
        }
    }
}
