//! Provider-neutral messages, and an adapter for each wire API.

mod message;
mod request;

pub use message::{Block, Call, CallResult, Image, Reply, Stop, Thinking, Usage};
pub use request::{Api, Effort, Event, Message, Request, Role, ToolSpec};
