//! After a crash, and after a deletion.

use std::path::Path;
use std::sync::{Arc, Mutex};

use tine_checkpoint::Change;
use tine_protocol::SessionId;
use tine_session::{Client, Error, Host, Result, lock};
use tine_store::Family;
use tine_store::record::files::Files;

use super::settings::{policy_in, store};
use super::timeline;

/// Held while this process recovers, so that nobody goes on while another thread is halfway through.
#[derive(Default)]
struct Recovering(Mutex<()>);

/// Finishes or rolls back any restore that a crash cut short, and says so if files were put back. Also records the
/// changes of any tool call that it cut short.
pub fn recover(client: &Arc<Client>, folder: &Path) -> Result<Option<String>> {
    let host = &client.host;
    tine_tools::sandbox::tidy(folder);
    if !host.store.persists() {
        return Ok(None);
    }
    let recovering = host.parts.get::<Recovering>();
    let _one_at_a_time = lock(&recovering.0);
    crate::worktree::sweep(host);
    let rolled_back = store(host, folder).recover(|session, token| {
        finish(client, &session.into(), token).unwrap_or_else(|error| {
            tracing::warn!("cannot tell whether a restore was finished: {error}");
            false
        })
    })?;
    let record = |session: &str, changes| {
        let recorded = record_unfinished(client, &session.into(), changes);
        recorded.inspect_err(|error| tracing::warn!("cannot record an interrupted call's changes: {error}")).is_ok()
    };
    store(host, folder).unfinished(|root| policy_in(host, root), record)?;
    let sessions = rolled_back.join(", ");
    let news = format!("A restore in session {sessions} was cut short. Its files are back as they were before it.");
    Ok((!rolled_back.is_empty()).then_some(news))
}

fn record_unfinished(client: &Arc<Client>, id: &SessionId, changes: Vec<Change>) -> Result<()> {
    match client.open(id) {
        Err(Error::Store(tine_store::Error::NotFound(_))) => Ok(()),
        _ if changes.is_empty() => Ok(()),
        session => super::record::append(&session?, Files { changes, ..Files::default() }).map(drop),
    }
}

/// Whether the restore was recorded. If the conversation had yet to follow the files, it does now.
fn finish(client: &Arc<Client>, id: &SessionId, token: &str) -> Result<bool> {
    let session = match client.open(id) {
        Err(Error::Store(tine_store::Error::NotFound(_))) => return Ok(false),
        session => session?,
    };
    let steps = timeline::steps(&session, 0)?;
    let restores = steps.iter().filter_map(|step| Some((step.link, step.files.restore.as_ref()?)));
    let Some((link, restore)) = restores.into_iter().rfind(|(_, restore)| restore.token == token) else {
        return Ok(false);
    };
    let to = restore.to;
    let rewound = session.write(move |writer| {
        if let Some(to) = to
            && writer.tip().is_some_and(|tip| tip.id == link.id)
        {
            writer.rewind(to)?;
        }
        Ok(())
    });
    rewound.wait()?;
    session.sync().wait()?;
    Ok(true)
}

/// Erases those of a family's checkpoints that the `staying` records do not need.
pub fn release(host: &Host, family: &Family, staying: Vec<Files>, folder: &Path) -> Result<()> {
    let mut kept = Vec::new();
    for files in staying {
        kept.extend_from_slice(files.applied());
        kept.extend(files.changes);
        kept.extend(files.unclaimed);
    }
    Ok(store(host, folder).retain(&family.to_string(), &kept, folder)?)
}
