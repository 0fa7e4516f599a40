//! Commands that run on after their call has returned.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::capture::Capture;
use super::running::{End, Running};

/// A command in the background. It is stopped when the last clone is dropped.
#[derive(Clone)]
pub struct Job {
    id: String,
    unread: Arc<Mutex<Capture>>,
    state: watch::Receiver<JobState>,
    stop: CancellationToken,
    _stop_when_dropped: Arc<DropGuard>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    Running,
    Exited(i32),
    Stopped,
    Failed(String),
}

/// Tasks that end when what a finished command left running (`server &`) does.
#[derive(Clone, Default)]
pub(crate) struct Leftovers(Arc<Mutex<Vec<JoinHandle<()>>>>);

impl Leftovers {
    pub fn add(&self, task: Option<JoinHandle<()>>) {
        lock(&self.0).extend(task);
    }

    pub fn take(&self) -> Vec<JoinHandle<()>> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Job {
    pub(super) fn start(running: Running, capture: Capture) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let (report, state) = watch::channel(JobState::Running);
        let unread = Arc::new(Mutex::new(capture));
        let stop = CancellationToken::new();
        let job = Self {
            id: format!("job-{}", STARTED.fetch_add(1, Ordering::Relaxed) + 1),
            unread: unread.clone(),
            state,
            stop: stop.clone(),
            _stop_when_dropped: Arc::new(stop.clone().drop_guard()),
        };
        tokio::spawn(async move {
            report.send_replace(match running.finish(Duration::MAX, &stop, |text| lock(&unread).push(text)).await {
                Ok((End::Exited(code), _)) => JobState::Exited(code),
                Ok((End::Cancelled | End::TimedOut, _)) => JobState::Stopped,
                Err(error) => JobState::Failed(error.to_string()),
            });
        });
        job
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The output that the model has not had yet. It stays unread.
    pub fn peek(&self) -> String {
        lock(&self.unread).text()
    }

    /// The output since the last `read`.
    pub fn read(&self) -> String {
        lock(&self.unread).take()
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// How the job ended. The future does not keep the job alive.
    pub fn ended(&self) -> impl Future<Output = JobState> + Send + use<> {
        let mut state = self.state.clone();
        async move {
            state.wait_for(|state| *state != JobState::Running).await.map_or(JobState::Stopped, |state| state.clone())
        }
    }
}

impl PartialEq for Job {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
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
