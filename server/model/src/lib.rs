//! Provider-neutral messages, and an adapter for each wire API.

mod endpoint;
mod error;
mod message;
pub mod models;
pub mod presets;
mod request;

pub use endpoint::{Endpoint, Key};
pub use error::{Error, ErrorKind};
pub use message::{Block, Call, CallResult, Image, Opaque, Reply, Stop, Thinking, Usage};
pub use request::{Api, Effort, Event, Message, Request, Role, ToolSpec};
