//! Running a hook that lies inside the program that started Tine.

use serde_json::Value;
use tine_config::{Hook, HookCallback, HookEvent};

use super::verdict::Reply;
use super::{Verdict, timeout};

pub async fn run(hook: &Hook, callback: &HookCallback, input: &[u8]) -> Verdict {
    let label = format!("The {:?} hook `{}`", hook.event, hook.command);
    let limit = timeout(hook);
    let answered = tokio::time::timeout(limit, ask(callback, input)).await;
    let mut verdict = Verdict::default();
    let (fault, blocks) = match answered {
        Ok(Ok(reply)) => {
            verdict.obey(hook.event, reply, &label);
            return verdict;
        }
        Ok(Err(cause)) => (format!("{label} failed: {}.", cause.trim_end_matches('.')), callback.blocks_on_failure),
        // A guard that has not spoken has allowed nothing.
        Err(_) => (format!("{label} gave no answer in {} s.", limit.as_secs_f64()), true),
    };
    let guards =
        matches!(hook.event, HookEvent::PreToolUse | HookEvent::PermissionRequest | HookEvent::UserPromptSubmit);
    if guards && blocks {
        verdict.block = Some(fault);
    } else {
        verdict.faults.push(fault);
    }
    verdict
}

async fn ask(callback: &HookCallback, input: &[u8]) -> Result<Reply, String> {
    let input = serde_json::from_slice(input).map_err(|error| error.to_string())?;
    match callback.function.call(input).await? {
        Value::Null => Ok(Reply::default()),
        reply => serde_json::from_value(reply).map_err(|error| format!("its answer cannot be used: {error}")),
    }
}
