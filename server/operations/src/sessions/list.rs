//! A page of the picker. It never touches a session's folder, which may be unreachable.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use tine_config::git::Repo;
use tine_protocol::{Hit, ListParams, Scope, SessionId, Status};
use tine_session::{Error, Host, Result};
use tine_store::catalog::{Query, Row};
use tine_store::record::{Origin, Place};
use tine_store::{Family, Store};

use super::place::{is_in_project, is_listed_in};
use crate::branches::worktree;

const PAGE: usize = 50;
/// The most characters in a query.
const MAX_QUERY: usize = 1_000;
/// Sessions searched side by side before looking whether the page is full.
const WAVE: usize = 32;

/// A session as a list shows it.
pub struct Listing {
    pub row: Row,
    pub status: Status,
    /// It works in the folder that the user is in.
    pub is_here: bool,
    /// How many of its ancestors it stands under.
    pub depth: u32,
    pub hit: Option<Hit>,
}

pub struct Page {
    pub sessions: Vec<Listing>,
    /// Where the next page starts, if there is one.
    pub cursor: Option<String>,
    pub warnings: Vec<String>,
    /// The scope holds no session at all, and nothing was searched for.
    pub is_blank: bool,
    /// It is blank, though other projects have sessions.
    pub only_elsewhere: bool,
    /// The user's folder is in a git repository.
    pub in_git: bool,
    pub git_branch: Option<String>,
}

/// A row in its place in the list.
#[derive(Clone, Copy)]
struct Slot<'a> {
    row: &'a Row,
    depth: u32,
    /// The newest activity in its tree, which the list is ordered by.
    time: i64,
}

pub fn list(host: &Host, folder: &Path, params: &ListParams) -> Result<Page> {
    let typed = params.query.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let query = typed.map(parse_query).transpose()?;
    let place = Place::of(folder);
    let git_branch = Repo::find(folder).and_then(|repo| repo.branch());
    let scope = params.scope.unwrap_or_default();
    let catalog = host.store.catalog()?;
    let copies = worktree::copies_of(&catalog.rows, folder);
    let in_scope = |row: &Row| match scope {
        Scope::Archived => row.archived,
        // An archived session is out of sight, but a search finds it.
        _ if row.archived && query.is_none() => false,
        Scope::Worktree => is_listed_in(row, &place) || copies.contains(&row.folder),
        Scope::Branch => is_in_project(row, &place) && row.git_branch == git_branch,
        Scope::Repository => is_in_project(row, &place) || copies.contains(&row.folder),
        Scope::All => true,
    };
    let scripted = params.scripted == Some(true) || scope == Scope::Archived;
    let listed = |row: &Row| row.used && row.origin != Origin::Subagent && (scripted || row.origin != Origin::Script);
    let rows: Vec<_> = catalog.rows.iter().filter(|row| listed(row) && in_scope(row)).collect();
    let is_blank = rows.is_empty() && query.is_none();
    let mut page = Page {
        sessions: Vec::new(),
        cursor: None,
        warnings: catalog.warnings.clone(),
        is_blank,
        only_elsewhere: is_blank && catalog.rows.iter().any(|row| row.used && !is_in_project(row, &place)),
        in_git: place.repository.is_some(),
        git_branch,
    };
    fill(&mut page, host, &place, &rows, query.as_ref(), params)?;
    Ok(page)
}

/// Puts on the page those of `rows` that match, from the cursor on.
fn fill(
    page: &mut Page,
    host: &Host,
    place: &Place,
    rows: &[&Row],
    query: Option<&Query>,
    params: &ListParams,
) -> Result<()> {
    let slots = match query {
        Some(_) => rows.iter().map(|&row| Slot { row, depth: 0, time: row.order }).collect(),
        None => fold(rows),
    };
    let limit = params.limit.unwrap_or(PAGE).max(1);
    let mut search = match query {
        Some(query) if params.content == Some(true) => Some(Search::new(&host.store, query, rows)),
        _ => None,
    };
    let mut chosen = Vec::new();
    for index in seek(&slots, params.cursor.as_deref())?..slots.len() {
        let slot = slots[index];
        let hit = search.as_mut().and_then(|search| search.hit(&slots[index..], limit - chosen.len()));
        if hit.is_some() || query.is_none_or(|query| is_about(slot.row, query)) {
            if chosen.len() == limit {
                page.cursor = Some(cursor(&slots, index));
                break;
            }
            chosen.push((slot, hit));
        }
    }
    page.sessions = listings(host, place, chosen.iter().map(|(slot, _)| slot.row))?;
    for (listing, (slot, hit)) in page.sessions.iter_mut().zip(chosen) {
        listing.depth = slot.depth;
        listing.hit = hit;
    }
    if let Some(search) = search {
        page.warnings.extend(search.warnings);
    }
    Ok(())
}

/// The catalog's rows for a user who is in `place`.
pub(super) fn listings<'a>(
    host: &Host,
    place: &Place,
    rows: impl IntoIterator<Item = &'a Row>,
) -> Result<Vec<Listing>> {
    let busy = host.store.busy()?;
    let mut listings = Vec::new();
    for row in rows {
        let status = if busy.contains(&row.id) { host.store.status(&row.id)? } else { Status::Idle };
        listings.push(Listing { row: row.clone(), status, is_here: row.is_in(place), depth: 0, hit: None });
    }
    Ok(listings)
}

/// A search inside conversations, which reads no more logs than the page needs.
struct Search<'a> {
    store: &'a Store,
    query: &'a Query,
    /// A family shares one log, so its sessions are searched together.
    unsearched: HashMap<Option<Family>, Vec<&'a Row>>,
    hits: HashMap<SessionId, Hit>,
    warnings: Vec<String>,
}

impl<'a> Search<'a> {
    fn new(store: &'a Store, query: &'a Query, rows: &[&'a Row]) -> Self {
        let mut unsearched = HashMap::<_, Vec<_>>::new();
        for &row in rows {
            unsearched.entry(Family::of(&row.id)).or_default().push(row);
        }
        Self { store, query, unsearched, hits: HashMap::new(), warnings: Vec::new() }
    }

    /// The hit in the first of `slots`. The next ones are searched along with it, since the page has `room` for more.
    fn hit(&mut self, slots: &[Slot<'_>], room: usize) -> Option<Hit> {
        let id = &slots.first()?.row.id;
        if self.unsearched.contains_key(&Family::of(id)) {
            let families = slots.iter().take(WAVE.max(room)).map(|slot| Family::of(&slot.row.id));
            let wave: Vec<_> = families.filter_map(|family| self.unsearched.remove(&family)).flatten().collect();
            let (hits, warnings) = self.store.search(self.query, &wave);
            self.hits.extend(hits);
            self.warnings.extend(warnings);
        }
        self.hits.remove(id)
    }
}

fn parse_query(text: &str) -> Result<Query> {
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
    let mut slots = Vec::with_capacity(rows.len());
    let mut placed = vec![false; rows.len()];
    let mut stack = Vec::new();
    for newest in 0..rows.len() {
        if placed[newest] {
            continue;
        }
        // The bound is for a garbled log, in which two sessions may name each other.
        let ancestors = std::iter::successors(Some(newest), |&index| parent(index));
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
