//! `/resume`: go to another session.

use std::path::Path;

use tine_engine::{Leaving, supervisor};
use tine_operations::sessions::{self, Wanted, Whereabouts, resume_command, whereabouts};
use tine_protocol::{Elsewhere, ItemId, ListParams, Menu, Outcome, Picker, Scope, SessionId, SessionRow, Snapshot};
use tine_session::{Error, Result, Session, text};

use super::move_session::Move;
use super::target::{Target, called, take_option};
use super::{find, orient};
use crate::{Command, Feed, Invocation};

#[derive(Default)]
pub struct Resume {
    target: Target,
    /// The item to show.
    at: Option<ItemId>,
    /// Open it even if it belongs to another project.
    here: bool,
    /// An id, a name or a title, for when there is no `target`.
    typed: String,
}

impl Resume {
    pub fn picker() -> Self {
        Self::default()
    }

    /// In the short form that a user would type.
    pub fn session(id: &SessionId) -> Self {
        Self { typed: id.0.clone(), ..Self::default() }
    }

    /// In this window, wherever the session works.
    pub fn here(id: &SessionId) -> Self {
        Self { here: true, ..Self::at(id, None) }
    }

    /// As a row of the picker opens it.
    pub fn at(id: &SessionId, at: Option<ItemId>) -> Self {
        Self { target: Target::id(id), at, ..Self::default() }
    }
}

impl Command for Resume {
    const NAME: &str = "resume";
    const USAGE: &str = "[SESSION]";
    const ABOUT: &str = "Go to another session, by id, name or title";

    fn parse(arguments: &str) -> Result<Self> {
        let (target, rest) = Target::split(arguments);
        let (at, rest) = take_option(rest, "--at");
        let here = target.0.is_some() && rest == "--here";
        let typed = if target.0.is_some() { String::new() } else { rest.to_owned() };
        Ok(Self { target, at: at.map(|at| ItemId(at.to_owned())), here, typed })
    }

    fn arguments(&self) -> String {
        let at = self.at.as_ref().map(|at| format!("--at {at} ")).unwrap_or_default();
        let last = if self.here { "--here" } else { &self.typed };
        self.target.followed_by(format!("{at}{last}").trim_end())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let Some(typed) = self.target.0.as_deref().or(call.text(&self.typed)) else {
            return Ok(Outcome { picker: Some(Picker::default()), ..Outcome::default() });
        };
        let typed = typed.strip_prefix('"').and_then(|typed| typed.strip_suffix('"')).unwrap_or(typed);
        let has_screen = call.client.abilities.screen;
        let session = match find(&call.client, &call.folder, &Wanted::Any(typed.to_owned())) {
            Ok(session) => session,
            Err(error) if !has_screen => return Err(error),
            // The picker leaves out sessions made by -p, so it could not show all of these.
            Err(Error::Ambiguous { candidates, .. }) if candidates.iter().any(|row| row.scripted) => {
                return Ok(choose_among(candidates));
            }
            Err(error) => return picker_for(call, typed)?.ok_or(error),
        };
        if !self.here && whereabouts(&session, &call.folder) == Whereabouts::Elsewhere {
            return Ok(belongs_elsewhere(&session, self.at));
        }
        if let Some(left) = call.session.clone()
            && left.id() != session.id()
        {
            call.host().tasks.spawn(async move { supervisor::leave(&left, Leaving::Resume).await });
        }
        let text = (!has_screen).then(|| format!("Found {}: {}", called(&session), resume_command(session.id())));
        Ok(Outcome { text, open: Some(resume(&call.feed, &session, &call.folder, self.at)?), ..Outcome::default() })
    }
}

/// Follows a session that was found from `folder`. Its snapshot says where things stood.
pub fn resume(feed: &Feed, session: &Session, folder: &Path, focus: Option<ItemId>) -> Result<Snapshot> {
    let orientation = orient(session, folder)?;
    let mut snapshot = feed.follow(session, focus)?;
    if let Some(orientation) = orientation {
        add_notice(&mut snapshot, orientation);
    }
    if session.folder() != folder {
        snapshot.actions.push(Move::to(folder).action("move", "Move it to this folder"));
    }
    crate::context::offer_summary(session, &mut snapshot);
    Ok(snapshot)
}

pub(super) fn add_notice(snapshot: &mut Snapshot, notice: String) {
    snapshot.notice = Some(match snapshot.notice.take() {
        Some(earlier) => format!("{earlier}\n\n{notice}"),
        None => notice,
    });
}

fn choose_among(candidates: Vec<SessionRow>) -> Outcome {
    let rows = candidates.into_iter().map(|row| Resume::session(&row.id).row(row.label).described(row.description));
    Menu { title: "Which session?".to_owned(), rows: rows.collect() }.into()
}

/// The picker on the narrowest scope in which `typed` matches anything.
fn picker_for(call: &Invocation, typed: &str) -> Result<Option<Outcome>> {
    for scope in [Scope::Worktree, Scope::Repository, Scope::All] {
        let params =
            ListParams { scope: Some(scope), query: Some(typed.to_owned()), limit: Some(1), ..ListParams::default() };
        if !sessions::list(call.host(), &call.folder, &params)?.sessions.is_empty() {
            let picker = Picker { query: params.query, scope: params.scope, content: None };
            return Ok(Some(Outcome { picker: Some(picker), ..Outcome::default() }));
        }
    }
    Ok(None)
}

fn belongs_elsewhere(session: &Session, at: Option<ItemId>) -> Outcome {
    let id = session.id();
    let folder = session.folder();
    let command = format!("cd {} && {}", text::quote(folder.display()), resume_command(id));
    let open_here = Resume { here: true, ..Resume::at(id, at) };
    Outcome {
        text: Some(format!("{} belongs to {}.", called(session), text::code(folder.display()))),
        actions: Some(vec![open_here.action("open", "Open it here")]),
        elsewhere: Some(Elsewhere { folder, session_id: id.clone(), command }),
        ..Outcome::default()
    }
}
