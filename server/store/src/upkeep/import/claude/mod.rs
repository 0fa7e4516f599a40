//! Claude Code's transcripts: `projects/KEY/SESSION.jsonl`, with subagents in `SESSION/subagents/`.

mod convert;
mod tasks;
mod tree;

use std::collections::HashMap;

use serde::Deserialize;
use tree::Tree;

use super::source::{Fault, Source};
use super::{Found, Transcript, builder, files_in};
use crate::Family;
use crate::record::{Facts, Origin};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SubagentMeta {
    tool_use_id: Option<String>,
    description: Option<String>,
}

pub(super) fn read(source: &Source) -> Result<Found, Fault> {
    let (mut tree, damage) = Tree::read(source, false)?;
    let first = tree.first_said().ok_or(if tree.has_sidechain { Fault::Subagent } else { Fault::Empty })?;
    // A fork copies its root's records with their ids, so the first one names the family.
    let family = Family::derive(format!("claude {first}").as_bytes());
    let source_id = tree.session.take().unwrap_or_else(|| source.stem());
    let id = family.derive_session(source_id.as_bytes());
    let forked_from = tree.forked_from.take().filter(|root| *root != source_id);
    let facts = Facts {
        name: tree.name.take(),
        title: tree.title.take(),
        parent: forked_from.as_ref().map(|root| family.derive_session(root.as_bytes())),
        pull_requests: std::mem::take(&mut tree.pull_requests),
        ..builder::facts(&source_id, tree.folder.take(), tree.git_branch.take())
    };

    let mut found = Found { forked_from, left_out: damage.into_iter().collect(), ..Found::default() };
    let mut started_by = HashMap::new();
    let folder = source.path.with_extension("").join("subagents");
    let (files, faults) = if folder.is_dir() { files_in(&folder) } else { Default::default() };
    found.left_out.extend(faults.iter().map(|(path, fault)| format!("{}: {fault}", path.display())));
    for path in files {
        let meta = Source::open(&path.with_extension("meta.json")).and_then(|meta| meta.first());
        let SubagentMeta { tool_use_id, description } = meta.ok().flatten().unwrap_or_default();
        match Source::open(&path).and_then(|source| Ok((source.stem(), Tree::read(&source, true)?))) {
            Ok((stem, (tree, damage))) => {
                let subagent = family.derive_session(stem.as_bytes());
                started_by.extend(tool_use_id.map(|call| (call, subagent.clone())));
                found.left_out.extend(damage.map(|damage| format!("in {stem}, {damage}")));
                let (origin, parent, place) = (Origin::Subagent, Some(id.clone()), facts.place.clone());
                let facts = Facts { origin, parent, place, title: description, ..Facts::default() };
                found.subagents.push(Transcript {
                    id: subagent,
                    facts,
                    steps: convert::steps(tree, &HashMap::new()).0,
                });
            }
            Err(fault) => found.left_out.push(format!("{}: {fault}", path.display())),
        }
    }
    let (steps, rewound) = convert::steps(tree, &started_by);
    match rewound {
        0 => {}
        1 => found.left_out.push("1 prompt that was rewound".to_owned()),
        _ => found.left_out.push(format!("{rewound} prompts that were rewound")),
    }
    Ok(Found { session: Transcript { id, facts, steps }, ..found })
}
