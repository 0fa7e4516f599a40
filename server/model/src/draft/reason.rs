//! What each provider's word for the end of a reply means.

use crate::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Stop(Stop),
    WindowFull,
    /// The reply cannot be used, and another attempt may do better.
    Void,
    /// The model called a tool, or the word is new to us. Either is a fault if the reply is empty.
    Unsure,
}

/// A reason may have several parts, such as `function_call_filter: MALFORMED_FUNCTION_CALL`. Any part that tells of
/// trouble counts for more than a plain end, and a later part for more than an earlier one.
pub fn meaning(reason: &str) -> Meaning {
    let reason = reason.to_ascii_lowercase();
    let meanings: Vec<_> = reason.rsplit(':').filter_map(|word| known(word.trim())).collect();
    let trouble = meanings.iter().find(|meaning| **meaning != Meaning::Stop(Stop::End));
    trouble.or(meanings.first()).copied().unwrap_or(Meaning::Unsure)
}

/// Whether the reason says that the model called a tool.
pub fn promises_call(reason: &str) -> bool {
    let reason = reason.to_ascii_lowercase();
    reason.split(':').any(|word| matches!(word.trim(), "tool_calls" | "tool_call" | "tool_use" | "function_call"))
}

fn known(word: &str) -> Option<Meaning> {
    Some(match word {
        "" | "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "completed" => Meaning::Stop(Stop::End),
        "max_tokens" | "length" | "max_output_tokens" => Meaning::Stop(Stop::Length),
        "refusal"
        | "content_filter"
        | "content_filtered"
        | "sensitive"
        | "guardrail_intervened"
        | "safety"
        | "recitation"
        | "blocklist"
        | "prohibited_content"
        | "spii" => Meaning::Stop(Stop::Refusal),
        "pause_turn" => Meaning::Stop(Stop::Pause),
        "model_context_window_exceeded" | "model_length" => Meaning::WindowFull,
        "error" | "abort" | "network_error" | "insufficient_system_resource" => Meaning::Void,
        "schema_enforcement_failed"
        | "function_call_filter"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "missing_thought_signature" => Meaning::Void,
        _ if word.starts_with("malformed") => Meaning::Void,
        _ => return None,
    })
}
