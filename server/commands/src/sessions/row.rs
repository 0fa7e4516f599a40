//! One session in the picker, with its buttons.

use tine_export::wording;
use tine_operations::sessions::{Listing, MAX_NAME};
use tine_protocol::{Action, SessionRow};
use tine_session::text;
use tine_store::record::{Facts, Origin};

use super::Resume;
use super::archive::{Archive, Unarchive};
use super::delete::Delete;
use super::rename::Rename;
use super::star::{Star, Unstar};
use super::target::Target;
use crate::Command;

pub fn row(listing: &Listing) -> SessionRow {
    let row = &listing.row;
    let facts = row.facts();
    let model = facts.model.as_ref().map(|model| model.name.clone()).or_else(|| row.imported_model.clone());
    SessionRow {
        id: row.id.clone(),
        label: text::line(&row.label(), MAX_NAME),
        description: describe(listing, &facts, model.clone()),
        actions: actions(listing, &facts),
        alias: facts.alias,
        name: facts.name,
        folder: row.folder.clone(),
        updated: row.updated,
        git_branch: facts.git_branch,
        bytes: row.bytes,
        model,
        status: listing.status,
        starred: facts.starred,
        archived: row.archived,
        scripted: row.origin == Origin::Script,
        parent: facts.parent,
        depth: listing.depth,
        hit: listing.hit.clone(),
    }
}

fn describe(listing: &Listing, facts: &Facts, model: Option<String>) -> String {
    let row = &listing.row;
    let archived = |note: &String| if note.is_empty() { "archived".to_owned() } else { format!("archived: {note}") };
    let parts = [
        Some(wording::age(row.updated)),
        row.git_branch.clone(),
        Some(wording::size(row.bytes)),
        model,
        (row.origin == Origin::Script).then(|| "made by -p".to_owned()),
        (!listing.is_here).then(|| row.folder.display().to_string()),
        facts.archived.as_ref().map(archived),
    ];
    let parts: Vec<_> =
        parts.iter().flatten().map(|part| text::line(part, 120)).filter(|part| !part.is_empty()).collect();
    parts.join(" · ")
}

fn actions(listing: &Listing, facts: &Facts) -> Vec<Action> {
    let id = &listing.row.id;
    let star = if facts.starred {
        Unstar(Target::id(id)).action("star", "Unstar")
    } else {
        Star(Target::id(id)).action("star", "Star")
    };
    let archive = if listing.row.archived {
        Unarchive(Target::id(id)).action("archive", "Unarchive")
    } else {
        Archive::session(id).action("archive", "Archive")
    };
    vec![
        Resume::at(id, listing.hit.as_ref().map(|hit| hit.item.clone())).action("open", "Open"),
        Rename::session(id).action("rename", "Rename"),
        star,
        archive,
        Delete::session(id).action("delete", "Delete"),
    ]
}
