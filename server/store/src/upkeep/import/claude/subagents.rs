//! Finding a session's subagents, and the call that started each.
//!
//! Version 1 of Claude Code writes them into the session's own file, 2.0 beside it, and 2.1 into `SESSION/subagents/`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tine_model::Call;

use super::folder::{Folder, agent_id};
use super::tree::Tree;
use crate::upkeep::import::source::{Fault, Source};
use crate::upkeep::import::{LeftOut, files_in, stem};

pub(super) struct Subagent {
    /// Tells it from the others of its family.
    pub key: String,
    pub tree: Tree,
    pub file: Option<PathBuf>,
    pub meta: Meta,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Meta {
    /// The call that started it.
    pub tool_use_id: Option<String>,
    pub description: Option<String>,
}

impl Subagent {
    /// One whose records stand in the session's own file.
    pub fn inline(tree: Tree) -> Option<Self> {
        Some(Self { key: tree.first_said()?.to_owned(), tree, file: None, meta: Meta::default() })
    }

    fn read(path: &Path, left_out: &mut LeftOut) -> Result<Self, Fault> {
        let tree = Tree::read_subagent(&Source::open(path)?, left_out)?;
        let meta = Source::open(&path.with_extension("meta.json")).and_then(|meta| meta.whole());
        Ok(Self { key: stem(path), tree, file: Some(path.to_owned()), meta: meta.ok().flatten().unwrap_or_default() })
    }
}

/// Those that lie in the session's folder or name the session, and those that its results or theirs name.
pub(super) fn in_files(
    transcript: &Path,
    session_id: &str,
    tree: &Tree,
    folder: &Folder,
    left_out: &mut LeftOut,
) -> Vec<Subagent> {
    let own_folder = transcript.with_extension("").join("subagents");
    let (mut files, faults) = if own_folder.is_dir() { files_in(&own_folder) } else { Default::default() };
    left_out.remark(faults.iter().map(|(path, fault)| format!("{}: {fault}", path.display())));
    files.extend(folder.agents_of.get(session_id).into_iter().flatten().cloned());
    let mut named: Vec<_> = tree.agent_calls.keys().cloned().collect();
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    loop {
        let path = if let Some(path) = files.pop() {
            path
        } else if let Some(id) = named.pop() {
            let Some(path) = folder.agents.get(&id) else {
                left_out.count("subagents whose file was not found", 1);
                continue;
            };
            path.clone()
        } else {
            return found;
        };
        if !seen.insert(stem(&path)) {
            continue;
        }
        match Subagent::read(&path, left_out) {
            // A workflow keeps its journal in the same folder.
            Ok(subagent) if subagent.tree.first_said().is_none() => {}
            Ok(subagent) => {
                named.extend(subagent.tree.agent_calls.keys().cloned());
                found.push(subagent);
            }
            Err(fault) => left_out.remark([format!("{}: {fault}", path.display())]),
        }
    }
}

/// Fills in the call and description of each subagent that has no file to say them. A result may name it; failing that,
/// it belongs to the first free call that gave its prompt.
pub(super) fn link(session: &Tree, subagents: &mut [Subagent]) {
    let trees = || subagents.iter().map(|subagent| &subagent.tree).chain([session]);
    let by_agent: HashMap<_, _> = trees().flat_map(|tree| tree.agent_calls.clone()).collect();
    let calls: Vec<Call> =
        trees().flat_map(Tree::calls).filter(|call| call.input.contains_key("prompt")).cloned().collect();
    for subagent in subagents.iter_mut().filter(|subagent| subagent.meta.tool_use_id.is_none()) {
        let id = subagent.file.as_deref().and_then(agent_id);
        subagent.meta.tool_use_id = id.and_then(|id| by_agent.get(&id).cloned());
    }
    let mut taken: HashSet<_> = subagents.iter().filter_map(|subagent| subagent.meta.tool_use_id.clone()).collect();
    for Subagent { tree, meta, .. } in subagents {
        let started_it = |call: &&Call| match &meta.tool_use_id {
            Some(id) => call.id == *id,
            None => !taken.contains(&call.id) && call.input["prompt"].as_str() == Some(tree.first_prompt()),
        };
        let Some(call) = calls.iter().find(started_it) else { continue };
        taken.insert(call.id.clone());
        meta.tool_use_id = Some(call.id.clone());
        if meta.description.is_none() {
            meta.description = call.input.get("description").and_then(|text| text.as_str()).map(Into::into);
        }
    }
}
