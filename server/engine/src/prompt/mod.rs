//! From what the user typed to a turn: reading what it refers to, storing it, and queueing it behind a running turn.

pub mod attach;
pub mod cursor;
pub(crate) mod mentions;
pub mod named;
mod oversized;
pub mod queue;
mod shell;

pub(crate) use oversized::save_unseen;
pub use oversized::set_aside;
pub use shell::{run_shell, run_shell_in_terminal};
use tine_protocol::Attachment;
use tine_session::queue::{add_prompt, deliver, set_held};
use tine_session::{Error, Result, Session, text};
use tine_store::record::{Held, Note, Prompt, Record};
use tokio_util::sync::CancellationToken;

use crate::supervisor::{self, Running};
use crate::turn::trust;
use crate::turn_hooks::HOOKS;
use crate::{Report, checkpoints, mcp, skills};

pub const MAX_PROMPT_BYTES: usize = 10 << 20;
const MAX_QUEUED: usize = 100;

/// Keeps a session's prompts in the order that they were typed, however long each takes to prepare.
#[derive(Default)]
struct InOrder(tokio::sync::Mutex<()>);

/// Sends what the user typed. It returns once the prompt is on disk: its turn runs on, or it waits in the queue.
///
/// Its place among other prompts is fixed when it is first polled.
pub async fn send(session: &Session, typed: String, attachments: Vec<Attachment>) -> Result<()> {
    let stop = session.stop_token();
    let behind_a_turn = session.view().draft.is_some();
    let in_order = session.part::<InOrder>();
    let _my_place = in_order.0.lock().await;
    let prompt = prepare(session, typed, attachments).await?;
    if behind_a_turn && stop.is_cancelled() {
        return queue_as_stopped(session, prompt).await;
    }
    submit_until(session, prompt, stop).await?;
    Ok(())
}

/// The user stopped the turn while this prompt was on its way to the queue.
async fn queue_as_stopped(session: &Session, prompt: Prompt) -> Result<()> {
    let queued = session.write(|writer| {
        let entry = writer.append(Record::Queue(prompt))?.id();
        set_held(writer, entry, Some(Held::Stopped))
    });
    queued.await?;
    session.sync().await
}

/// The name and arguments of a slash command. A path such as `/usr/bin` is not one.
pub fn split_command(typed: &str) -> Option<(&str, &str)> {
    let typed = typed.trim().strip_prefix('/')?;
    let (name, arguments) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_:.".contains(letter);
    (!name.is_empty() && name.chars().all(is_plain)).then_some((name, arguments.trim()))
}

pub fn unknown_command(name: &str) -> Error {
    Error::usage(format!(
        "There is no command /{name}. /help lists them. To send this as a prompt, start it with a word."
    ))
}

/// Reads the skill and the files that a prompt refers to, and lets hooks see it. Nothing is stored yet.
pub async fn prepare(session: &Session, typed: String, attachments: Vec<Attachment>) -> Result<Prompt> {
    let has_content = attachments.iter().any(|attachment| !matches!(attachment, Attachment::Cursor { .. }));
    let mut prompt = admit(session, typed.clone(), has_content).await?;
    if let Some((name, arguments)) = split_command(&typed) {
        let found = skills::invoke(session, name, arguments, &mut prompt).await?
            || mcp::invoke_prompt(session, name, arguments, &mut prompt).await?;
        if !found {
            return Err(unknown_command(name));
        }
    }
    attach::attach(session, attachments, &mut prompt).await?;
    show_to_hooks(session, prompt).await
}

/// The same for text in which `/` and `@` mean nothing.
pub async fn prepare_literal(session: &Session, text: String) -> Result<Prompt> {
    show_to_hooks(session, admit(session, text, false).await?).await
}

async fn show_to_hooks(session: &Session, mut prompt: Prompt) -> Result<Prompt> {
    for hook in HOOKS {
        hook.on_prompt(session, &mut prompt).await?;
    }
    Ok(prompt)
}

/// Refuses a prompt for which no turn could start.
async fn admit(session: &Session, text: String, has_attachments: bool) -> Result<Prompt> {
    if text.len() > MAX_PROMPT_BYTES {
        return Err(Error::usage("A prompt can be 10 MiB at most. Save the text in a file and mention that."));
    }
    if text.trim().is_empty() && !has_attachments {
        return Err(Error::usage("The prompt is empty. Say what you want done."));
    }
    crate::bookkeeping::check_folder(session)?;
    let config = session.configure().await?;
    tine_session::model::choose(&config, &session.state().facts)?;
    trust::check(session, &config)?;
    Ok(Prompt { text, ..Prompt::default() })
}

/// Starts a turn. If one is running, the prompt is queued. A client that would not stay for it gets [`Error::Busy`].
pub async fn submit(session: &Session, prompt: Prompt) -> Result<Option<Running<Report>>> {
    submit_until(session, prompt, session.stop_token()).await
}

async fn submit_until(session: &Session, prompt: Prompt, stop: CancellationToken) -> Result<Option<Running<Report>>> {
    // What a background command has done so far lies before this prompt.
    checkpoints::record_background(session).await?;
    let may_queue = session.client.abilities.stays;
    supervisor::start_turn(session, stop, None, move |writer, free| {
        if free {
            deliver(writer)?;
            return add_prompt(writer, prompt);
        }
        if !may_queue {
            return Err(Error::Busy);
        }
        if writer.state().carried.queue.len() >= MAX_QUEUED {
            let queued = text::count(MAX_QUEUED, "prompt");
            return Err(Error::failed(format!("{queued} are queued already. Wait for them, or remove some.")));
        }
        writer.append(Record::Queue(prompt))?;
        Ok(())
    })
    .await
}

/// Starts a turn with notes in place of a prompt, or fails with [`Error::Busy`].
pub async fn wake_with(session: &Session, notes: Vec<Note>) -> Result<Running<Report>> {
    let started = supervisor::start_turn(session, session.stop_token(), None, |writer, free| {
        if !free {
            return Err(Error::Busy);
        }
        for note in notes {
            writer.append(Record::Note(note))?;
        }
        Ok(())
    });
    started.await?.ok_or(Error::Busy)
}

/// Runs `attempt` when no turn runs in any process, and again each time that another turn got there first.
pub(crate) async fn when_idle<T, F>(session: &Session, attempt: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    let closing = &session.host().closing;
    loop {
        closing.run_until_cancelled(session.idle()).await;
        match attempt().await {
            Err(Error::Busy) if !closing.is_cancelled() => session.refresh().await?,
            result => return result,
        }
    }
}
