//! The points at which a feature takes part in a turn, and the one list of those features.
//!
//! The turn loop names only the two features that wrap one of its steps: compaction a request, and checkpoints a call.
//! To add a feature, implement [`TurnHook`] in a file of its own and add it to [`HOOKS`].
//! The hooks that users configure are one such feature, in `user_hooks`.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use tine_model::Usage;
use tine_session::{Result, Session};
use tine_store::record::{Note, Prompt, Setup};
use tine_tools::{Decision, Policy};

use crate::tools::{Done, ToolCall};
use crate::turn::{Ending, Report, Turn};

/// At each point they run in this order.
pub(crate) const HOOKS: &[&dyn TurnHook] = &[
    &crate::checkpoints::Hook,
    &crate::model::Hook,
    &crate::editor_refresh::Hook,
    &crate::bookkeeping::Hook,
    &crate::compaction::thrift::Hook,
    &crate::saved_output::Hook,
    &crate::memory::Hook,
    &crate::prompt::attach::Hook,
    &crate::skills::Hook,
    &crate::subagents::Hook,
    &crate::worktree::Hook,
    &crate::modes::Hook,
    &crate::pull_requests::Hook,
    &crate::diagnostics::Hook,
    &crate::opening::Hook,
    &crate::outside::Hook,
    &crate::comments::Hook,
    &crate::tasks::Hook,
    &crate::mcp::Hook,
    // These may replace a call's output, so they come after the features that read it.
    &crate::user_hooks::Hook,
    // A program is asked only about what the user's hooks leave open, as a person would be.
    &crate::delegated::Hook,
    // The user's hooks see all of a page that is read again.
    &crate::rereads::Hook,
    // A goal is judged, and the answer's form checked, only once the user's own hooks would let the turn end.
    &crate::goals::Hook,
    &crate::schedules::Hook,
    &crate::structured::Hook,
    &crate::budget::Hook,
    &crate::attempts::Hook,
    &crate::title::Hook,
];

/// What the model should know at all times. Each note is sent again only when its text changes.
#[derive(Default)]
pub struct Briefing {
    pub notes: Vec<Note>,
    /// For the user, about files that were skipped.
    pub warnings: Vec<String>,
}

/// Why the user has left a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    Clear,
    Resume,
    Other,
}

/// Who started a compaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    User,
    Automatic,
}

/// Every method does nothing unless a feature says otherwise. An error ends the turn, except where it says so here.
#[async_trait]
#[allow(unused_variables)]
pub(crate) trait TurnHook: Sync {
    /// A client has begun to follow the session.
    fn on_follow(&self, session: &Session) {}

    async fn on_leave(&self, session: &Session, reason: Leaving) {}

    /// Changes the system prompt and the tool list. They must hold nothing that changes between turns.
    fn adapt_setup(&self, session: &Session, setup: &mut Setup) -> Result<()> {
        Ok(())
    }

    /// Opens more to the session's tools than its settings do.
    fn adapt_policy(&self, session: &Session, policy: Policy) -> Result<Policy> {
        Ok(policy)
    }

    /// False keeps a tool out of what the model is told.
    fn offers(&self, session: &Session, tool: &str) -> bool {
        true
    }

    /// Read afresh at each turn and compaction, on a thread that may block.
    fn brief(&self, session: &Session, briefing: &mut Briefing) -> Result<()> {
        Ok(())
    }

    /// A note like those of the briefing, for what can change in the middle of a turn. It is read before each request.
    fn situation(&self, session: &Session) -> Option<Note> {
        None
    }

    /// Before a prompt is stored. An error discards the prompt.
    async fn on_prompt(&self, session: &Session, prompt: &mut Prompt) -> Result<()> {
        Ok(())
    }

    /// After the question of trust, and before the briefing.
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        Ok(())
    }

    /// Asked before each request. An ending stops the turn there.
    async fn limit_reached(&self, turn: &Arc<Turn>) -> Result<Option<Ending>> {
        Ok(None)
    }

    /// Tells the model what has happened since its last request.
    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        Ok(())
    }

    /// `estimate` is the size that Tine took the request to have.
    async fn after_reply(&self, turn: &Arc<Turn>, usage: Option<Usage>, estimate: u64) -> Result<()> {
        Ok(())
    }

    /// Why this turn may not make the call at all, worded for the model.
    fn refuses(&self, turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
        Ok(None)
    }

    /// Before the rules see a call. It may change the call's input, and decide in the place of any rule but a deny.
    /// An error becomes the call's result.
    async fn before_call(&self, turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Option<Decision>> {
        Ok(None)
    }

    /// The user would be asked about the call, and offered `rules`. A decision answers in their place.
    async fn before_asking(&self, turn: &Arc<Turn>, call: &mut ToolCall, rules: &[String]) -> Result<Option<Decision>> {
        Ok(None)
    }

    /// The user is being asked something.
    fn on_question(&self, session: &Session, title: &str) {}

    /// A call that may change files is about to run. `paths` are those that it names; a command may change others.
    async fn before_changes(&self, turn: &Arc<Turn>, paths: &[PathBuf]) -> Result<()> {
        Ok(())
    }

    /// The call has run, and its result is not stored yet. An error becomes that result.
    async fn after_call(&self, turn: &Arc<Turn>, call: &ToolCall, done: &mut Done) -> Result<()> {
        Ok(())
    }

    /// The model has answered. True if a note was added and the turn goes on; then no later hook is asked.
    async fn keeps_going(&self, turn: &Arc<Turn>) -> Result<bool> {
        Ok(false)
    }

    /// The turn lock is still held. An error is shown. A turn that could not reach its model has no end either.
    async fn on_turn_end(&self, turn: &Turn, report: &Report) -> Result<()> {
        Ok(())
    }

    /// An error blocks the compaction.
    async fn before_compact(&self, turn: &Arc<Turn>, trigger: Trigger, focus: Option<&str>) -> Result<()> {
        Ok(())
    }

    async fn after_compact(&self, turn: &Arc<Turn>, trigger: Trigger, summary: &str) -> Result<()> {
        Ok(())
    }
}
