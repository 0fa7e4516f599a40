//! `tine acp`: the Agent Client Protocol on standard input and output.
//!
//! `agent` answers the editor's requests. Each session that the editor has open is a `thread`, whose updates `display`
//! turns into the protocol's notifications.

mod agent;
mod approvals;
mod buffers;
mod calls;
mod content;
mod display;
mod folder;
mod options;
mod thread;

use std::io;
use std::sync::Arc;

use agent::Agent;
use agent_client_protocol::v1::schema::{CancelNotification, ClientRequest};
use agent_client_protocol::{self as rpc, Lines};
use futures::{Sink, Stream};
use tine_config::Launch;
use tine_session::{Error, Result};
use tokio::io::AsyncWriteExt;

type Connection = rpc::v1::ConnectionTo<rpc::Client>;

#[derive(clap::Args)]
pub struct Flags {
    /// The profile or preset for new sessions
    #[arg(long)]
    profile: Option<String>,
    /// The model for new sessions
    #[arg(long)]
    model: Option<String>,
    /// Run `tine login` instead; an editor passes this to log you in
    #[arg(long)]
    pub login: bool,
}

impl Flags {
    pub fn launch(self) -> Launch {
        Launch { profile: self.profile, model: self.model, ..Launch::default() }
    }
}

/// Serves until the editor leaves. Running turns are then stopped and stored.
pub async fn serve(launch: Launch) -> Result<i32> {
    let mut signals = crate::cli::stop_signals()?;
    let agent = Arc::new(Agent::new(launch));
    let for_requests = agent.clone();
    let for_cancels = agent.clone();
    let serving = rpc::Agent
        .v1()
        .name("tine")
        .on_receive_request(
            async move |request: ClientRequest, responder, connection| {
                for_requests.take(request, responder, connection);
                Ok(())
            },
            rpc::on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                for_cancels.cancel(&cancel.session_id);
                Ok(())
            },
            rpc::on_receive_notification!(),
        )
        .connect_to(Lines::new(output(), input()));
    let status = tokio::select! {
        served = serving => served.map(|()| 0).map_err(|error| Error::failed(format!("The editor has gone: {error}"))),
        signal = signals.next() => Ok(signal.exit_code().into()),
    };
    agent.shut_down().await;
    status
}

/// A line that cannot be read is replaced by its fault. That is no JSON, so the editor gets a parse error that quotes it.
fn input() -> impl Stream<Item = io::Result<String>> + Send + 'static {
    let mut lines = crate::lines::read();
    futures::stream::poll_fn(move |context| {
        lines.poll_recv(context).map(|line| line.map(|line| Ok(line.unwrap_or_else(|fault| fault))))
    })
}

fn output() -> impl Sink<String, Error = io::Error> + Send + 'static {
    futures::sink::unfold(tokio::io::stdout(), |mut out, line: String| async move {
        out.write_all(format!("{line}\n").as_bytes()).await?;
        out.flush().await?;
        Ok(out)
    })
}
