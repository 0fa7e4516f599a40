//! Claude Code's transcripts: `projects/KEY/SESSION.jsonl`.

mod convert;
mod folder;
mod line;
mod subagents;
mod tasks;
mod tree;

use std::collections::HashMap;
use std::path::Path;

pub(super) use folder::Folders;
use subagents::Subagent;
use tree::Tree;

use super::source::{Fault, Source};
use super::{Found, LeftOut, Transcript, builder, stem};
use crate::Family;
use crate::record::{Facts, Origin};

fn is_in_subagents_folder(path: &Path) -> bool {
    folder::agent_id(path).is_some() && path.iter().any(|part| part == "subagents")
}

pub(super) fn read(source: &Source, folders: &mut Folders) -> Result<Found, Fault> {
    if is_in_subagents_folder(&source.path) {
        return Err(Fault::Subagent);
    }
    let mut left_out = LeftOut::default();
    let (mut tree, sidechains) = Tree::read_session(source, &mut left_out)?;
    let first = tree.first_said().ok_or(if sidechains.is_empty() { Fault::Empty } else { Fault::Subagent })?;
    // A fork copies its root's records with their ids, so the first one names the family.
    let family = Family::derive(format!("claude {first}").as_bytes());
    let source_id = tree.session.take().unwrap_or_else(|| stem(&source.path));
    let id = family.derive_session(source_id.as_bytes());
    let forked_from = tree.forked_from.take().filter(|root| *root != source_id);
    let folder = folders.around(&source.path);
    let summary = tree.nodes.iter().rev().find_map(|node| folder.titles.get(&node.uuid)).cloned();
    let facts = Facts {
        name: tree.name.take(),
        title: tree.title.take().or(summary),
        parent: forked_from.as_ref().map(|root| family.derive_session(root.as_bytes())),
        pull_requests: std::mem::take(&mut tree.pull_requests),
        ..builder::facts(&source_id, tree.folder.take(), tree.git_branch.take())
    };

    let mut subagents: Vec<_> = sidechains.into_iter().filter_map(Subagent::inline).collect();
    subagents.extend(subagents::in_files(&source.path, &source_id, &tree, folder, &mut left_out));
    subagents::link(&tree, &mut subagents);
    let id_of = |subagent: &Subagent| family.derive_session(subagent.key.as_bytes());
    let started_by: HashMap<_, _> =
        subagents.iter().filter_map(|subagent| Some((subagent.meta.tool_use_id.clone()?, id_of(subagent)))).collect();
    let mut found = Found { forked_from, ..Found::default() };
    for subagent in subagents {
        found.subagents.push(Transcript {
            id: id_of(&subagent),
            facts: Facts {
                origin: Origin::Subagent,
                parent: Some(id.clone()),
                place: facts.place.clone(),
                title: subagent.meta.description,
                ..Facts::default()
            },
            steps: convert::steps(subagent.tree, &started_by, &mut left_out),
        });
        found.subagent_files.extend(subagent.file);
    }
    let steps = convert::steps(tree, &started_by, &mut left_out);
    Ok(Found { session: Transcript { id, facts, steps }, left_out, ..found })
}
