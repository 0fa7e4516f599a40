//! Keeping a frontend's copy of what runs or waits current.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tine_protocol::Running;
use tine_session::{Host, blocking};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::overview;

/// Changes are gathered for this long, so that work of a moment never shows.
const SETTLE: Duration = Duration::from_millis(100);
/// A process that is killed leaves no word, so while anything runs it is looked for this often.
const RECHECK: Duration = Duration::from_secs(2);

pub struct Monitor {
    host: Arc<Host>,
    written: watch::Receiver<()>,
    folders: Vec<PathBuf>,
    shown: Running,
    /// When to look next.
    due: Option<Instant>,
}

impl Monitor {
    pub fn new(host: &Arc<Host>) -> Self {
        let written = host.watch_presences();
        Self { host: host.clone(), written, folders: Vec::new(), shown: Running::default(), due: None }
    }

    /// Waits until what runs or waits in these folders differs from the last result. The wait can be given up at any
    /// point, as in `select!`.
    pub async fn changed(&mut self, folders: &[PathBuf]) -> Running {
        if self.folders != folders {
            self.folders = folders.to_vec();
            self.look_within(SETTLE);
        }
        loop {
            tokio::select! {
                biased;
                () = sleep_until(self.due.unwrap_or_else(Instant::now)), if self.due.is_some() => {}
                _ = self.written.changed() => {
                    self.look_within(SETTLE);
                    continue;
                }
            }
            let host = self.host.clone();
            let folders = self.folders.clone();
            let now = blocking(move || overview(&host, &folders)).await.unwrap_or_else(|error| {
                tracing::warn!("{error}");
                Running::default()
            });
            self.due = (!now.rows.is_empty()).then(|| Instant::now() + RECHECK);
            if now != self.shown {
                self.host.look_around();
                self.shown = now.clone();
                return now;
            }
        }
    }

    fn look_within(&mut self, time: Duration) {
        let latest = Instant::now() + time;
        self.due = Some(self.due.map_or(latest, |due| due.min(latest)));
    }
}
