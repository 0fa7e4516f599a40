//! After a crash, and after a deletion.

use std::path::Path;
use std::sync::Arc;

use tine_checkpoint::Change;
use tine_protocol::SessionId;
use tine_store::Family;
use tine_store::record::files::Files;

use super::settings::{policy_in, store};
use super::timeline;
use crate::{Agent, Error, Result};

/// Finishes or rolls back any restore that a crash cut short, and says so if files were put back. Also records the
/// changes of any tool call that it cut short.
pub fn recover(agent: &Arc<Agent>, folder: &Path) -> Result<Option<String>> {
    tine_tools::sandbox::tidy(folder);
    if !agent.store.persists() {
        return Ok(None);
    }
    let rolled_back = store(agent, folder).recover(|session, token| {
        finish(agent, &session.into(), token).unwrap_or_else(|error| {
            tracing::warn!("cannot tell whether a restore was finished: {error}");
            false
        })
    })?;
    let record = |session: &str, changes| {
        let recorded = record_unfinished(agent, &session.into(), changes);
        recorded.inspect_err(|error| tracing::warn!("cannot record an interrupted call's changes: {error}")).is_ok()
    };
    store(agent, folder).unfinished(|root| policy_in(agent, root), record)?;
    let sessions = rolled_back.join(", ");
    let news = format!("A restore in session {sessions} was cut short. Its files are back as they were before it.");
    Ok((!rolled_back.is_empty()).then_some(news))
}

fn record_unfinished(agent: &Arc<Agent>, id: &SessionId, changes: Vec<Change>) -> Result<()> {
    match agent.open(id) {
        Err(Error::Store(tine_store::Error::NotFound(_))) => Ok(()),
        _ if changes.is_empty() => Ok(()),
        session => super::record::append(&*session?, Files { changes, ..Files::default() }).map(drop),
    }
}

/// Whether the restore was recorded. If the conversation had yet to follow the files, it does now.
fn finish(agent: &Arc<Agent>, id: &SessionId, token: &str) -> Result<bool> {
    let session = match agent.open(id) {
        Err(Error::Store(tine_store::Error::NotFound(_))) => return Ok(false),
        session => session?,
    };
    let steps = timeline::steps(&session, 0)?;
    let restores = steps.iter().filter_map(|step| Some((step.link, step.files.restore.as_ref()?)));
    let Some((link, restore)) = restores.into_iter().rfind(|(_, restore)| restore.token == token) else {
        return Ok(false);
    };
    session.write(|writer| {
        let to = restore.to.filter(|_| writer.tip().is_some_and(|tip| tip.id == link.id));
        Ok(to.map(|to| writer.rewind(to)).transpose()?)
    })?;
    session.sync()?;
    Ok(true)
}

/// Erases those of a family's checkpoints that the `staying` records do not need.
pub(crate) fn release(agent: &Agent, family: &Family, staying: Vec<Files>, folder: &Path) -> Result<()> {
    let mut kept = Vec::new();
    for files in staying {
        kept.extend_from_slice(files.applied());
        kept.extend(files.changes);
        kept.extend(files.unclaimed);
    }
    Ok(store(agent, folder).retain(&family.to_string(), &kept, folder)?)
}
