//! Commands that run on after their call has returned.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::capture::Capture;
use super::running::{End, Running};
use super::timeout;
use crate::arguments::Arguments;
use crate::builtin::CANCELLED;
use crate::{Output, Workspace};

const MAX_RUNNING_JOBS: usize = 64;
const DEFAULT_WAIT: Duration = Duration::from_secs(30);

/// A session's jobs. They are killed when the last clone is dropped.
#[derive(Clone, Default)]
pub struct Jobs {
    all: Arc<Mutex<Vec<Job>>>,
    pub(super) leftovers: Leftovers,
}

/// Tasks that end when what a finished command left running (`server &`) does.
#[derive(Clone, Default)]
pub(super) struct Leftovers(Arc<Mutex<Vec<JoinHandle<()>>>>);

impl Leftovers {
    pub fn add(&self, task: Option<JoinHandle<()>>) {
        lock(&self.0).extend(task);
    }
}

struct Job {
    id: String,
    command: String,
    unread: Arc<Mutex<Capture>>,
    state: watch::Receiver<JobState>,
    stop: CancellationToken,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    Running,
    Exited(i32),
    Stopped,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobSummary {
    pub id: String,
    pub command: String,
    pub state: JobState,
}

impl Jobs {
    pub(super) fn start(&self, command: &str, running: Running, capture: Capture) -> Result<String, String> {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let mut jobs = lock(&self.all);
        if jobs.iter().filter(|job| *job.state.borrow() == JobState::Running).count() >= MAX_RUNNING_JOBS {
            return Err(format!("{MAX_RUNNING_JOBS} jobs are running already. Stop one with TaskStop first."));
        }
        let id = format!("job-{}", STARTED.fetch_add(1, Ordering::Relaxed) + 1);
        let (report, state) = watch::channel(JobState::Running);
        let (unread, stop) = (Arc::new(Mutex::new(capture)), CancellationToken::new());
        jobs.push(Job { id: id.clone(), command: command.into(), unread: unread.clone(), state, stop: stop.clone() });
        tokio::spawn(async move {
            report.send_replace(match running.finish(Duration::MAX, &stop, |text| lock(&unread).push(text)).await {
                Ok((End::Exited(code), _)) => JobState::Exited(code),
                Ok((End::Cancelled | End::TimedOut, _)) => JobState::Stopped,
                Err(error) => JobState::Failed(error.to_string()),
            });
        });
        Ok(id)
    }

    /// For what commands have left running since the last call: tasks that end when that does.
    pub fn take_leftovers(&self) -> Vec<JoinHandle<()>> {
        std::mem::take(&mut lock(&self.leftovers.0))
    }

    pub fn list(&self) -> Vec<JobSummary> {
        let summary = |job: &Job| JobSummary {
            id: job.id.clone(),
            command: job.command.clone(),
            state: job.state.borrow().clone(),
        };
        lock(&self.all).iter().map(summary).collect()
    }

    /// The output that the model has not had yet. It stays unread.
    pub fn peek(&self, id: &str) -> Option<String> {
        self.with(id, |job| lock(&job.unread).text())
    }

    /// The output since the last `read`.
    pub fn read(&self, id: &str) -> Option<String> {
        self.with(id, |job| lock(&job.unread).take())
    }

    /// False if there is no such job.
    pub fn stop(&self, id: &str) -> bool {
        self.with(id, |job| job.stop.cancel()).is_some()
    }

    /// How the job ended. The future does not keep the job alive.
    pub fn ended(&self, id: &str) -> impl Future<Output = Option<JobState>> + Send + use<> {
        let state = self.with(id, |job| job.state.clone());
        async move { Some(state?.wait_for(|state| *state != JobState::Running).await.ok()?.clone()) }
    }

    fn with<T>(&self, id: &str, action: impl FnOnce(&Job) -> T) -> Option<T> {
        lock(&self.all).iter().find(|job| job.id == id).map(action)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => write!(formatter, "running"),
            Self::Exited(code) => write!(formatter, "exited with code {code}"),
            Self::Stopped => write!(formatter, "stopped"),
            Self::Failed(cause) => write!(formatter, "failed: {cause}"),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// TaskOutput or TaskStop.
#[derive(Clone, Debug)]
pub(crate) struct JobCall {
    id: String,
    stop: bool,
    wait: Duration,
}

impl JobCall {
    pub fn parse_output(arguments: Arguments, blocks: bool) -> Result<Self, String> {
        let timeout = arguments.number("timeout")?.map_or(DEFAULT_WAIT, |wait| Duration::from_millis(wait as u64));
        let wait = if arguments.flag("block")?.unwrap_or(blocks) { timeout } else { Duration::ZERO };
        Ok(Self { stop: false, wait, ..Self::parse_stop(arguments)? })
    }

    pub fn parse_stop(arguments: Arguments) -> Result<Self, String> {
        let name = ["task_id", "bash_id", "shell_id"].into_iter().find(|name| arguments.0.contains_key(*name));
        Ok(Self { id: arguments.filled(name.unwrap_or("task_id"))?.into(), stop: true, wait: DEFAULT_WAIT })
    }

    pub async fn run(&self, workspace: &Workspace, cancel: &CancellationToken) -> Result<Output, String> {
        let (jobs, id) = (&workspace.jobs, &self.id);
        if self.stop {
            jobs.stop(id);
        }
        let wait = self.wait.min(timeout::longest(&workspace.environment));
        cancel.run_until_cancelled(tokio::time::timeout(wait, jobs.ended(id))).await.ok_or(CANCELLED)?.ok();
        let (state, output) = jobs.with(id, |job| job.state.borrow().clone()).zip(jobs.read(id)).ok_or_else(|| {
            let known: Vec<String> = jobs.list().into_iter().map(|job| job.id).collect();
            format!("There is no job {id}; jobs end when Tine does. The jobs now: [{}].", known.join(", "))
        })?;
        Ok(Output::ok(format!("{id}: {state}\n{output}").trim_end()))
    }
}
