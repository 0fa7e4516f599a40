//! Why an operation failed. Each message names the cause and the next step.

use tine_model::ErrorKind;
use tine_protocol::SessionRow;
use tine_tools::git;

use crate::text;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Failed(String),
    /// The arguments are wrong.
    #[error("{0}")]
    Usage(String),
    #[error("{message}")]
    Ambiguous { message: String, candidates: Vec<SessionRow> },
    #[error("A turn is running in this session. Wait for it to end, or stop it.")]
    Busy,
    #[error("Interrupted.")]
    Cancelled,
    #[error(transparent)]
    Store(#[from] tine_store::Error),
    #[error(transparent)]
    Config(#[from] tine_config::Error),
    #[error(transparent)]
    Model(#[from] tine_model::Error),
    #[error("Tine hit a fault of its own: {0}. What was stored is safe; please report this.")]
    Panic(String),
}

impl Error {
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    /// From what a panic was raised with.
    pub fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::Panic(message.unwrap_or("a panic with no message").to_owned())
    }

    /// Whether adding or changing a key would put it right.
    pub fn needs_key(&self) -> bool {
        match self {
            Self::Config(error) => matches!(error, tine_config::Error::NoEndpoint | tine_config::Error::NoKey { .. }),
            Self::Model(error) => matches!(error.kind, ErrorKind::Auth | ErrorKind::NoWorkspace),
            _ => false,
        }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }
}

impl From<git::Error> for Error {
    fn from(mut error: git::Error) -> Self {
        if let git::Error::Failed { said, .. } = &mut error {
            *said = text::line(said, 500);
        }
        Self::failed(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        error.try_into_panic().map_or(Self::Cancelled, |payload| Self::from_panic(&*payload))
    }
}

impl From<tine_checkpoint::Error> for Error {
    fn from(error: tine_checkpoint::Error) -> Self {
        Self::failed(error)
    }
}
