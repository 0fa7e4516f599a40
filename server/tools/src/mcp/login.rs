//! Logging in to an HTTP server: the user's browser comes back to a loopback port with a code.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use futures::stream::{FuturesUnordered, StreamExt};
use rmcp::transport::auth::{AuthError, AuthorizationRequest, AuthorizationSession};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use super::Fault;
use super::tokens::TokenFile;

pub const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REQUEST_BYTES: u64 = 64 << 10;

pub struct Login {
    /// The page for the user to open.
    pub page: Url,
    session: AuthorizationSession,
    listener: TcpListener,
    callback: Url,
}

impl Login {
    /// Finds the log-in server and, without a `client_id`, registers with it.
    pub async fn begin(
        tokens: &TokenFile,
        challenge: Option<&str>,
        client_id: Option<&str>,
        port: Option<u16>,
    ) -> Result<Self, Fault> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await.map_err(Fault::Callback)?;
        // A client registered for Claude Code has this address on file.
        let callback = format!("http://localhost:{}/callback", listener.local_addr().map_err(Fault::Callback)?.port());
        let mut authorizer = tokens.authorizer().await?;
        authorizer.set_metadata(authorizer.resolve_metadata_from_challenge(challenge).await?.metadata);
        let mut request = AuthorizationRequest::new(&callback).with_client_name("Tine");
        if let Some(client_id) = client_id {
            request = request.with_preregistered_client(client_id);
        }
        let session = AuthorizationSession::new(authorizer, request).await.map_err(|(_, error)| error)?;
        Ok(Self { page: web_address(&session.auth_url)?, callback: web_address(&callback)?, session, listener })
    }

    /// Waits for the browser, and saves the tokens.
    pub async fn finish(self) -> Result<(), Fault> {
        let visit = tokio::time::timeout(PATIENCE, self.visit()).await;
        let (browser, url) = visit.map_err(|_| Fault::LoginTimeout)?.map_err(Fault::Callback)?;
        let result = match parameter(&url, "error") {
            Some(error) => Err(AuthError::AuthorizationFailed(parameter(&url, "error_description").unwrap_or(error))),
            None => self.session.handle_callback_url(url.as_str()).await.map(drop),
        };
        let text = match result {
            Ok(()) => "You are logged in. Close this tab and return to Tine.",
            Err(_) => "The log-in failed. /mcp in Tine says why.",
        };
        answer(browser, "200 OK", text).await;
        Ok(result?)
    }

    /// The visit that belongs to this log-in. Browsers open spare connections, and any page can send one here.
    async fn visit(&self) -> io::Result<(TcpStream, Url)> {
        let mut open = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => open.push(read_target(accepted?.0)),
                Some(read) = open.next() => {
                    let Some((browser, target)) = read else { continue };
                    match self.callback.join(&target) {
                        Ok(url) if parameter(&url, "state") == parameter(&self.page, "state") => return Ok((browser, url)),
                        _ => answer(browser, "404 Not Found", "This is not the log-in that Tine is waiting for.").await,
                    }
                }
            }
        }
    }
}

/// The page is handed to the system's opener, which would act on any scheme.
fn web_address(text: &str) -> Result<Url, AuthError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| AuthError::MetadataError("the log-in page is not a web address".to_owned()))
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Reads a request's head, and gives its target. `None` for a connection that sent no request.
async fn read_target(mut browser: TcpStream) -> Option<(TcpStream, String)> {
    let mut lines = BufReader::new((&mut browser).take(MAX_REQUEST_BYTES)).lines();
    let target = lines.next_line().await.ok()??.split(' ').nth(1)?.to_owned();
    while !lines.next_line().await.ok()??.is_empty() {}
    Some((browser, target))
}

async fn answer(mut browser: TcpStream, status: &str, text: &str) {
    let head = format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}", text.len());
    if let Err(error) = browser.write_all(format!("{head}\r\nconnection: close\r\n\r\n{text}").as_bytes()).await {
        tracing::debug!("the browser left before it was answered: {error}");
    }
}
