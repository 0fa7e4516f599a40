//! One server's life. A task of its own connects, follows its lists and names its end.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::transport::auth::CredentialStore;

use tine_config::{McpServer, McpTransport};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use super::connection::{self, Link, Service};
use super::login::Login;
use super::tokens::TokenFile;
use super::{Catalog, Fault, Setup};
use crate::output::shorten;

const MAX_FAULT_BYTES: usize = 2000;
/// However often a server says that its lists have changed, they are read no more often than this.
const RELIST_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub enum State {
    Connecting,
    Connected(Arc<Connected>),
    NeedsLogin {
        challenge: Option<String>,
    },
    /// The user has this page to visit.
    LoggingIn(Url),
    /// A sentence that names the server and the cause.
    Failed(String),
}

#[derive(Debug)]
pub struct Connected {
    pub catalog: Catalog,
    /// Unlike its bare peer, it follows a server that answers in several rounds.
    pub(super) service: Arc<Service>,
}

/// Dropping it disconnects, and kills the server's process.
pub struct Server {
    pub(super) life: Life,
    task: Mutex<JoinSet<()>>,
}

#[derive(Clone)]
pub(super) struct Life {
    pub definition: McpServer,
    pub setup: Arc<Setup>,
    pub state: watch::Sender<State>,
}

impl Server {
    /// Returns at once.
    pub(super) fn start(definition: McpServer, setup: Arc<Setup>) -> Self {
        let life = Life { definition, setup, state: watch::Sender::new(State::Connecting) };
        let server = Self { life, task: Mutex::default() };
        server.reconnect();
        server
    }

    pub fn definition(&self) -> &McpServer {
        &self.life.definition
    }

    pub fn name(&self) -> &str {
        &self.life.definition.name
    }

    pub fn state(&self) -> State {
        self.life.state.borrow().clone()
    }

    /// Its state once it is no longer connecting, which `MCP_TIMEOUT` bounds.
    pub async fn settled(&self) -> State {
        let mut states = self.life.state.subscribe();
        let settled = states.wait_for(|state| !matches!(state, State::Connecting)).await;
        settled.map_or(State::Connecting, |state| state.clone())
    }

    /// Reads its lists of tools and prompts again.
    pub fn relist(&self) {
        if let State::Connected(connected) = self.state() {
            connected.service.service().changed.notify_one();
        }
    }

    pub fn reconnect(&self) {
        self.replace_task(State::Connecting, self.life.clone().run());
    }

    /// Gives the page that the user must open. The server connects once they have.
    pub async fn log_in(&self) -> Result<Url, String> {
        let life = self.life.clone();
        let challenge = if let State::NeedsLogin { challenge } = self.settled().await { challenge } else { None };
        // An earlier attempt may still hold the port.
        if matches!(self.state(), State::LoggingIn(_)) {
            self.replace_task(State::NeedsLogin { challenge: None }, async {});
        }
        let begin = async {
            let McpTransport::Http { oauth, .. } = &life.definition.transport else { return Err(Fault::NoLogin) };
            Login::begin(&life.tokens()?, challenge.as_deref(), oauth.client_id.as_deref(), oauth.callback_port).await
        };
        let login = begin.await.map_err(|fault| life.describe(&fault))?;
        let page = login.page.clone();
        self.replace_task(State::LoggingIn(page.clone()), async move {
            match login.finish().await {
                Ok(()) => life.run().await,
                Err(fault) => life.fail(fault),
            }
        });
        Ok(page)
    }

    /// Waits for the end of a log-in, and for the connection that follows it.
    pub async fn logged_in(&self) -> Result<(), String> {
        // The state has a sender for as long as `self` lives, so the wait cannot fail.
        drop(self.life.state.subscribe().wait_for(|state| !matches!(state, State::LoggingIn(_))).await);
        self.connected().await.map(drop)
    }

    pub fn is_logged_in(&self) -> bool {
        self.life.tokens().is_ok_and(|tokens| tokens.exists())
    }

    pub async fn log_out(&self) -> Result<(), String> {
        let forget = async { Ok(self.life.tokens()?.clear().await?) };
        forget.await.map_err(|fault| self.life.describe(&fault))?;
        self.reconnect();
        Ok(())
    }

    pub(super) fn replace_task(&self, state: State, work: impl Future<Output = ()> + Send + 'static) {
        let mut task = self.task.lock().unwrap_or_else(PoisonError::into_inner);
        let mut earlier = std::mem::take(&mut *task);
        earlier.abort_all();
        self.life.state.send_replace(state.clone());
        let life = self.life.clone();
        task.spawn(async move {
            // The old process must be gone before a new one wants its files, and the old task may have had a last word.
            earlier.shutdown().await;
            life.state.send_replace(state);
            work.await;
        });
    }
}

/// Ends a connection when dropped, even if a call still holds it.
struct Disconnect<'a>(&'a Service);

impl Drop for Disconnect<'_> {
    fn drop(&mut self) {
        self.0.cancellation_token().cancel();
    }
}

impl Life {
    async fn run(self) {
        self.state.send_replace(State::Connecting);
        let mut link = Link::default();
        let meter = link.meter.clone();
        let fault = tokio::select! {
            Err(fault) = self.serve(&mut link) => fault,
            () = meter.exceeded() => Fault::Flood,
        };
        self.fail(link.explain(fault).await);
    }

    async fn serve(&self, link: &mut Link) -> Result<Infallible, Fault> {
        let (name, limit) = (&self.definition.name, self.setup.start_timeout);
        let start = async {
            let service = link.open(&self.definition.transport, &self.setup).await?;
            let catalog = Catalog::read(name, service.peer()).await?;
            Ok::<_, Fault>((service, catalog))
        };
        let (service, catalog) = timeout(limit, start).await.map_err(|_| Fault::SlowStart(limit))??;
        let service = Arc::new(service);
        let (peer, listener) = (service.peer(), service.service());
        let _disconnect = Disconnect(&service);
        let publish = |catalog| {
            self.state.send_replace(State::Connected(Arc::new(Connected { catalog, service: service.clone() })))
        };
        publish(catalog);
        let relist = async {
            loop {
                listener.changed.notified().await;
                match timeout(limit, Catalog::read(name, peer)).await {
                    Ok(Ok(catalog)) => drop(publish(catalog)),
                    failed => {
                        tracing::warn!("the MCP server {name} keeps its old lists: {:?}", failed.map(Result::err))
                    }
                }
                tokio::time::sleep(RELIST_PAUSE).await;
            }
        };
        let subscription = async {
            if let Err(error) = listener.subscribe(peer).await {
                tracing::debug!("the MCP server {name} tells of no changes: {error}");
            }
            std::future::pending().await
        };
        tokio::select! {
            never = subscription => never,
            () = listener.closed.cancelled() => Err(Fault::Closed),
            () = link.exited() => Err(Fault::Closed),
            never = relist => never,
        }
    }

    fn fail(&self, fault: Fault) {
        self.state.send_replace(match fault {
            Fault::NeedsLogin(challenge) => State::NeedsLogin { challenge },
            fault => State::Failed(self.describe(&fault)),
        });
    }

    pub fn describe(&self, fault: &Fault) -> String {
        let text = format!("The MCP server {} {fault}", self.definition.name).replace(char::is_control, " ");
        format!("{}.", shorten(&self.setup.environment.mask(&text), MAX_FAULT_BYTES).trim_end_matches('.'))
    }

    fn tokens(&self) -> Result<TokenFile, Fault> {
        let McpTransport::Http { url, .. } = &self.definition.transport else { return Err(Fault::NoLogin) };
        Ok(TokenFile::new(&self.setup.tokens, &connection::address(url)?))
    }
}
