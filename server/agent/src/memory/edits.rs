//! Edits to files that the user has a hand in: those that they attached, and those that they are typing in.

use std::sync::Arc;

use tine_tools::Builtin;

use super::attach;
use crate::turn::{Done, ToolCall, confirm_edit};
use crate::{Result, Turn, rewind, work};

const MAX_RETRIES: usize = 3;

/// An attached file counts as read, even if another process attached it.
pub(crate) fn before_edit(turn: &Turn, call: &ToolCall) -> Result<()> {
    if matches!(&*call.name, "Write" | "Edit") {
        let tools = turn.tools()?;
        if let Some(location) = tine_tools::location(&call.name, &call.input, &tools.folder) {
            attach::recall(&tools, &turn.session.state(), location.path);
        }
    }
    Ok(())
}

/// Tries an edit again on the text that overtook it. Each try has its own checkpoint, so the typing stays the user's.
pub(crate) async fn after_edit(turn: &Arc<Turn>, call: &mut ToolCall, done: &mut Done) -> Result<()> {
    for _ in 0..MAX_RETRIES {
        let again = done.output.overtaken.then(|| Builtin::parse(&call.name, &call.input));
        let Some(Some(Ok(edit))) = again else { break };
        if let Some(refused) = confirm_edit(turn, call).await? {
            *done = refused;
            break;
        }
        let mut tools = turn.tools()?;
        tools.allowed_edit = call.allowed_edit.clone().map(Arc::new);
        *done = rewind::around(turn, call, edit.effect(&tools), edit.run(&tools, &turn.cancel, &|_| {})).await?.into();
        work::after_call(turn, call, done).await?;
    }
    Ok(())
}
