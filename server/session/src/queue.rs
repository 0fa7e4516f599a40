//! Prompts that wait for a turn. Each of these steps runs under the log's lock.

use tine_store::record::{Held, Prompt, Record};
use tine_store::{EntryId, Writer};

use crate::Result;

/// Puts a prompt in the conversation, under the next number.
pub fn add_prompt(writer: &mut Writer<'_>, prompt: Prompt) -> Result<()> {
    let number = writer.state().carried.prompts.saturating_add(1);
    writer.append(Record::Prompt(Prompt { number, ..prompt }))?;
    Ok(())
}

/// Moves the queued prompts that are not held into the conversation. False if there were none.
pub fn deliver(writer: &mut Writer<'_>) -> Result<bool> {
    let carried = &writer.state().carried;
    let due: Vec<_> = carried.queue.iter().filter(|(id, _)| !carried.held.contains_key(id)).cloned().collect();
    for (id, prompt) in &due {
        add_prompt(writer, Prompt { queued: Some(*id), ..prompt.clone() })?;
    }
    Ok(!due.is_empty())
}

/// The queued prompts were written for a turn that would finish. Since it will not, they wait for the user.
pub fn hold_all(writer: &mut Writer<'_>) -> Result<()> {
    for id in ids(writer) {
        set_held(writer, id, Some(Held::Stopped))?;
    }
    Ok(())
}

/// In the order that they were typed.
pub fn ids(writer: &Writer<'_>) -> Vec<EntryId> {
    writer.state().carried.queue.iter().map(|(id, _)| *id).collect()
}

/// Why a queued prompt is not sent yet.
pub fn held(writer: &Writer<'_>, entry: EntryId) -> Option<Held> {
    writer.state().carried.held.get(&entry).copied()
}

pub fn set_held(writer: &mut Writer<'_>, entry: EntryId, reason: Option<Held>) -> Result<()> {
    if held(writer, entry) != reason {
        writer.append(Record::Held { entry, reason })?;
    }
    Ok(())
}
