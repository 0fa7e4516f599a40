//! How the work of a process in a terminal goes on once that terminal is given up.

use std::sync::Arc;
use std::time::Duration;

use tine_engine::{background, supervisor};
use tine_platform::detached::stand_in;
use tine_platform::signals::{Signal, Signals};
use tine_session::{Client, Error, Result};

/// How long work goes on after its window was lost, unless `TINE_RECONNECT_SECONDS` says otherwise.
const RECONNECT_SECONDS: u64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parting {
    /// The user has left. Only sessions in the background go on.
    Quit,
    /// The terminal has gone, and the user may come back in another.
    Lost,
    /// The process was told to end.
    Terminated,
}

impl Parting {
    /// For a chat that has ended with this exit status, or has failed to use its terminal.
    pub fn of(ending: &std::io::Result<i32>) -> Self {
        match ending {
            Ok(0) => Self::Quit,
            Ok(code) if *code != i32::from(Signal::Hangup.exit_code()) => Self::Terminated,
            _ => Self::Lost,
        }
    }
}

pub fn patience() -> Duration {
    let seconds = std::env::var("TINE_RECONNECT_SECONDS").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(RECONNECT_SECONDS))
}

/// Runs `work` in a process that can [`leave`] the terminal. Returns the exit status.
pub async fn behind_stand_in(work: impl Future<Output = Result<i32>>) -> Result<i32> {
    match stand_in::split().await {
        Ok(Some(code)) => Ok(code),
        Ok(None) => work.await,
        Err(error) => Err(Error::failed(format!("Cannot start Tine's second process: {error}."))),
    }
}

/// Ends the process's work. If any is to go on first, the shell gets its prompt back now.
pub async fn leave(client: &Arc<Client>, parting: Parting) {
    let goes_on = match parting {
        Parting::Quit => client.sessions().iter().any(background::runs_on),
        Parting::Lost => !client.host.tasks.is_empty() && client.host.store.persists(),
        Parting::Terminated => false,
    };
    if goes_on {
        client.host.set_has_window(false);
        let finish = until_terminated(async {
            stand_in::release().unwrap_or_else(|error| tracing::warn!("cannot leave the terminal: {error}"));
            if parting == Parting::Lost {
                background::wait_for_a_window(client, patience()).await;
            }
            background::stop_all_but_background(client).await;
        });
        finish.await;
    }
    supervisor::shut_down(client).await;
}

/// Runs `work` until it ends, or the process is told to.
pub async fn until_terminated(work: impl Future<Output = ()>) {
    match Signals::listen(&[Signal::Terminate, Signal::Interrupt]) {
        Ok(mut signals) => tokio::select! {
            biased;
            _ = signals.next() => {}
            () = work => {}
        },
        Err(error) => tracing::warn!("cannot listen for signals: {error}"),
    }
}
