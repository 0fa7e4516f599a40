//! `tine doctor --full`: a small job on the user's own endpoint, in a scratch folder. It reads a file, resumes the
//! session to edit it, rewinds that, and goes on. Neither the model's words nor anything of the user's is reported.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_config::Launch;
use tine_engine::prompt::{prepare_literal, submit};
use tine_engine::{Ending, supervisor};
use tine_operations::{rewind, sessions};
use tine_protocol::{Mode, Restore, RewindParams, SessionId};
use tine_session::model::choose;
use tine_session::{Client, Error, Host, Result, Session, TurnOptions, blocking, real_folder, text};
use tine_store::record::{Record, Spent};

const FILE: &str = "note.txt";
const BEFORE: &str = "The meeting is on Tuesday.\n";
const AFTER: &str = "The meeting is on Friday.\n";
// Worded so that even a very small model obeys.
const READ: &str = r#"Call Read with file_path "note.txt"."#;
const EDIT: &str = r#"Call Edit with file_path "note.txt" and old_string "Tuesday" and new_string "Friday"."#;
const GO_ON: &str = "On which day is the meeting?";
/// Bounds what a model that goes astray can cost.
const MAX_REQUESTS_IN_A_TURN: u32 = 4;

struct Story {
    file: PathBuf,
    session: SessionId,
}

/// What a step that passed has shown.
type Shown = &'static str;

/// Runs the job on the endpoint that a new session in `folder` would use, and tells each line of the report. It ends
/// at the first step that fails, or when `stop` completes, and leaves nothing behind. Returns whether all passed.
pub async fn run(
    client: &Client,
    folder: &Path,
    tell: &mut impl FnMut(String),
    stop: impl Future<Output = ()>,
) -> Result<bool> {
    let profile = choose(&client.host.config(folder)?, &client.facts(folder))?;
    let model = Some(profile.model).filter(|model| !model.is_empty());
    let launch = Launch { profile: Some(profile.name), model, ..Launch::default() };
    // Two hosts share nothing but the store, as two runs of Tine would.
    let first = start_client(launch.clone())?;
    let second = start_client(launch)?;
    let scratch = tempfile::Builder::new().prefix("tine-doctor-").tempdir().map_err(unusable)?;
    let place = real_folder(scratch.path())?;
    std::fs::write(place.join(FILE), BEFORE).map_err(unusable)?;
    let file = place.join(FILE);
    let starter = first.clone();
    let session = blocking(move || sessions::start(&starter, &place, None)).await?;
    session.set_mode(Mode::AcceptEdits).await?;
    let story = Story { file, session: session.id().clone() };

    tell(format!("\nA small job in a scratch folder, with Tine {}:", env!("CARGO_PKG_VERSION")));
    let passed = tokio::select! {
        ending = story.play(&session, &second, tell) => ending.is_some(),
        () = stop => false,
    };

    supervisor::shut_down(&first).await;
    supervisor::shut_down(&second).await;
    session.refresh().await?;
    tell(cost(&session.state().facts.total_spent()));
    blocking(move || sessions::delete(&session)).await?;
    tell(if passed { "The job was done." } else { "The job was not done." }.to_owned());
    Ok(passed)
}

fn cost(spent: &Spent) -> String {
    let hint = if spent.price().is_none() { " Set `price` in the profile to see it in dollars." } else { "" };
    format!(
        "The job's cost: {}, for {} tokens in ({} from the cache) and {} out.{hint}",
        text::money(spent.price()),
        text::tokens(spent.usage.prompt()),
        text::tokens(spent.usage.cache_read),
        text::tokens(spent.usage.output),
    )
}

/// A client of a new host with no hooks, memory files or MCP servers, which can only read and edit.
fn start_client(launch: Launch) -> Result<Arc<Client>> {
    let disallowed_tools = vec!["Bash".to_owned(), "Write".to_owned()];
    let launch = Launch { bare: true, disallowed_tools, ..launch };
    let options = TurnOptions { max_turns: Some(MAX_REQUESTS_IN_A_TURN), ..TurnOptions::default() };
    Ok(Client::script(Host::new(launch, true)?, options))
}

impl Story {
    /// `None` if a step failed.
    async fn play(&self, session: &Session, second: &Arc<Client>, tell: &mut impl FnMut(String)) -> Option<()> {
        let mut report = |step: &str, result: Result<Shown>| {
            match &result {
                Ok(shown) => tell(format!("ok    {step}: {shown}")),
                Err(error) => tell(format!("FAIL  {step}: {error}")),
            }
            result.ok()
        };
        report("Read", read(session).await)?;
        report("Resume and edit", self.resume_and_edit(second).await)?;
        report("Rewind", self.rewind(second).await)?;
        report("Go on", self.go_on(second).await)?;
        Some(())
    }

    async fn open(&self, client: &Arc<Client>) -> Result<Session> {
        let client = client.clone();
        let id = self.session.clone();
        blocking(move || client.open(&id)).await
    }

    async fn resume_and_edit(&self, client: &Arc<Client>) -> Result<Shown> {
        let session = self.open(client).await?;
        prompt(&session, EDIT).await?;
        if !holds(&self.file, AFTER)? {
            return Err(disobeyed(&session, "make the edit"));
        }
        Ok("the stored conversation was accepted, and the file changed")
    }

    async fn rewind(&self, client: &Arc<Client>) -> Result<Shown> {
        let session_id = self.session.clone();
        let params = RewindParams { session_id, to: 2, restore: Restore::Both, dry_run: None, resolutions: None };
        let session = self.open(client).await?;
        // As one of the host's tasks, so that a check which is stopped lets it finish before the session is deleted.
        client.host.tasks.spawn_blocking(move || rewind::rewind(&session, params)).await??;
        if !holds(&self.file, BEFORE)? {
            return Err(Error::failed("The edit was not taken back. Check that no setting turns checkpoints off."));
        }
        Ok("the file is as it was")
    }

    async fn go_on(&self, client: &Arc<Client>) -> Result<Shown> {
        prompt(&self.open(client).await?, GO_ON).await?;
        Ok("the model answered in the rewound conversation")
    }
}

async fn read(session: &Session) -> Result<Shown> {
    prompt(session, READ).await?;
    if !results(session).iter().any(|result| result.text.contains(BEFORE.trim())) {
        return Err(disobeyed(session, "read the file"));
    }
    Ok("the model read the file")
}

async fn prompt(session: &Session, words: &str) -> Result<()> {
    let prompt = prepare_literal(session, words.to_owned()).await?;
    let running = submit(session, prompt).await?.ok_or(Error::Busy)?;
    let turn = running.finished().await?;
    match turn.ending {
        Ending::Answered => Ok(()),
        Ending::Failed(cause) => Err(Error::failed(cause)),
        Ending::Cancelled => Err(Error::Cancelled),
        Ending::MaxTurns | Ending::MaxBudget => Err(disobeyed(session, "finish the step")),
    }
}

fn results(session: &Session) -> Vec<tine_model::CallResult> {
    let mut results = Vec::new();
    for entry in &session.state().live {
        if let Record::Result(result) = &entry.record {
            results.push(result.output.clone());
        }
    }
    results
}

fn disobeyed(session: &Session, task: &str) -> Error {
    let step = match results(session).last() {
        Some(result) if result.is_error => format!("Its last call got: {}", text::line(&result.text, 300)),
        _ => "Try a stronger model.".to_owned(),
    };
    Error::failed(format!("The model did not {task} as it was asked to. {step}"))
}

fn holds(file: &Path, expected: &str) -> Result<bool> {
    Ok(std::fs::read(file).map_err(unusable)? == expected.as_bytes())
}

fn unusable(error: std::io::Error) -> Error {
    Error::failed(format!("Cannot use a scratch folder: {error}. Set TMPDIR to a folder that you can write in."))
}
