//! How attempts stand, while they run and afterwards.

use tine_engine::attempts::Summary;
use tine_engine::worktree;
use tine_protocol::{ChangedFile, SessionId, Status};
use tine_session::{Result, Session};
use tine_store::record::work::{Attempt, AttemptEnd};

use crate::branches::family;
use crate::rewind::changed_files;

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// With a few words on how far its worktree has come.
    Preparing(String),
    /// Another attempt's first request is putting the conversation in the provider's cache.
    WaitingForCache,
    Working,
    WaitingForUser,
    Checking,
    Ended(AttemptEnd),
    /// Its process was killed.
    Interrupted,
}

pub struct Standing {
    pub session: Session,
    pub name: String,
    pub model: String,
    pub attempt: Attempt,
    pub stage: Stage,
    pub files: Vec<ChangedFile>,
    /// `None` if the price is unknown.
    pub usd: Option<f64>,
    /// It has had more prompts since its check.
    pub is_check_stale: bool,
    pub is_discarded: bool,
}

impl Standing {
    /// This blocks.
    pub fn read(session: &Session) -> Result<Self> {
        let stage = match (session.view().status(), attempt_of(session).end) {
            (Status::Running, _) => Stage::Working,
            (Status::Waiting, _) => Stage::WaitingForUser,
            (Status::Idle, end) => end.map_or(Stage::Interrupted, Stage::Ended),
        };
        let is_discarded = worktree::is_discarded(session.host(), &session.state().facts);
        let files = if is_discarded || session.folder().exists() { files(session)? } else { Vec::new() };
        Ok(Self { is_discarded, ..Self::at(session, stage, files) })
    }

    pub(super) fn at(session: &Session, stage: Stage, files: Vec<ChangedFile>) -> Self {
        let state = session.state();
        let attempt = attempt_of(session);
        Self {
            session: session.clone(),
            name: state.label(),
            model: state.facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default(),
            is_check_stale: attempt.check.as_ref().is_some_and(|check| check.prompts != state.carried.prompts),
            attempt,
            stage,
            files,
            usd: state.facts.total_spent().price(),
            is_discarded: false,
        }
    }

    /// `None` if no check ran.
    pub fn passed(&self) -> Option<bool> {
        self.attempt.check.as_ref().map(|check| check.passed())
    }

    /// Added and removed.
    pub fn lines(&self) -> (u64, u64) {
        let sum = |count: fn(&ChangedFile) -> u32| self.files.iter().map(|file| u64::from(count(file))).sum();
        (sum(|file| file.added), sum(|file| file.removed))
    }

    pub(super) fn summary(&self) -> Summary {
        let (lines_added, lines_removed) = self.lines();
        Summary {
            session_id: self.session.id().clone(),
            name: self.name.clone(),
            model: self.model.clone(),
            check: match self.passed() {
                Some(true) => "passed",
                Some(false) => "failed",
                None => "none",
            },
            files: self.files.iter().map(|file| file.path.clone()).collect(),
            lines_added,
            lines_removed,
            total_cost_usd: self.usd,
            duration_ms: self.attempt.millis,
            error: match &self.stage {
                Stage::Ended(AttemptEnd::Finished) => None,
                Stage::Ended(AttemptEnd::Failed(why)) => Some(why.clone()),
                Stage::Ended(AttemptEnd::MaxBudget) => Some("The budget was spent.".to_owned()),
                Stage::Ended(AttemptEnd::MaxTurns) => Some("It reached --max-turns.".to_owned()),
                _ => Some("It was stopped.".to_owned()),
            },
        }
    }
}

fn attempt_of(session: &Session) -> Attempt {
    session.state().facts.work.attempt.clone().unwrap_or_default()
}

/// This blocks.
pub(super) fn files(session: &Session) -> Result<Vec<ChangedFile>> {
    changed_files(session, &worktree::changes(session)?)
}

/// Every attempt that `parent` has started, in order.
pub(super) fn started_by(session: &Session, parent: &SessionId) -> Result<Vec<(SessionId, Attempt)>> {
    let children = family::members(session)?.into_iter().filter(|row| row.parent.as_ref() == Some(parent));
    let mut found: Vec<_> = children.filter_map(|row| Some((row.id.clone(), row.facts().work.attempt?))).collect();
    found.sort_by_key(|(_, attempt)| (attempt.round, attempt.number));
    Ok(found)
}

/// With no `round`, the last one.
fn round(session: &Session, parent: &SessionId, round: Option<u32>) -> Result<Vec<Session>> {
    let all = started_by(session, parent)?;
    let wanted = round.or(all.last().map(|(_, attempt)| attempt.round));
    let of_round = all.iter().filter(|(_, attempt)| Some(attempt.round) == wanted);
    of_round.map(|(id, _)| session.client.open(id)).collect()
}

/// The attempts that ran at once with this one, itself among them. Empty for a session that is no attempt.
pub fn rivals(session: &Session) -> Result<Vec<Session>> {
    let facts = &session.state().facts;
    match (&facts.parent, &facts.work.attempt) {
        (Some(parent), Some(attempt)) => round(session, parent, Some(attempt.round)),
        _ => Ok(Vec::new()),
    }
}

/// The attempts that the session started last, or else its [`rivals`].
pub fn latest_round(session: &Session) -> Result<Vec<Session>> {
    let own = round(session, session.id(), None)?;
    if own.is_empty() { rivals(session) } else { Ok(own) }
}

/// The attempts of all the session's rounds, or else its [`rivals`].
pub fn every_attempt(session: &Session) -> Result<Vec<Session>> {
    let own = started_by(session, session.id())?;
    if own.is_empty() { rivals(session) } else { own.iter().map(|(id, _)| session.client.open(id)).collect() }
}
