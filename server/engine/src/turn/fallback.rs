//! `--fallback-model`: another model finishes a turn whose own model cannot be reached.

use std::sync::Arc;

use tine_model::ErrorKind;
use tine_session::{Error, Result, lock, text};
use tine_store::record::{Fact, Model, Record};

use super::{Ending, Turn};
use crate::model;

/// Returns the turn that ran last, and how it ended. The next turn tries the session's own model again.
pub(super) async fn take_over(failed: Arc<Turn>, result: Result<Ending>) -> (Arc<Turn>, Result<Ending>) {
    let Some((own, fallback)) = models(&failed, &result) else { return (failed, result) };
    let session = failed.session.clone();
    let (turn, result) = match successor(&failed, fallback).await {
        Ok(turn) => {
            let result = turn.request_until_answered().await;
            (turn, result)
        }
        Err(error) => (failed, Err(error)),
    };
    let restored = async {
        session.set(Fact::Model(own)).await?;
        session.configure().await
    };
    match restored.await {
        Ok(_) => (turn, result),
        Err(error) => (turn, Err(error)),
    }
}

/// The session's model and the one to change to, if the turn has failed in a way that another model may not.
fn models(turn: &Turn, result: &Result<Ending>) -> Option<(Model, Model)> {
    let name = turn.session.host().launch.fallback_model.as_ref()?;
    let name = tine_config::resolve_model(&turn.model.profile, name);
    let is_unavailable = matches!(result, Err(Error::Model(error)) if error.kind == ErrorKind::Other);
    let state = turn.session.state();
    // Half an answer has been shown already, and a request cannot end with it.
    let has_begun = state.live.last().is_some_and(|entry| matches!(entry.record, Record::Reply(_)));
    let own = state.facts.model.clone()?;
    if !is_unavailable || has_begun || own.name == name {
        return None;
    }
    Some((own.clone(), Model { name, inferred_window: None, ..own }))
}

/// A turn keeps one model, so the fallback gets a turn of its own, which inherits all else.
async fn successor(failed: &Turn, fallback: Model) -> Result<Arc<Turn>> {
    let session = &failed.session;
    let (own, other) = (text::code(failed.model.name()), text::code(&fallback.name));
    failed.root().notice(format!("{own} did not answer, so {other} finishes this turn.")).await?;
    session.set(Fact::Model(fallback)).await?;
    let model = model::connect(session).await?;
    let report = std::mem::take(&mut *lock(&failed.report));
    Ok(Arc::new(Turn {
        session: session.clone(),
        parent: failed.parent.clone(),
        model,
        cancel: failed.cancel.clone(),
        report: report.keep_as_last(session),
        parts: failed.parts.clone(),
    }))
}
