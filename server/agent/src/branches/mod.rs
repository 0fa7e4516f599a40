//! Continuing a conversation along a second path.

use std::sync::Arc;

use tine_protocol::BranchParams;
use tine_store::record::Facts;

use crate::commands::Command;
use crate::{Result, Session};

pub const COMMANDS: &[Command] = &[];

/// Returns the branch, and what to tell the user about it in Markdown.
pub fn branch(session: &Arc<Session>, params: &BranchParams) -> Result<(Arc<Session>, String)> {
    let inherited = session.state().facts.inherited(session.id.clone(), session.agent.origin());
    let branch = session.start_relative(session.tip(), Facts { name: params.name.clone(), ..inherited })?;
    Ok((branch, String::new()))
}
