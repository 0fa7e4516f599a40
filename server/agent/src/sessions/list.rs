//! A page of the picker. It never touches a session's folder, which may be unreachable.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tine_config::git::Repo;
use tine_protocol::{Action, Hit, ListParams, Scope, ScopeChoice, SessionId, SessionList, SessionRow, Status};
use tine_store::Family;
use tine_store::catalog::{Query, Row};
use tine_store::record::{Origin, Place};

use super::place::{is_in_project, is_listed_in};
use super::wording;
use crate::{Agent, Error, Result, text};

const PAGE: usize = 50;
/// The most characters in a query.
const MAX_QUERY: usize = 1_000;
/// Sessions searched side by side before looking whether the page is full.
const WAVE: usize = 32;

/// A row in its place in the list.
#[derive(Clone, Copy)]
struct Slot<'a> {
    row: &'a Row,
    depth: u32,
    /// The newest activity in its tree, which the list is ordered by.
    time: i64,
}

pub fn list(agent: &Arc<Agent>, folder: &Path, params: &ListParams) -> Result<SessionList> {
    let query = params.query.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(query).transpose()?;
    let (place, scope) = (Place::of(folder), params.scope.unwrap_or_default());
    let branch = Repo::find(folder).and_then(|repo| repo.branch());
    let in_scope = |row: &Row| match scope {
        Scope::Archived => row.archived,
        // An archived session is out of sight, but a search finds it.
        _ if row.archived && query.is_none() => false,
        Scope::Worktree => is_listed_in(row, &place),
        Scope::Branch => is_in_project(row, &place) && row.git_branch == branch,
        Scope::Repository => is_in_project(row, &place),
        Scope::All => true,
    };
    let scripted = params.scripted == Some(true) || scope == Scope::Archived;
    let listed = |row: &&Row| row.used && row.origin != Origin::Subagent && (scripted || row.origin != Origin::Script);
    let catalog = agent.store.catalog()?;
    let rows: Vec<_> = catalog.rows.iter().filter(listed).filter(|row| in_scope(row)).collect();
    let slots = match query {
        Some(_) => rows.iter().map(|&row| Slot { row, depth: 0, time: row.order }).collect(),
        None => fold(&rows),
    };

    let mut list = SessionList {
        scopes: scopes(&place, branch.as_deref()),
        warnings: catalog.warnings.clone(),
        ..Default::default()
    };
    let (shown, limit) = (Rows::new(agent, &place)?, params.limit.unwrap_or(PAGE).max(1));
    let inside = query.as_ref().filter(|_| params.content == Some(true));
    let (mut hits, mut searched) = (HashMap::new(), HashSet::new());
    let mut families = HashMap::<_, Vec<_>>::new();
    if inside.is_some() {
        rows.iter().for_each(|&row| families.entry(Family::of(&row.id)).or_default().push(row));
    }
    for index in seek(&slots, params.cursor.as_deref())?..slots.len() {
        let Slot { row, depth, .. } = slots[index];
        if let Some(query) = inside.filter(|_| !searched.contains(&row.id)) {
            let next = slots[index..].iter().take(WAVE.max(limit - list.sessions.len()));
            let wave: Vec<_> = next.filter_map(|slot| families.remove(&Family::of(&slot.row.id))).flatten().collect();
            let (found, warnings) = agent.store.search(query, &wave);
            hits.extend(found);
            list.warnings.extend(warnings);
            searched.extend(wave.iter().map(|row| &row.id));
        }
        let hit = hits.remove(&row.id);
        if hit.is_some() || query.as_ref().is_none_or(|query| is_about(row, query)) {
            if list.sessions.len() == limit {
                list.cursor = Some(cursor(&slots, index));
                break;
            }
            list.sessions.push(shown.row(row, depth, hit)?);
        }
    }
    if rows.is_empty() && query.is_none() && scope != Scope::Archived {
        list.actions.push(Action::new("import", "Import from Claude Code and Codex", "/import"));
        if scope != Scope::All && catalog.rows.iter().any(|row| row.used && !is_in_project(row, &place)) {
            list.actions.push(Action::new("adopt", "Bring sessions from a folder that was moved", "/adopt"));
        }
    }
    Ok(list)
}

fn query(text: &str) -> Result<Query> {
    if text.chars().count() > MAX_QUERY {
        return Err(Error::usage(format!("A search can be {MAX_QUERY} characters at most. Give a few words.")));
    }
    Query::new(text).map_err(|error| Error::usage(format!("Cannot search for that: {error}")))
}

/// Whether what is known of a session without reading its log matches.
fn is_about(row: &Row, query: &Query) -> bool {
    let names = [&row.name, &row.title, &row.alias].into_iter().flatten();
    names.chain([&row.first_prompt]).any(|text| query.is_in(text))
        || row.archived && row.facts().archived.is_some_and(|note| query.is_in(&note))
}

/// Puts each branch after its parent, and each tree where its newest session would stand.
fn fold<'a>(rows: &[&'a Row]) -> Vec<Slot<'a>> {
    let wanted: HashSet<_> = rows.iter().filter_map(|row| row.parent.as_ref()).collect();
    let parents: HashMap<_, _> = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| wanted.contains(&row.id))
        .map(|(index, row)| (&row.id, index))
        .collect();
    let parent = |index: usize| parents.get(rows[index].parent.as_ref()?).copied();
    let mut children = HashMap::<_, Vec<_>>::new();
    for (parent, child) in (0..rows.len()).rev().filter_map(|index| Some((parent(index)?, index))) {
        children.entry(parent).or_default().push(child);
    }
    let (mut slots, mut placed, mut stack) = (Vec::with_capacity(rows.len()), vec![false; rows.len()], Vec::new());
    for newest in 0..rows.len() {
        // The bound is for a garbled log, in which two sessions may name each other.
        let ancestors = std::iter::successors(Some(newest).filter(|_| !placed[newest]), |&index| parent(index));
        stack.extend(ancestors.take(parents.len() + 1).last().map(|root| (root, 0)));
        while let Some((index, depth)) = stack.pop() {
            if !std::mem::replace(&mut placed[index], true) {
                slots.push(Slot { row: rows[index], depth, time: rows[newest].order });
                stack.extend(children.get(&index).into_iter().flatten().map(|&child| (child, depth + 1)));
            }
        }
    }
    slots
}

/// A time and how many rows of that time are passed, so that a session which moves to the top shifts no page.
fn cursor(slots: &[Slot<'_>], index: usize) -> String {
    let time = slots[index].time;
    format!("{time}+{}", index - slots.partition_point(|slot| slot.time > time))
}

fn seek(slots: &[Slot<'_>], cursor: Option<&str>) -> Result<usize> {
    let Some(cursor) = cursor else { return Ok(0) };
    let parsed = cursor.split_once('+').and_then(|(time, passed)| Some((time.parse().ok()?, passed.parse().ok()?)));
    let (time, passed): (i64, usize) =
        parsed.ok_or_else(|| Error::usage("That is not a cursor. Pass the `cursor` of the page before."))?;
    Ok(slots.partition_point(|slot| slot.time > time).saturating_add(passed))
}

fn scopes(place: &Place, branch: Option<&str>) -> Vec<ScopeChoice> {
    let in_git = place.repository.is_some();
    let choices = [
        Some((Scope::Worktree, if in_git { "This worktree" } else { "This folder" }.to_owned())),
        branch.map(|branch| (Scope::Branch, format!("Git branch {branch}"))),
        in_git.then(|| (Scope::Repository, "All worktrees".to_owned())),
        Some((Scope::All, "All projects".to_owned())),
        Some((Scope::Archived, "Archived".to_owned())),
    ];
    choices.into_iter().flatten().map(|(id, label)| ScopeChoice { id, label }).collect()
}

/// Words the catalog's rows for a user who is in `place`.
pub(super) struct Rows<'a> {
    agent: &'a Agent,
    place: &'a Place,
    busy: Vec<SessionId>,
}

impl<'a> Rows<'a> {
    pub fn new(agent: &'a Agent, place: &'a Place) -> Result<Self> {
        Ok(Self { agent, place, busy: agent.store.busy()? })
    }

    pub fn row(&self, row: &Row, depth: u32, hit: Option<Hit>) -> Result<SessionRow> {
        let (id, facts) = (&row.id, row.facts());
        let status = if self.busy.contains(id) { self.agent.store.status(id)? } else { Status::Idle };
        let model = facts.model.map(|model| model.name).or_else(|| row.imported_model.clone());
        let note = |note: &String| if note.is_empty() { "archived".to_owned() } else { format!("archived: {note}") };
        let parts = [
            Some(wording::age(row.updated)),
            row.git_branch.clone(),
            Some(wording::size(row.bytes)),
            model.clone(),
            (row.origin == Origin::Script).then(|| "made by -p".to_owned()),
            (!row.is_in(self.place)).then(|| row.folder.display().to_string()),
            facts.archived.as_ref().map(note),
        ];
        let parts: Vec<_> =
            parts.iter().flatten().map(|part| text::line(part, 120)).filter(|part| !part.is_empty()).collect();
        let at = hit.as_ref().map(|hit| format!(" --at {}", text::quote(&hit.item))).unwrap_or_default();
        let on = |action, label, command| Action::new(action, label, format!("/{command} --session {id}"));
        let actions = vec![
            Action::new("open", "Open", format!("/resume --session {id}{at}")),
            on("rename", "Rename", "rename"),
            if facts.starred { on("star", "Unstar", "unstar") } else { on("star", "Star", "star") },
            if row.archived { on("archive", "Unarchive", "unarchive") } else { on("archive", "Archive", "archive") },
            on("delete", "Delete", "delete"),
        ];
        Ok(SessionRow {
            id: id.clone(),
            alias: facts.alias,
            name: facts.name,
            label: text::line(&row.label(), super::names::MAX_NAME),
            description: parts.join(" · "),
            folder: row.folder.clone(),
            updated: row.updated,
            git_branch: facts.git_branch,
            bytes: row.bytes,
            model,
            status,
            starred: facts.starred,
            archived: row.archived,
            scripted: row.origin == Origin::Script,
            parent: facts.parent,
            depth,
            hit,
            actions,
        })
    }
}
