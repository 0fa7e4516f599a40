//! Has an editor that does not report typing look at its buffers before each call.

use std::sync::Arc;

use async_trait::async_trait;
use tine_session::Result;
use tine_tools::Decision;

use crate::Turn;
use crate::tools::ToolCall;
use crate::turn_hooks::TurnHook;

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn before_call(&self, turn: &Arc<Turn>, call: &mut ToolCall) -> Result<Option<Decision>> {
        if let Some(editor) = &turn.session.client.editor {
            let location = tine_tools::location(&call.name, &call.input, &turn.session.folder());
            turn.cancel.run_until_cancelled(editor.refresh(location.map(|location| location.path))).await;
        }
        Ok(None)
    }
}
