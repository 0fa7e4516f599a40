//! The Bash tool.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::capture::Capture;
use super::launch::Launch;
use super::running::{End, Running};
use super::timeout;
use crate::arguments::Arguments;
use crate::builtin::CANCELLED;
use crate::sandbox::ReadOnly;
use crate::{Environment, Job, Output, Workspace, permissions};

const COMMAND_NOT_FOUND: i32 = 127;

const SANDBOX_NOTE: &str = "[It ran in a sandbox: no network, and no writes outside the project or in .git. If that is \
                            why it failed, call Bash again with \"dangerouslyDisableSandbox\": true; the user is asked.]";

#[derive(Clone, Debug)]
pub(crate) struct Bash {
    pub command: String,
    pub leaves_sandbox: bool,
    timeout: Option<Duration>,
    in_background: bool,
}

impl Bash {
    pub fn parse(arguments: Arguments) -> Result<Self, String> {
        let timeout = arguments.number("timeout")?.filter(|milliseconds| *milliseconds > 0);
        Ok(Self {
            command: arguments.filled("command")?.into(),
            leaves_sandbox: arguments.is_set("dangerouslyDisableSandbox")?,
            timeout: timeout.map(|timeout| Duration::from_millis(timeout as u64)),
            in_background: arguments.is_set("run_in_background")?,
        })
    }

    pub fn is_read_only(&self, workspace: &Workspace) -> bool {
        permissions::is_read_only(&self.command, workspace)
    }

    fn is_sandboxed(&self, workspace: &Workspace) -> bool {
        workspace.policy.sandboxes() && !self.leaves_sandbox
    }

    /// An approved command may run the user's aliases and functions, which are free to write.
    fn is_confined(&self, workspace: &Workspace) -> bool {
        !workspace.is_approved && !self.is_sandboxed(workspace) && permissions::may_confine(&self.command, workspace)
    }

    fn start(&self, workspace: &Workspace, environment: &Environment) -> Result<Running, String> {
        let launch = Launch::new(workspace, environment, &self.command, self.is_sandboxed(workspace));
        let start = |launch| Running::start(launch, environment.clone(), workspace.leftovers.clone());
        let started = launch.and_then(|mut launch| {
            if self.is_confined(workspace) {
                ReadOnly::prepare(&mut launch.command, workspace).confine(|| start(launch))
            } else {
                start(launch)
            }
        });
        started.map_err(|error| match error.kind() {
            io::ErrorKind::ArgumentListTooLong => "The command is too long. Write it to a file and run that.".into(),
            _ => format!("Cannot start the command in {}: {error}.", workspace.cwd().display()),
        })
    }

    pub async fn run(
        &self,
        workspace: &Workspace,
        cancel: &CancellationToken,
        live: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Output, String> {
        let environment = cancel.run_until_cancelled(workspace.environment.with_startup_files()).await;
        let environment = environment.ok_or(CANCELLED)?;
        let mut running = self.start(workspace, &environment)?;
        let mut capture = Capture::new(&self.command, &environment, &workspace.spill);
        if self.in_background {
            let job = Job::start(running, capture, None);
            let id = job.id();
            let text =
                format!("Started background job {id}. Call TaskOutput or TaskStop with {{\"task_id\": \"{id}\"}}.");
            return Ok(Output { job: Some(job), ..Output::ok(text) });
        }
        let longest = timeout::longest(&environment);
        let limit = self.timeout.unwrap_or_else(|| timeout::default(&environment)).min(longest);
        let lost = |error: io::Error| format!("Lost track of the command: {error}.");
        let mut sink = |text: &str| {
            capture.push(text);
            live(text);
        };
        let waited = workspace.to_background.run_until_cancelled(running.wait(limit, cancel, &mut sink)).await;
        let Some(end) = waited.transpose().map_err(lost)? else {
            let about = |id: &str| format!("The user sent it to the background, as {id}. You are told when it ends.");
            return Ok(make_job(running, capture, None, workspace, about));
        };
        if end == End::TimedOut && self.timeout.is_none() && workspace.keeps_slow_commands && limit < longest {
            return Ok(run_on(running, capture, limit, longest - limit, workspace));
        }
        let group = running.group();
        let directory = running.finish(end, &mut sink).await.map_err(lost)?;

        let mut notes = vec![capture.take().trim_end().to_owned()];
        match end {
            End::Exited(0) => {}
            End::Exited(code) if self.is_sandboxed(workspace) => {
                notes.push(format!("Exit code {code}\n{SANDBOX_NOTE}"))
            }
            End::Exited(code) => notes.push(format!("Exit code {code}")),
            End::Cancelled => notes.push(CANCELLED.to_owned()),
            End::TimedOut => notes.push(format!(
                "Timed out after {} ms and was stopped. Give a timeout of up to {}, or set run_in_background.",
                limit.as_millis(),
                longest.as_millis()
            )),
        }
        if end == End::Exited(COMMAND_NOT_FOUND) {
            notes.extend(environment.startup_fault().map(|fault| format!("[{fault}]")));
        }
        if let Some(directory) = directory.filter(|directory| *directory != workspace.cwd()) {
            workspace.set_cwd(directory);
            notes.push(directory_note(workspace));
        }
        let unsaved = workspace.unsaved().into_iter().filter(|path| workspace.policy.is_inside(path));
        let unsaved: Vec<String> = unsaved.map(|path| workspace.label(&path)).collect();
        if !unsaved.is_empty() {
            notes.push(format!("[Unsaved in the editor, so the command saw older text: {}]", unsaved.join(", ")));
        }
        notes.retain(|note| !note.is_empty());
        let text = if notes.is_empty() { "(no output)".to_owned() } else { notes.join("\n") };
        let left_running = group.filter(|group| group.runs());
        Ok(Output { is_error: end != End::Exited(0), left_running, ..Output::ok(text) })
    }
}

/// Makes a job of a command that has outlasted the default timeout.
fn run_on(running: Running, capture: Capture, waited: Duration, left: Duration, workspace: &Workspace) -> Output {
    let about = |id: &str| {
        format!(
            "Still running after {} ms, as {id}. It is stopped in {} ms. Wait with TaskOutput: its end will not wake you.",
            waited.as_millis(),
            left.as_millis()
        )
    };
    make_job(running, capture, Some(left), workspace, about)
}

/// Gives a running command's output so far, and then what `about` says of its job's id.
fn make_job(
    running: Running,
    mut capture: Capture,
    time_left: Option<Duration>,
    workspace: &Workspace,
    about: impl FnOnce(&str) -> String,
) -> Output {
    let mut notes = vec![capture.take().trim_end().to_owned()];
    if running.may_move() {
        notes.push(directory_note(workspace));
    }
    let job = Job::start(running, capture, time_left);
    notes.push(about(job.id()));
    notes.retain(|note| !note.is_empty());
    Output { job: Some(job), ..Output::ok(notes.join("\n")) }
}

pub(super) fn directory_note(workspace: &Workspace) -> String {
    format!("[The next command starts in {}]", workspace.cwd().display())
}
