//! An approval is for the lines that the user saw. If the file has changed so that an edit would do more, they are
//! asked again.

use tine_tools::{Builtin, Decision};

use super::approval::{deny, question, refusal};
use super::toolbox::{Done, ToolCall};
use crate::{Result, Turn};

const CHANGED: &str = "The file changed while you were asked. This is what the edit would do now.";

/// `None` if the call may run. Otherwise its result.
pub(crate) async fn confirm_edit(turn: &Turn, call: &mut ToolCall) -> Result<Option<Done>> {
    while let Some(allowed) = &call.allowed_edit {
        let tools = turn.tools()?;
        let fresh = match Builtin::parse(&call.name, &call.input).map(|builtin| builtin?.preview(&tools)) {
            Some(Ok(Some(fresh))) if !fresh.is_same_change(allowed) => fresh,
            Some(Err(error)) => return Ok(Some(Done::error(error))),
            _ => break,
        };
        // A link may lead to another file by now.
        if let Decision::Deny(reason) = tools.check(&call.name, &call.input) {
            return Ok(Some(deny(turn, call, reason)));
        }
        match turn.ask(question(turn, call, CHANGED, &[], Some(fresh.clone()), false)).await? {
            Some(answer) if answer.choice == "once" => call.allowed_edit = Some(fresh),
            Some(answer) => return Ok(Some(refusal(turn, call, answer.text.as_deref()))),
            None => return Ok(Some(Done::error("The file changed after the edit was approved. Read it again."))),
        }
    }
    Ok(None)
}
