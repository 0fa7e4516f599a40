//! Prompts typed during a turn: sending them, holding them back, and `/queue`.

use std::sync::Arc;

use tine_protocol::{Action, Ask, Field, Outcome, QueuedPrompt, Status};
use tine_store::record::{Held, Prompt, Record, Standing, Topic};
use tine_store::{EntryId, Writer};

use super::hold::add_prompt;
use crate::commands::Invocation;
use crate::{Error, Result, Session, blocking, memory, rewind};

impl Session {
    /// Moves the queued prompts that are not held into the conversation. False if there were none.
    pub(crate) fn deliver_queue(&self) -> Result<bool> {
        self.write(deliver)
    }

    /// The queued prompts were written for a turn that would finish. Since it will not, they wait for the user.
    pub(crate) fn stop_queue(&self) -> Result<()> {
        self.write(|writer| ids(writer).into_iter().try_for_each(|id| set_held(writer, id, Some(Held::Stopped))))
    }
}

pub(super) fn deliver(writer: &mut Writer<'_>) -> Result<bool> {
    let standing = &writer.state().standing;
    let due: Vec<_> = standing.queue.iter().filter(|(id, _)| !standing.held.contains_key(id)).cloned().collect();
    for (id, prompt) in &due {
        add_prompt(writer, Prompt { queued: Some(*id), ..prompt.clone() })?;
    }
    Ok(!due.is_empty())
}

/// The queue as a frontend shows it.
pub(super) fn describe(standing: &Standing, running: bool) -> Vec<QueuedPrompt> {
    let mut shown = Vec::new();
    for (id, prompt) in &standing.queue {
        let held = standing.held.get(id).map(|reason| match reason {
            Held::Editing => "Being edited",
            Held::Behind => "After the edit",
            Held::Stopped => "Not sent",
        });
        let mut actions = vec![
            Action::new("edit", "Edit", format!("/queue edit {id}")),
            Action::new("remove", "Remove", format!("/queue remove {id}")),
        ];
        if held.is_some() || !running {
            actions.push(Action::new("send", "Send this prompt", format!("/queue send {id}")));
        }
        shown.push(QueuedPrompt { id: id.item(), text: prompt.text.clone(), held: held.map(str::to_owned), actions });
    }
    shown
}

pub(crate) async fn command(call: Invocation) -> Result<Outcome> {
    let session = call.session()?.clone();
    let (verb, id) = call.arguments.split_once(' ').unwrap_or((&call.arguments, ""));
    let id = id.trim().to_owned();
    let change = match (verb, call.input.clone()) {
        ("edit", None) => return blocking(move || begin_edit(&session, &id)).await,
        ("edit", Some(text)) if text.trim().is_empty() => Change::Remove,
        ("edit", Some(text)) => Change::Replace(Box::new(revise(&session, &id, text).await?)),
        ("keep", _) => Change::Keep,
        ("remove", _) => Change::Remove,
        ("send", _) => Change::Send,
        _ => return Err(Error::usage("Use `/queue send` or `/queue remove` for all queued prompts.")),
    };
    blocking(move || apply(&session, &id, &change)).await?;
    Ok(Outcome::default())
}

enum Change {
    /// An edit ends with this prompt.
    Replace(Box<Prompt>),
    /// An edit was given up.
    Keep,
    Remove,
    Send,
}

fn begin_edit(session: &Session, id: &str) -> Result<Outcome> {
    // With no turn running the prompt was already waiting for the user, and an edit does not change that.
    let reason = if session.status() == Status::Idle { Held::Stopped } else { Held::Editing };
    let prompt = session.write(|writer| {
        let (entry, prompt) = find(&writer.state().standing, id)?;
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
        Ok(prompt)
    })?;
    let field = Field::lines("Edit the queued prompt", prompt.text);
    Ok(Ask { field, command: format!("/queue edit {id}"), cancel: Some(format!("/queue keep {id}")) }.into())
}

/// The new text is prepared as if it had been typed. Of the old prompt only what was attached by hand stays.
async fn revise(session: &Arc<Session>, id: &str, text: String) -> Result<Prompt> {
    let (_, old) = find(&session.state().standing, id)?;
    let mut mentioned = Prompt { text: old.text, ..Prompt::default() };
    memory::attach(session, Vec::new(), &mut mentioned).await?;
    let mut prompt = session.prepare(text, Vec::new()).await?;
    let mut kept = old.attached;
    kept.retain(|note| {
        let from_text = mentioned.attached.iter().chain(&prompt.attached).any(|other| other.label == note.label);
        matches!(note.topic, Topic::File | Topic::Memory) && !from_text
    });
    prompt.attached.extend(kept);
    Ok(prompt)
}

/// Changes the prompt `id`, or with no id all of them. Prompts that this lets go start a turn, if none is running.
fn apply(session: &Arc<Session>, id: &str, change: &Change) -> Result<()> {
    let released = session.write(|writer| {
        let entries = match find(&writer.state().standing, id) {
            Ok((entry, _)) => vec![entry],
            Err(_) if matches!(change, Change::Keep) => Vec::new(),
            Err(_) if id.is_empty() && writer.state().standing.queue.is_empty() => {
                return Err(Error::failed("No prompt is queued."));
            }
            Err(_) if id.is_empty() => ids(writer),
            Err(error) => return Err(error),
        };
        for entry in entries {
            change_one(writer, entry, change)?;
        }
        release_behind(writer)
    })?;
    if released || matches!(change, Change::Send) {
        rewind::record_background(session, None)?;
        if let Some(hold) = session.hold_and(|_, _| Ok(()))?
            && session.deliver_queue()?
        {
            hold.run_turn();
        }
    }
    session.sync()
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

fn find(standing: &Standing, id: &str) -> Result<(EntryId, Prompt)> {
    let found = standing.queue.iter().find(|(entry, _)| entry.to_string() == id).cloned();
    found.ok_or_else(|| {
        Error::failed("That prompt has already been sent or removed. Type a correction, or stop the turn.")
    })
}

fn ids(writer: &Writer<'_>) -> Vec<EntryId> {
    writer.state().standing.queue.iter().map(|(id, _)| *id).collect()
}

fn held(writer: &Writer<'_>, entry: EntryId) -> Option<Held> {
    writer.state().standing.held.get(&entry).copied()
}

pub(super) fn set_held(writer: &mut Writer<'_>, entry: EntryId, reason: Option<Held>) -> Result<()> {
    if held(writer, entry) != reason {
        writer.append(Record::Held { entry, reason })?;
    }
    Ok(())
}
