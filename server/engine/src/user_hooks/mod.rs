//! The hooks that the user has configured: running them at each point of a turn, and putting what they say in the log.

pub(crate) mod calls;
mod prompts;
mod runner;
mod sessions;
mod turns;

use std::sync::Arc;

use async_trait::async_trait;
use tine_session::{Result, Session};
use tine_store::record::Prompt;
use tine_tools::Decision;

use crate::Turn;
use crate::tools::{Done, ToolCall};
use crate::turn_hooks::{Leaving, Trigger, TurnHook};

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn on_follow(&self, session: &Session) {
        // The first prompt meets the same fault, and reports it.
        if let Err(error) = sessions::start(session) {
            tracing::debug!("cannot start the SessionStart hooks: {error}");
        }
    }

    async fn on_leave(&self, session: &Session, reason: Leaving) {
        sessions::end(session, reason).await;
    }

    async fn on_prompt(&self, session: &Session, prompt: &mut Prompt) -> Result<()> {
        sessions::start(session)?;
        prompts::check(session, prompt).await
    }

    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        if turn.parent.is_some() {
            return Ok(());
        }
        runner::config_at_start(turn)?;
        // The user may just have trusted the folder, which lets more hooks in.
        sessions::start(&turn.session)?;
        sessions::await_start(turn).await?;
        prompts::check_again(turn).await
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        runner::deliver(turn).await
    }

    async fn before_call(&self, turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Option<Decision>> {
        calls::before_call(turn, call).await
    }

    async fn before_asking(&self, turn: &Arc<Turn>, call: &mut ToolCall, rules: &[String]) -> Result<Option<Decision>> {
        calls::before_asking(turn, call, rules).await
    }

    fn on_question(&self, session: &Session, title: &str) {
        turns::notify(session, "permission_prompt", title);
    }

    async fn after_call(&self, turn: &Arc<Turn>, call: &ToolCall, done: &mut Done) -> Result<()> {
        calls::after_call(turn, call, done).await
    }

    async fn keeps_going(&self, turn: &Arc<Turn>) -> Result<bool> {
        turns::on_stop(turn).await
    }

    async fn before_compact(&self, turn: &Arc<Turn>, trigger: Trigger, focus: Option<&str>) -> Result<()> {
        turns::before_compact(turn, trigger, focus).await
    }

    async fn after_compact(&self, turn: &Arc<Turn>, trigger: Trigger, summary: &str) -> Result<()> {
        turns::after_compact(turn, trigger, summary).await
    }
}
