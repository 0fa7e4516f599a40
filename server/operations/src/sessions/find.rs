//! From what the user typed to the session that they mean.

use std::path::Path;
use std::sync::Arc;

use tine_engine::pull_requests::PullRequest;
use tine_protocol::SessionId;
use tine_session::{Client, Error, Result, Session, text};
use tine_store::Family;
use tine_store::catalog::Row;
use tine_store::record::{Fact, Facts, Origin, Place};

use super::labels::{MAX_ID, check_id, resume_command};
use super::list::{Listing, listings};
use super::place::{is_in_project, is_listed_in};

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

/// Why no session was found.
pub enum FindError {
    /// Several fit equally well.
    Ambiguous {
        typed: String,
        candidates: Vec<Listing>,
    },
    Other(Error),
}

impl<E: Into<Error>> From<E> for FindError {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

/// What typed text may be taken for.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Id,
    Name,
    Either,
}

pub fn find(client: &Arc<Client>, folder: &Path, wanted: &Wanted) -> Result<Session, FindError> {
    find_with_namesake(client, folder, wanted).map(|(session, _)| session)
}

/// If a chosen id started a new session, this also gives a session of another folder that has that id.
pub fn find_with_namesake(
    client: &Arc<Client>,
    folder: &Path,
    wanted: &Wanted,
) -> Result<(Session, Option<Row>), FindError> {
    let finder = Finder { client, place: Place::of(folder) };
    let session = match wanted {
        Wanted::Latest => finder.latest()?,
        Wanted::PullRequest(text) => finder.pull_request(text)?,
        Wanted::Chosen(alias) => return finder.chosen(alias),
        Wanted::Id(text) => finder.by_text(text.trim(), Reading::Id)?,
        Wanted::Name(text) => finder.by_text(text.trim(), Reading::Name)?,
        Wanted::Any(text) => finder.by_text(text.trim(), Reading::Either)?,
    };
    Ok((session, None))
}

/// The fact that gives a branch of `session` an id of the caller's choosing, unless its project has that id already.
pub fn unused_id(session: &Session, alias: &str) -> Result<Fact> {
    let alias = check_id(alias)?;
    let finder = Finder { client: &session.client, place: Place::of(&session.folder()) };
    if finder.with_id(alias)?.is_some() {
        return Err(Error::usage(format!("The session ID {alias} is in use. Choose another, or resume it with -r.")));
    }
    Ok(Fact::Alias(alias.to_owned()))
}

fn not_found(text: &str) -> Error {
    tine_store::Error::NotFound(text::line(text, MAX_ID)).into()
}

fn not_found_because(text: &str, hint: &str) -> FindError {
    Error::failed(format!("{}\n{hint}", not_found(text))).into()
}

/// A generated id is found here only if its session came out of a copy of its log while the catalog was read.
fn has_id(row: &Row, id: &str) -> bool {
    row.alias.as_deref() == Some(id) || row.id.0 == id
}

/// The id of the session that `alias` starts in `folder`. An earlier `attempt` may have moved to another project.
fn derive(folder: &Path, alias: &str, attempt: u32) -> SessionId {
    let seed = [folder.as_os_str().as_encoded_bytes(), alias.as_bytes(), &attempt.to_le_bytes()].join(&0);
    Family::derive(&seed).derive_session(&seed)
}

struct Finder<'a> {
    client: &'a Arc<Client>,
    place: Place,
}

impl Finder<'_> {
    fn rows(&self) -> Result<Vec<Row>> {
        let mut rows = self.client.host.store.catalog()?.rows;
        rows.retain(|row| row.origin != Origin::Subagent);
        Ok(rows)
    }

    fn open(&self, id: &SessionId) -> Result<Option<Session>> {
        match self.client.open(id) {
            Err(Error::Store(tine_store::Error::NotFound(_))) => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// The session with a generated id, or one that was started here under a chosen id. It reads no catalog.
    fn directly(&self, text: &str) -> Result<Option<Session>> {
        if let Some(session) = self.open(&SessionId(text.to_ascii_lowercase()))? {
            return Ok(Some(session));
        }
        let derived = self.open(&derive(&self.place.folder, text, 0))?;
        Ok(derived.filter(|session| session.folder() == self.place.folder))
    }

    fn latest(&self) -> Result<Session> {
        let here = |row: &Row| {
            (row.used || row.cleared) && !row.archived && row.origin != Origin::Subagent && row.is_in(&self.place)
        };
        let store = &self.client.host.store;
        let scripted = self.client.origin == Origin::Script;
        let latest = store.latest(|row| here(row) && (scripted || row.origin != Origin::Script))?;
        match latest {
            Some(row) => self.client.open(&row.id).map(crate::review::inline_edit::conversation_of),
            None => {
                let scripted = store.latest(here)?.map(|row| resume_command(&row.id));
                let next = scripted.map_or_else(
                    || "`tine sessions list --all` shows those of every project.".to_owned(),
                    |command| format!("Sessions made by -p are left out; `{command}` resumes the last of them."),
                );
                Err(Error::failed(format!("No conversation found to continue in this folder. {next}")))
            }
        }
    }

    /// The session that goes by `alias` here.
    fn with_id(&self, alias: &str) -> Result<Option<Session>> {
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

    fn first_here(&self, rows: &[Row]) -> Result<Option<Session>> {
        rows.iter().find(|row| row.is_in(&self.place)).map(|row| self.client.open(&row.id)).transpose()
    }

    /// The session in the log that `text` is the name or path of, with or without its extension.
    fn in_log(&self, text: &str) -> Result<Option<Session>, FindError> {
        let name = Path::new(text).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let of_file = Family::of_log(&name).or_else(|| Family::of_copy(&name));
        let Some(family) = of_file.clone().or_else(|| Family::parse(&name)) else { return Ok(None) };
        let catalog = self.client.host.store.catalog()?;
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
        Err(not_found_because(text, &next))
    }

    fn chosen(&self, alias: &str) -> Result<(Session, Option<Row>), FindError> {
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
        Ok((self.start(alias)?, namesakes.into_iter().next()))
    }

    fn start(&self, alias: &str) -> Result<Session> {
        let mut attempt = 0;
        loop {
            let id = derive(&self.place.folder, alias, attempt);
            match self.open(&id)? {
                Some(session) if session.folder() == self.place.folder => return Ok(session),
                Some(_) => attempt += 1,
                None => {
                    let facts = Facts { alias: Some(alias.to_owned()), ..self.client.facts(&self.place.folder) };
                    return self.client.adopt(self.client.host.store.create(id, facts)?);
                }
            }
        }
    }

    fn by_text(&self, text: &str, reading: Reading) -> Result<Session, FindError> {
        let as_id = reading != Reading::Name;
        let as_name = reading != Reading::Id;
        if as_id && let Some(session) = self.in_log(text)? {
            return Ok(session);
        }
        if as_id && let Some(session) = self.directly(text)? {
            return Ok(session);
        }
        let rows = self.rows()?;
        let lower = text::line(text, usize::MAX).to_lowercase();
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
        // A UUID, such as the id of an imported session, is as good as a generated id: it is found from any folder.
        if let Some(family) = Family::of(&SessionId(lower.clone())) {
            if let Some(session) = self.only(rows.iter().filter(|row| by_alias(row)).collect(), text)? {
                return Ok(session);
            }
            let warnings = self.client.host.store.catalog()?.warnings;
            if let Some(fault) = warnings.iter().find(|warning| warning.contains(&family.to_string())) {
                return Err(not_found_because(text, fault));
            }
        }
        let by_id = rows.iter().find(|row| by_alias(row)).map(|row| (row, "with that id"));
        let by_name = rows.iter().find(|row| like(row.name.as_deref())).map(|row| (row, "of that name"));
        let Some((row, how)) = by_id.or(by_name) else { return Err(not_found(text).into()) };
        let hint = format!("The project {} has a session {how}: {}", row.folder.display(), resume_command(&row.id));
        Err(not_found_because(text, &hint))
    }

    fn pull_request(&self, text: &str) -> Result<Session, FindError> {
        let wanted = PullRequest::parse(text)?;
        let rows = self.rows()?;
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
            .into()
        })
    }

    /// Looks in this folder, then in the rest of its project.
    fn nearest(&self, rows: &[Row], text: &str, fits: &dyn Fn(&Row) -> bool) -> Result<Option<Session>, FindError> {
        let fitting = rows.iter().filter(|row| is_in_project(row, &self.place) && fits(row));
        let (here, near): (Vec<_>, Vec<_>) = fitting.partition(|row| is_listed_in(row, &self.place));
        self.only(if here.is_empty() { near } else { here }, text)
    }

    /// An archived session counts only when no other fits.
    fn only(&self, mut rows: Vec<&Row>, text: &str) -> Result<Option<Session>, FindError> {
        if rows.iter().any(|row| !row.archived) {
            rows.retain(|row| !row.archived);
        }
        match rows[..] {
            [] => Ok(None),
            [row] => Ok(Some(self.client.open(&row.id)?)),
            _ => {
                let candidates = listings(&self.client.host, &self.place, rows)?;
                Err(FindError::Ambiguous { typed: text.to_owned(), candidates })
            }
        }
    }
}
