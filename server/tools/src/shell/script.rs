//! A command of the user's that Tine runs for its exit status, such as a check. Nothing that it starts outlives it.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::capture::Capture;
use super::launch::Launch;
use super::running::{End, Running};
use crate::Workspace;

pub struct Script<'a> {
    pub command: &'a str,
    pub timeout: Duration,
    pub sandboxed: bool,
}

pub struct Ran {
    /// `None` if it ran out of time.
    pub exit_code: Option<i32>,
    pub output: String,
}

impl Script<'_> {
    /// Gives the output to `live` as it comes. `None` if it was cancelled.
    pub async fn run(
        &self,
        workspace: &Workspace,
        cancel: &CancellationToken,
        live: &(dyn Fn(&str) + Sync),
    ) -> io::Result<Option<Ran>> {
        let Some(environment) = cancel.run_until_cancelled(workspace.environment.with_startup_files()).await else {
            return Ok(None);
        };
        let launch = Launch::new(&workspace.child().approved(), &environment, self.command, self.sandboxed)?;
        let mut running = Running::start(launch, (*environment).clone(), workspace.leftovers.clone())?;
        let mut capture = Capture::new(self.command, &environment, &workspace.spill);
        let mut sink = |text: &str| {
            capture.push(text);
            live(text);
        };
        let end = running.wait(self.timeout, cancel, &mut sink).await?;
        // Finishing it as cancelled also stops whatever it left running.
        running.finish(End::Cancelled, &mut sink).await?;
        let exit_code = match end {
            End::Exited(code) => Some(code),
            End::TimedOut => None,
            End::Cancelled => return Ok(None),
        };
        Ok(Some(Ran { exit_code, output: capture.take().trim_end().to_owned() }))
    }
}
