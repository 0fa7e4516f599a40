//! What can go wrong with a server. Each text completes the sentence "The MCP server NAME …".

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::auth::AuthError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::{flood, login};
use crate::web::causes;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("could not start `{command}`: {source}")]
    Start { command: String, source: std::io::Error },
    #[error("has a faulty definition: {0}")]
    Definition(String),
    #[error("did not answer within {} s of its start (MCP_TIMEOUT)", .0.as_secs_f64())]
    SlowStart(Duration),
    #[error("did not answer within {} s (MCP_TOOL_TIMEOUT)", .0.as_secs_f64())]
    SlowAnswer(Duration),
    #[error("sent more than {} messages or {} MiB in a minute, and was stopped", flood::MAX_MESSAGES, flood::MAX_BYTES >> 20)]
    Flood,
    #[error("ended ({status}){}{stderr}", if stderr.is_empty() { "" } else { " after saying: " })]
    Ended { status: String, stderr: String },
    #[error("closed the connection")]
    Closed,
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    /// It holds the server's `WWW-Authenticate` header.
    #[error("needs a log-in")]
    NeedsLogin(Option<String>),
    #[error("answered with an error: {0}")]
    Refused(String),
    #[error("does not speak MCP as Tine does: {0}")]
    Protocol(String),
    #[error("is not reached over HTTP, so it has no log-in")]
    NoLogin,
    #[error("could not be logged in to: {}", causes(.0))]
    Login(#[from] AuthError),
    #[error("could not be logged in to, since Tine cannot listen for the browser: {0}")]
    Callback(std::io::Error),
    #[error("was not logged in to within {} minutes", login::PATIENCE.as_secs() / 60)]
    LoginTimeout,
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        if error.is_authorization_required() {
            return Self::NeedsLogin(error.auth_challenge().map(str::to_owned));
        }
        match error {
            ServiceError::McpError(error) => Self::Refused(error.message.into_owned()),
            ServiceError::TransportClosed => Self::Closed,
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::Refused(format!("its answer is larger than {} MiB", max_line_length >> 20))
            }
            other => Self::Protocol(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        if error.is_authorization_required() {
            return Self::NeedsLogin(error.auth_challenge().map(str::to_owned));
        }
        match error {
            ClientInitializeError::JsonRpcError(error) => Self::Refused(error.message.into_owned()),
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            ClientInitializeError::TransportError { error, .. } => error.into(),
            other => Self::Protocol(other.to_string()),
        }
    }
}

impl From<DynamicTransportError> for Fault {
    fn from(error: DynamicTransportError) -> Self {
        match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error) {
            // The URL may hold a key.
            Ok(StreamableHttpError::Client(error)) => Self::Unreachable(causes(&error.without_url())),
            Ok(error) => Self::Unreachable(causes(&error)),
            Err(_pipe) => Self::Closed,
        }
    }
}
