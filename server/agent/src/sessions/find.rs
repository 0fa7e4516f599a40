//! From what the user typed to the session that they mean.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use tine_protocol::SessionId;
use tine_store::Family;
use tine_store::catalog::Row;
use tine_store::record::{Fact, Facts, Origin, Place};

use super::list::Rows;
use super::place::{is_in_project, is_listed_in};
use super::pull_requests::PullRequest;
use crate::{Agent, Error, Result, Session, text};

/// The most characters in an id that the caller chooses.
pub(super) const MAX_ID: usize = 256;
/// Candidates named in the message about an ambiguous name.
const NAMED: usize = 20;

/// Which session the user means.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// An id, a name or a title.
    Any(String),
    Id(String),
    Name(String),
    PullRequest(String),
    Latest,
    /// `--session-id`: resume it, or else start it.
    Chosen(String),
}

pub fn find(agent: &Arc<Agent>, folder: &Path, wanted: &Wanted) -> Result<Arc<Session>> {
    find_with_notice(agent, folder, wanted).map(|(session, _)| session)
}

/// Also gives a notice when a chosen id started a new session although another folder has that id.
pub fn find_with_notice(agent: &Arc<Agent>, folder: &Path, wanted: &Wanted) -> Result<(Arc<Session>, Option<String>)> {
    let finder = Finder { agent, place: Place::of(folder) };
    let found = match wanted {
        Wanted::Latest => finder.latest(),
        Wanted::PullRequest(text) => finder.pull_request(text),
        Wanted::Chosen(alias) => return finder.chosen(alias),
        Wanted::Id(text) => finder.by_text(text.trim(), true, false),
        Wanted::Name(text) => finder.by_text(text.trim(), false, true),
        Wanted::Any(text) => finder.by_text(text.trim(), true, true),
    };
    Ok((found?, None))
}

/// The fact that gives a branch of `session` an id of the caller's choosing, unless its project has that id already.
pub fn unused_id(session: &Session, alias: &str) -> Result<Fact> {
    let alias = check_id(alias)?;
    match (Finder { agent: &session.agent, place: Place::of(&session.folder()) }).with_id(alias)? {
        Some(_) => {
            Err(Error::usage(format!("The session ID {alias} is in use. Choose another, or resume it with -r.")))
        }
        None => Ok(Fact::Alias(alias.to_owned())),
    }
}

fn check_id(alias: &str) -> Result<&str> {
    let fault = match alias.trim() {
        "" => "is empty".to_owned(),
        alias if alias.chars().count() > MAX_ID => format!("is longer than {MAX_ID} characters"),
        alias if alias.contains(char::is_control) => "has a control character".to_owned(),
        alias if alias.split('/').any(|part| part == "..") => "looks like a path".to_owned(),
        alias => return Ok(alias),
    };
    Err(Error::usage(format!("That session ID {fault}. Choose one such as review-20270101.")))
}

fn not_found(text: &str) -> Error {
    tine_store::Error::NotFound(text::line(text, MAX_ID)).into()
}

/// A generated id is found here only if its session came out of a copy of its log while the catalog was read.
fn has_id(row: &Row, id: &str) -> bool {
    row.alias.as_deref() == Some(id) || row.id.0 == id
}

fn other_project(row: &Row, how: &str) -> String {
    format!("The project {} has a session {how}: {}", row.folder.display(), super::resume_command(&row.id))
}

/// The id of the session that `alias` starts in `folder`. An earlier `attempt` may have moved to another project.
fn derive(folder: &Path, alias: &str, attempt: u32) -> SessionId {
    let seed = [folder.as_os_str().as_bytes(), alias.as_bytes(), &attempt.to_le_bytes()].join(&0);
    Family::derive(&seed).derive_session(&seed)
}

struct Finder<'a> {
    agent: &'a Arc<Agent>,
    place: Place,
}

impl Finder<'_> {
    fn rows(&self) -> Result<Vec<Row>> {
        let mut rows = self.agent.store.catalog()?.rows;
        rows.retain(|row| row.origin != Origin::Subagent);
        Ok(rows)
    }

    fn open(&self, id: &SessionId) -> Result<Option<Arc<Session>>> {
        match self.agent.open(id) {
            Err(Error::Store(tine_store::Error::NotFound(_))) => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// The session with a generated id, or one that was started here under a chosen id. It reads no catalog.
    fn directly(&self, text: &str) -> Result<Option<Arc<Session>>> {
        if let Some(session) = self.open(&SessionId(text.to_ascii_lowercase()))? {
            return Ok(Some(session));
        }
        let derived = self.open(&derive(&self.place.folder, text, 0))?;
        Ok(derived.filter(|session| session.folder() == self.place.folder))
    }

    fn latest(&self) -> Result<Arc<Session>> {
        let here = |row: &Row| {
            (row.used || row.cleared) && !row.archived && row.origin != Origin::Subagent && row.is_in(&self.place)
        };
        let (store, scripted) = (&self.agent.store, self.agent.options.scripted);
        let latest = store.latest(|row| here(row) && (scripted || row.origin != Origin::Script))?;
        match latest {
            Some(row) => self.agent.open(&row.id),
            None => {
                let scripted = store.latest(here)?.map(|row| super::resume_command(&row.id));
                let next = scripted.map_or_else(
                    || "`tine sessions list --all` shows those of every project.".to_owned(),
                    |command| format!("Sessions made by -p are left out; `{command}` resumes the last of them."),
                );
                Err(Error::failed(format!("No conversation found to continue in this folder. {next}")))
            }
        }
    }

    /// The session that goes by `alias` here.
    fn with_id(&self, alias: &str) -> Result<Option<Arc<Session>>> {
        match self.directly(alias)? {
            Some(session) => Ok(Some(session)),
            None => self.first_here(&self.going_by(alias)?),
        }
    }

    /// The sessions of every folder that have this id.
    fn going_by(&self, id: &str) -> Result<Vec<Row>> {
        let mut rows = self.rows()?;
        rows.retain(|row| has_id(row, id));
        Ok(rows)
    }

    fn first_here(&self, rows: &[Row]) -> Result<Option<Arc<Session>>> {
        rows.iter().find(|row| row.is_in(&self.place)).map(|row| self.agent.open(&row.id)).transpose()
    }

    /// The session in the log that `text` is the name or path of, with or without its extension.
    fn in_log(&self, text: &str) -> Result<Option<Arc<Session>>> {
        let name = Path::new(text).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let of_file = Family::of_log(&name).or_else(|| Family::of_copy(&name));
        let Some(family) = of_file.clone().or_else(|| Family::parse(&name)) else { return Ok(None) };
        let catalog = self.agent.store.catalog()?;
        let mut rows: Vec<_> =
            catalog.rows.iter().filter(|row| Family::of(&row.id).as_ref() == Some(&family)).collect();
        if rows.iter().any(|row| row.origin != Origin::Subagent) {
            rows.retain(|row| row.origin != Origin::Subagent);
        }
        if let Some(session) = self.only(rows, text)? {
            return Ok(Some(session));
        }
        let next = match catalog.warnings.iter().find(|warning| warning.contains(&family.to_string())) {
            Some(fault) => fault.clone(),
            None if of_file.is_some() => "Tine has no such log. `tine sessions import FILE` brings one in.".to_owned(),
            None => return Ok(None),
        };
        Err(Error::failed(format!("{}\n{next}", not_found(text))))
    }

    fn chosen(&self, alias: &str) -> Result<(Arc<Session>, Option<String>)> {
        if let Some(session) = self.in_log(alias.trim())? {
            return Ok((session, None));
        }
        let alias = check_id(alias)?;
        if let Some(session) = self.directly(alias)? {
            return Ok((session, None));
        }
        let namesakes = self.going_by(alias)?;
        if let Some(session) = self.first_here(&namesakes)? {
            return Ok((session, None));
        }
        let notice = namesakes.first().map(|row| {
            format!("This folder had no session {alias}, so this is a new one. {}", other_project(row, "with that id"))
        });
        Ok((self.start(alias)?, notice))
    }

    fn start(&self, alias: &str) -> Result<Arc<Session>> {
        let mut attempt = 0;
        loop {
            let id = derive(&self.place.folder, alias, attempt);
            match self.open(&id)? {
                Some(session) if session.folder() == self.place.folder => return Ok(session),
                Some(_) => attempt += 1,
                None => {
                    let facts = Facts { alias: Some(alias.to_owned()), ..self.agent.facts(&self.place.folder) };
                    return Ok(self.agent.adopt(self.agent.store.create(id, facts)?));
                }
            }
        }
    }

    fn by_text(&self, text: &str, as_id: bool, as_name: bool) -> Result<Arc<Session>> {
        if as_id && let Some(session) = self.in_log(text)? {
            return Ok(session);
        }
        if as_id && let Some(session) = self.directly(text)? {
            return Ok(session);
        }
        let (rows, lower) = (self.rows()?, text::line(text, usize::MAX).to_lowercase());
        let like = |name: Option<&str>| as_name && name.is_some_and(|name| name.to_lowercase() == lower);
        let by_alias = |row: &Row| as_id && has_id(row, text);
        let ways: [&dyn Fn(&Row) -> bool; 5] = [
            &by_alias,
            &|row| as_name && row.name.as_deref() == Some(text),
            &|row| like(row.name.as_deref()),
            &|row| like(row.title.as_deref()),
            &|row| row.used && like(Some(&row.label())),
        ];
        for way in ways {
            if let Some(session) = self.nearest(&rows, text, way)? {
                return Ok(session);
            }
        }
        // A UUID, such as the id of an imported session, is as good as a generated id.
        if Family::of(&SessionId(lower.clone())).is_some()
            && let Some(session) = self.only(rows.iter().filter(|row| by_alias(row)).collect(), text)?
        {
            return Ok(session);
        }
        if let Some(family) = Family::of(&SessionId(lower.clone())).map(|family| family.to_string())
            && let Some(fault) = self.agent.store.catalog()?.warnings.iter().find(|warning| warning.contains(&family))
        {
            return Err(Error::failed(format!("{}\n{fault}", not_found(text))));
        }
        let by_id = rows.iter().find(|row| by_alias(row)).map(|row| other_project(row, "with that id"));
        let by_name = rows.iter().find(|row| like(row.name.as_deref())).map(|row| other_project(row, "of that name"));
        match by_id.or(by_name) {
            Some(hint) => Err(Error::failed(format!("{}\n{hint}", not_found(text)))),
            None => Err(not_found(text)),
        }
    }

    fn pull_request(&self, text: &str) -> Result<Arc<Session>> {
        let (wanted, rows) = (PullRequest::parse(text)?, self.rows()?);
        let links = |row: &Row| {
            row.facts().pull_requests.iter().filter_map(|link| PullRequest::parse(link).ok()).collect::<Vec<_>>()
        };
        let found = match self.nearest(&rows, text, &|row| links(row).iter().any(|link| link.may_be(&wanted)))? {
            None if wanted.has_url() => {
                self.only(rows.iter().filter(|row| links(row).iter().any(|link| link.is(&wanted))).collect(), text)?
            }
            found => found,
        };
        found.ok_or_else(|| {
            Error::failed(format!(
                "No conversation is linked to pull request {wanted}. `/pr {wanted}` in a session links it."
            ))
        })
    }

    /// Looks in this folder, then in the rest of its project.
    fn nearest(&self, rows: &[Row], text: &str, fits: &dyn Fn(&Row) -> bool) -> Result<Option<Arc<Session>>> {
        let fitting = rows.iter().filter(|row| is_in_project(row, &self.place) && fits(row));
        let (here, near): (Vec<_>, Vec<_>) = fitting.partition(|row| is_listed_in(row, &self.place));
        self.only(if here.is_empty() { near } else { here }, text)
    }

    /// An archived session counts only when no other fits.
    fn only(&self, mut rows: Vec<&Row>, text: &str) -> Result<Option<Arc<Session>>> {
        if rows.iter().any(|row| !row.archived) {
            rows.retain(|row| !row.archived);
        }
        if rows.len() < 2 {
            return rows.first().map(|row| self.agent.open(&row.id)).transpose();
        }
        let shown = Rows::new(self.agent, &self.place)?;
        let candidates = rows.iter().map(|row| shown.row(row, 0, None)).collect::<Result<Vec<_>>>()?;
        let line = |row: &tine_protocol::SessionRow| format!("\n  {}  {}  ({})", row.id, row.label, row.description);
        let lines: String = candidates.iter().take(NAMED).map(line).collect();
        let message =
            format!("{} sessions match \"{}\". Give one of their ids:{lines}", rows.len(), text::line(text, MAX_ID));
        Err(Error::Ambiguous { message, candidates })
    }
}
