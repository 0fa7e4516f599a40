//! What the user can do with queued prompts: edit, remove or send them.

use tine_protocol::Status;
use tine_session::queue::{held, ids, set_held};
use tine_session::{Error, Pending, Result, Session};
use tine_store::record::{Carried, Held, Prompt, Record, Topic};
use tine_store::{EntryId, Writer};

use super::{attach, prepare};
use crate::{checkpoints, supervisor};

pub enum Change {
    /// An edit ends with this prompt.
    Replace(Box<Prompt>),
    /// An edit was given up.
    Keep,
    Remove,
    Send,
}

/// Holds a prompt, and those behind it, while it is edited. Gives its text.
pub fn begin_edit(session: &Session, id: EntryId) -> Pending<String> {
    // With no turn running the prompt was already waiting for the user, and an edit does not change that.
    let reason = if session.view().status() == Status::Idle { Held::Stopped } else { Held::Editing };
    session.write(move |writer| {
        let (entry, prompt) = find(&writer.state().carried, id)?;
        if matches!(held(writer, entry), None | Some(Held::Behind)) {
            set_held(writer, entry, Some(reason))?;
        }
        if held(writer, entry) == Some(Held::Editing) {
            for later in ids(writer).into_iter().skip_while(|id| *id != entry) {
                if held(writer, later).is_none() {
                    set_held(writer, later, Some(Held::Behind))?;
                }
            }
        }
        Ok(prompt.text)
    })
}

/// The new text is prepared as if it had been typed. Of the old prompt only what was attached by hand stays.
pub async fn revise(session: &Session, id: EntryId, text: String) -> Result<Prompt> {
    let (_, old) = find(&session.state().carried, id)?;
    let mut mentioned = Prompt { text: old.text, ..Prompt::default() };
    attach::attach(session, Vec::new(), &mut mentioned).await?;
    let mut prompt = prepare(session, text, Vec::new()).await?;
    let mut kept = old.attached;
    kept.retain(|note| {
        let from_text = mentioned.attached.iter().chain(&prompt.attached).any(|other| other.label == note.label);
        matches!(note.topic, Topic::File | Topic::Memory) && !from_text
    });
    prompt.attached.extend(kept);
    Ok(prompt)
}

/// Changes the prompt `id`, or with no id all of them. Prompts that this lets go start a turn, if none is running.
pub async fn apply(session: &Session, id: Option<EntryId>, change: Change) -> Result<()> {
    let is_sent = matches!(change, Change::Send);
    let changed = session.write(move |writer| {
        for entry in targets(writer, id, &change)? {
            change_one(writer, entry, &change)?;
        }
        release_behind(writer)
    });
    if changed.await? || is_sent {
        send_if_idle(session).await?;
    }
    session.sync().await
}

fn targets(writer: &Writer<'_>, id: Option<EntryId>, change: &Change) -> Result<Vec<EntryId>> {
    let Some(id) = id else {
        let all = ids(writer);
        return if all.is_empty() { Err(Error::failed("No prompt is queued.")) } else { Ok(all) };
    };
    match find(&writer.state().carried, id) {
        Ok(_) => Ok(vec![id]),
        // Giving up the edit of a prompt that has gone meanwhile is no fault.
        Err(_) if matches!(change, Change::Keep) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// A turn that is running takes the prompts by itself.
async fn send_if_idle(session: &Session) -> Result<()> {
    checkpoints::record_background(session).await?;
    // The supervisor starts a turn for queued prompts whenever it releases the lock.
    match supervisor::with_lock(session, |_| async { Ok(()) }).await {
        Err(Error::Busy) => Ok(()),
        result => result,
    }
}

fn change_one(writer: &mut Writer<'_>, entry: EntryId, change: &Change) -> Result<()> {
    match change {
        Change::Send => return set_held(writer, entry, None),
        Change::Remove => _ = writer.append(Record::Requeue { entry, text: None, with: None })?,
        Change::Replace(prompt) => {
            let with = Prompt { text: String::new(), ..(**prompt).clone() };
            writer.append(Record::Requeue { entry, text: Some(prompt.text.clone()), with: Some(Box::new(with)) })?;
        }
        Change::Keep => {}
    }
    // The edit is over, but an earlier prompt's may not be.
    if held(writer, entry) == Some(Held::Editing) {
        set_held(writer, entry, Some(Held::Behind))?;
    }
    Ok(())
}

/// Lets go of the prompts that no longer come after one that is being edited. False if there were none.
fn release_behind(writer: &mut Writer<'_>) -> Result<bool> {
    let mut released = false;
    for id in ids(writer) {
        match held(writer, id) {
            Some(Held::Editing) => break,
            Some(Held::Behind) => {
                set_held(writer, id, None)?;
                released = true;
            }
            Some(Held::Stopped) | None => {}
        }
    }
    Ok(released)
}

fn find(carried: &Carried, id: EntryId) -> Result<(EntryId, Prompt)> {
    let found = carried.queue.iter().find(|(entry, _)| *entry == id).cloned();
    found.ok_or_else(|| {
        Error::failed("That prompt has already been sent or removed. Type a correction, or stop the turn.")
    })
}
