//! Talking to a session's model, and finding out what it really takes.

mod connection;
mod switch;
pub mod window;

use std::sync::Arc;

use async_trait::async_trait;
pub use connection::{Connection, connect};
pub use switch::{adopt, apply_launch};
use tine_model::Usage;
use tine_session::Result;

use crate::Turn;
use crate::turn_hooks::TurnHook;

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        window::before_request(turn).await
    }

    async fn after_reply(&self, turn: &Arc<Turn>, usage: Option<Usage>, estimate: u64) -> Result<()> {
        window::after_reply(turn, usage, estimate).await
    }
}
