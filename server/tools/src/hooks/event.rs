//! The moments at which hooks run, and the JSON that a hook reads from stdin.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value};
use tine_config::HookEvent;

/// The session that an event happens in.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Origin {
    pub session_id: String,
    pub transcript_path: PathBuf,
    pub cwd: PathBuf,
    pub permission_mode: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ToolUse<'a> {
    pub tool_name: &'a str,
    pub tool_input: &'a Map<String, Value>,
    pub tool_use_id: &'a str,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ending<'a> {
    /// A hook has already kept this turn going.
    pub stop_hook_active: bool,
    pub last_assistant_message: &'a str,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "hook_event_name")]
pub enum Event<'a> {
    PreToolUse(ToolUse<'a>),
    PermissionRequest {
        #[serde(flatten)]
        tool: ToolUse<'a>,
        permission_suggestions: &'a [Value],
    },
    PostToolUse {
        #[serde(flatten)]
        tool: ToolUse<'a>,
        tool_response: &'a Value,
    },
    PostToolUseFailure {
        #[serde(flatten)]
        tool: ToolUse<'a>,
        error: &'a str,
        is_interrupt: bool,
    },
    UserPromptSubmit {
        prompt: &'a str,
    },
    Stop(Ending<'a>),
    /// Its matcher tests the origin's `agent_type`.
    SubagentStop {
        #[serde(flatten)]
        ending: Ending<'a>,
        agent_transcript_path: &'a std::path::Path,
    },
    /// `startup`, `resume`, `clear`, `compact` or `fork`.
    SessionStart {
        source: &'a str,
    },
    /// `clear`, `resume`, `prompt_input_exit` or `other`.
    SessionEnd {
        reason: &'a str,
    },
    /// `manual` or `auto`.
    PreCompact {
        trigger: &'a str,
        custom_instructions: &'a str,
    },
    PostCompact {
        trigger: &'a str,
        compact_summary: &'a str,
    },
    Notification {
        notification_type: &'a str,
        message: &'a str,
        title: &'a str,
    },
}

impl<'a> Event<'a> {
    pub fn kind(&self) -> HookEvent {
        match self {
            Self::PreToolUse(_) => HookEvent::PreToolUse,
            Self::PermissionRequest { .. } => HookEvent::PermissionRequest,
            Self::PostToolUse { .. } => HookEvent::PostToolUse,
            Self::PostToolUseFailure { .. } => HookEvent::PostToolUseFailure,
            Self::UserPromptSubmit { .. } => HookEvent::UserPromptSubmit,
            Self::Stop(_) => HookEvent::Stop,
            Self::SubagentStop { .. } => HookEvent::SubagentStop,
            Self::SessionStart { .. } => HookEvent::SessionStart,
            Self::SessionEnd { .. } => HookEvent::SessionEnd,
            Self::PreCompact { .. } => HookEvent::PreCompact,
            Self::PostCompact { .. } => HookEvent::PostCompact,
            Self::Notification { .. } => HookEvent::Notification,
        }
    }

    pub fn tool(&self) -> Option<ToolUse<'a>> {
        match *self {
            Self::PreToolUse(tool)
            | Self::PermissionRequest { tool, .. }
            | Self::PostToolUse { tool, .. }
            | Self::PostToolUseFailure { tool, .. } => Some(tool),
            _ => None,
        }
    }

    /// What a matcher is tested against. An event without one runs all its hooks.
    pub(super) fn subject(&self, origin: &'a Origin) -> Option<&'a str> {
        match *self {
            Self::SubagentStop { .. } => origin.agent_type.as_deref(),
            Self::SessionStart { source: subject }
            | Self::SessionEnd { reason: subject }
            | Self::PreCompact { trigger: subject, .. }
            | Self::PostCompact { trigger: subject, .. }
            | Self::Notification { notification_type: subject, .. } => Some(subject),
            _ => self.tool().map(|tool| tool.tool_name),
        }
    }

    pub(super) fn input(&self, origin: &Origin) -> serde_json::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Input<'a> {
            #[serde(flatten)]
            origin: &'a Origin,
            #[serde(flatten)]
            event: &'a Event<'a>,
        }
        let mut input = serde_json::to_vec(&Input { origin, event: self })?;
        // Without it, a script's `read` fails.
        input.push(b'\n');
        Ok(input)
    }
}
