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
    is_overdue: bool,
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
    TimedOut,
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
    /// `time_left` is for a command that began in the foreground.
    pub(super) fn start(mut running: Running, capture: Capture, time_left: Option<Duration>) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let (report, state) = watch::channel(JobState::Running);
        let unread = Arc::new(Mutex::new(capture));
        let stop = CancellationToken::new();
        let job = Self {
            id: format!("job-{}", STARTED.fetch_add(1, Ordering::Relaxed) + 1),
            is_overdue: time_left.is_some(),
            unread: unread.clone(),
            state,
            stop: stop.clone(),
            _stop_when_dropped: Arc::new(stop.clone().drop_guard()),
        };
        tokio::spawn(async move {
            let sink = |text: &str| lock(&unread).push(text);
            let ended = async {
                let end = running.wait(time_left.unwrap_or(Duration::MAX), &stop, &sink).await?;
                running.finish(end, &sink).await.map(|_| end)
            };
            report.send_replace(match ended.await {
                Ok(End::Exited(code)) => JobState::Exited(code),
                Ok(End::Cancelled) => JobState::Stopped,
                Ok(End::TimedOut) => JobState::TimedOut,
                Err(error) => JobState::Failed(error.to_string()),
            });
        });
        job
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Nobody asked for it to run in the background: it outlasted the default timeout.
    pub fn is_overdue(&self) -> bool {
        self.is_overdue
    }

    /// The output that the model has not had yet. It stays unread.
    pub fn peek(&self) -> String {
        lock(&self.unread).peek()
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
            Self::TimedOut => write!(formatter, "stopped at its time limit"),
            Self::Failed(cause) => write!(formatter, "failed: {cause}"),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
