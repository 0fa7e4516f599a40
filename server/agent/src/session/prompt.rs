//! What the user typed: a prompt, a slash command or a shell command.

use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Attachment, Outcome};
use tine_store::record::{Held, Note, Prompt, Record, Topic};
use tine_tools::Builtin;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::hold::add_prompt;
use super::queue;
use crate::{Error, Hold, Report, Result, Session, commands, extend, lock, memory, models, rewind, text};

pub const MAX_PROMPT_BYTES: usize = 10 << 20;
const MAX_QUEUED: usize = 100;

impl Session {
    /// Returns once a prompt is on disk. Its turn runs on, or it waits in the queue of the turn that is running.
    pub async fn prompt(self: &Arc<Self>, here: &Path, typed: String, attachments: Vec<Attachment>) -> Result<Outcome> {
        if let Some(mut outcome) = self.run_typed_command(here, &typed).await? {
            // A command has no use for them, so they go back to the input box.
            if !attachments.is_empty() {
                outcome.attachments.get_or_insert_default().extend(attachments);
            }
            return Ok(outcome);
        }
        let running = self.turn_here().filter(|turn| !turn.is_cancelled());
        let _in_order = self.typing.lock().await;
        let prompt = self.prepare(typed, attachments).await?;
        if running.is_some_and(|turn| turn.is_cancelled()) {
            // The user stopped the turn while this prompt was on its way to the queue.
            self.write(|writer| {
                let entry = writer.append(Record::Queue(prompt))?.id();
                queue::set_held(writer, entry, Some(Held::Stopped))
            })?;
            self.sync()?;
        } else {
            self.submit(prompt, true)?;
        }
        Ok(Outcome::default())
    }

    /// Runs `typed` if it is one of Tine's own commands or a shell command. `None` if it is for the model.
    pub async fn run_typed_command(self: &Arc<Self>, here: &Path, typed: &str) -> Result<Option<Outcome>> {
        if let Some(command) = typed.strip_prefix('!').filter(|_| !self.agent.options.scripted) {
            return self.shell(command.trim()).map(Some);
        }
        if !commands::is_own(self, typed)? {
            return Ok(None);
        }
        commands::run(&self.agent, Some(self.clone()), here.to_owned(), typed, None).await.map(Some)
    }

    /// Reads what a prompt refers to, and lets hooks see it. Nothing is stored if a turn could not start.
    pub async fn prepare(self: &Arc<Self>, typed: String, attachments: Vec<Attachment>) -> Result<Prompt> {
        let mut prompt = self.admit(typed, !attachments.is_empty())?;
        if let Some((name, arguments)) = commands::split(&prompt.text.clone()) {
            let found = memory::invoke_skill(self, name, arguments, &mut prompt).await?
                || extend::invoke_prompt(self, name, arguments, &mut prompt).await?;
            if !found {
                return Err(commands::unknown(name));
            }
        }
        memory::attach(self, attachments, &mut prompt).await?;
        extend::on_prompt(self, &mut prompt).await?;
        Ok(prompt)
    }

    /// The same for text in which `/` and `@` mean nothing.
    pub async fn prepare_literal(self: &Arc<Self>, text: String) -> Result<Prompt> {
        let mut prompt = self.admit(text, false)?;
        extend::on_prompt(self, &mut prompt).await?;
        Ok(prompt)
    }

    fn admit(self: &Arc<Self>, text: String, has_attachments: bool) -> Result<Prompt> {
        if text.len() > MAX_PROMPT_BYTES {
            return Err(Error::usage("A prompt can be 10 MiB at most. Save the text in a file and mention that."));
        } else if text.trim().is_empty() && !has_attachments {
            return Err(Error::usage("The prompt is empty. Say what you want done."));
        }
        crate::sessions::check_folder(self)?;
        let config = self.configure()?;
        models::choose(&config, &self.state().facts)?;
        crate::turn::check_trust(self, &config)?;
        Ok(Prompt { text, ..Prompt::default() })
    }

    /// Starts a turn. If one is running the prompt is queued or, unless `may_queue`, refused with [`Error::Busy`].
    pub fn submit(self: &Arc<Self>, prompt: Prompt, may_queue: bool) -> Result<Option<JoinHandle<Report>>> {
        // What a background command has done so far lies before this prompt.
        rewind::record_background(self, None)?;
        let hold = self.hold_and(|writer, free| {
            if free {
                queue::deliver(writer)?;
                add_prompt(writer, prompt)
            } else if !may_queue {
                Err(Error::Busy)
            } else if writer.state().standing.queue.len() >= MAX_QUEUED {
                Err(Error::failed(format!("{MAX_QUEUED} prompts are queued already. Wait for them, or remove some.")))
            } else {
                Ok(writer.append(Record::Queue(prompt)).map(drop)?)
            }
        })?;
        let _storing = lock(&self.storing);
        let (cancel, turn) = hold.map(|hold| (hold.cancel.clone(), hold.run_turn())).unzip();
        self.sync().inspect_err(|_| cancel.iter().for_each(CancellationToken::cancel))?;
        Ok(turn)
    }

    /// Starts a turn with a note in place of a prompt, or fails with [`Error::Busy`].
    pub fn wake_with(self: &Arc<Self>, note: Note) -> Result<()> {
        let hold = self.hold()?;
        self.tell(note)?;
        hold.run_turn();
        Ok(())
    }

    /// Runs the user's own command, and shows its output to them and to the model.
    fn shell(self: &Arc<Self>, command: &str) -> Result<Outcome> {
        let input = serde_json::Map::from_iter([("command".to_owned(), command.into())]);
        let bash = Builtin::parse("Bash", &input).and_then(Result::ok).filter(|_| !command.is_empty());
        let bash = bash.ok_or_else(|| Error::usage("Type a shell command after `!`, such as `!git status`."))?;
        self.configure()?;
        let (tools, hold, command) = (self.tools()?.approved(), self.hold()?, command.to_owned());
        self.set_activity(format!("Running {command}"));
        self.agent.tasks.spawn(async move {
            let Hold { session, cancel } = &hold;
            let output = bash.run(&tools, cancel, &|_| {}).await;
            let transcript = format!("$ {command}\n{}", output.text);
            let note =
                Note::new(Topic::Event, text::line(&format!("!{command}"), 60), format!("The user ran:\n{transcript}"));
            if let Err(error) = session.tell(note.shown(text::block("console", &transcript))) {
                session.show_error(&error);
            }
        });
        Ok(Outcome::default())
    }

    /// Puts an error in the conversation, even if it cannot be stored.
    pub fn show_error(&self, error: &Error) {
        let text = error.to_string();
        if self.append(Record::Notice(tine_store::record::Notice { text: text.clone(), error: true })).is_err() {
            let (id, kind) = (tine_store::EntryId::random().item(), tine_protocol::ItemKind::Error);
            let item = tine_protocol::Item { id, kind, time: text::now(), text, ..Default::default() };
            self.announce(tine_protocol::Update { items: Some(vec![item]), ..Default::default() });
        }
    }
}
