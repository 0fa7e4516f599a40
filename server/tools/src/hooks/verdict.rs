//! What a hook's exit code and output mean, and how several hooks add up.

use serde::Deserialize;
use serde_json::{Map, Value};
use tine_config::{Hook, HookEvent};

use super::command::{Exit, Fault};
use crate::output::shorten;

const MAX_TEXT_CHARACTERS: usize = 10_000;
const MAX_LABEL_BYTES: usize = 80;

/// The stricter is the greater. A refusal is [`Verdict::block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Allow,
    Ask,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// Why the call, prompt, stop or compaction must not happen; after a call, an objection for the model.
    pub block: Option<String>,
    /// `"continue": false`: the turn ends, and the user is told this.
    pub halt: Option<String>,
    /// With the hook's reason, which may be empty.
    pub permission: Option<(Permission, String)>,
    /// Replaces the call's arguments.
    pub input: Option<Map<String, Value>>,
    /// Replaces the call's result.
    pub output: Option<String>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user, as plain text: each `systemMessage`, and each hook that failed.
    pub messages: Vec<String>,
    pub faults: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reply {
    #[serde(rename = "continue")]
    go_on: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    decision: Option<String>,
    reason: Option<String>,
    hook_specific_output: Option<Specific>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specific {
    additional_context: Option<String>,
    permission_decision: Option<String>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Map<String, Value>>,
    #[serde(alias = "updatedMCPToolOutput")]
    updated_tool_output: Option<Value>,
    decision: Option<Answer>,
}

/// A hook's answer in place of the user's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    behavior: String,
    updated_input: Option<Map<String, Value>>,
    message: Option<String>,
    interrupt: Option<bool>,
}

impl Verdict {
    pub(super) fn of(hook: &Hook, exit: Result<Exit, Fault>) -> Self {
        let label = format!("The {:?} hook `{}`", hook.event, shorten(&hook.command, MAX_LABEL_BYTES));
        let mut verdict = Self::default();
        let Exit { status, stdout, stderr } = match exit {
            Ok(exit) => exit,
            Err(fault) => return Self { faults: vec![format!("{label} {fault}.")], ..verdict },
        };
        let mut answered = false;
        if stdout.starts_with('{') {
            match serde_json::from_str(&stdout) {
                Ok(reply) => {
                    verdict.obey(hook.event, reply, &label);
                    answered = true;
                }
                Err(error) => verdict.faults.push(format!("{label} printed JSON that cannot be used: {error}.")),
            }
        } else if status.success() && matches!(hook.event, HookEvent::UserPromptSubmit | HookEvent::SessionStart) {
            verdict.context.extend(capped(Some(stdout)));
        }
        let stderr = capped(Some(stderr));
        match (status.code(), hook.event) {
            (Some(0), _) | (Some(2), HookEvent::PermissionRequest | HookEvent::Notification) => {}
            (Some(2), event) if can_block(event) => {
                verdict.block = stderr.or(verdict.block).or_else(|| Some(format!("{label} gave no reason.")));
            }
            _ if answered && stderr.is_none() => {}
            _ => verdict.faults.push(format!("{label} failed ({status}). {}", stderr.unwrap_or_default())),
        }
        verdict
    }

    pub(super) fn obey(&mut self, event: HookEvent, reply: Reply, label: &str) {
        let reason = |text: Option<String>| Some(capped(text).unwrap_or_else(|| format!("{label} gave no reason.")));
        let specific = reply.hook_specific_output.unwrap_or_default();
        self.messages.extend(capped(reply.system_message));
        self.context.extend(capped(specific.additional_context));
        if reply.go_on == Some(false) {
            self.halt = reason(reply.stop_reason);
        }
        if reply.decision.as_deref() == Some("block") && can_block(event) {
            self.block = reason(reply.reason);
        }
        match (event, specific.decision) {
            (HookEvent::PreToolUse, _) => {
                self.input = specific.updated_input;
                let why = specific.permission_decision_reason;
                let approved = (reply.decision.as_deref() == Some("approve")).then_some("allow");
                match specific.permission_decision.as_deref().or(approved) {
                    None => {}
                    Some("deny") => self.block = reason(why),
                    Some("allow") => self.permission = Some((Permission::Allow, capped(why).unwrap_or_default())),
                    // `defer`, and any word that a later version adds, leave it to the user.
                    Some(_) => self.permission = Some((Permission::Ask, capped(why).unwrap_or_default())),
                }
            }
            (HookEvent::PermissionRequest, Some(answer)) if answer.behavior == "allow" => {
                (self.permission, self.input) = (Some((Permission::Allow, String::new())), answer.updated_input);
            }
            (HookEvent::PermissionRequest, Some(answer)) if answer.behavior == "deny" => {
                self.block = reason(answer.message);
                if answer.interrupt == Some(true) {
                    self.halt.clone_from(&self.block);
                }
            }
            (HookEvent::PostToolUse, _) => {
                self.output = specific.updated_tool_output.map(|output| match output {
                    Value::String(text) => shorten(&text, crate::output::MAX_OUTPUT_BYTES),
                    other => shorten(&other.to_string(), crate::output::MAX_OUTPUT_BYTES),
                });
            }
            _ => {}
        }
    }

    /// The strictest decision wins. Of two replacements, the later in the settings does.
    pub fn add(&mut self, other: Self) {
        let join = |one: Option<String>, two| one.into_iter().chain(two).reduce(|one, two| format!("{one}\n{two}"));
        self.block = join(self.block.take(), other.block);
        self.halt = join(self.halt.take(), other.halt);
        self.permission = self.permission.take().max(other.permission);
        self.input = other.input.or(self.input.take());
        self.output = other.output.or(self.output.take());
        self.context.extend(other.context);
        self.messages.extend(other.messages);
        self.faults.extend(other.faults);
    }
}

fn can_block(event: HookEvent) -> bool {
    use HookEvent::{Notification, PermissionRequest, PostCompact, SessionEnd, SessionStart};
    !matches!(event, PermissionRequest | SessionStart | SessionEnd | PostCompact | Notification)
}

/// `None` for blank text.
fn capped(text: Option<String>) -> Option<String> {
    let text = text.filter(|text| !text.trim().is_empty())?;
    Some(match text.char_indices().nth(MAX_TEXT_CHARACTERS) {
        Some((end, _)) => format!("{}\n[Cut after {MAX_TEXT_CHARACTERS} characters.]", &text[..end]),
        None => text,
    })
}
