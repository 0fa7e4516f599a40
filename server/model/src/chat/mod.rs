//! The Chat Completions API, as the servers that copy it speak it.

mod body;
mod events;
mod thinking_blocks;
mod vendor;

pub use body::Body;
pub use events::Events;
pub use vendor::{Vendor, is_claude};

/// The opaque field that names the field in which reasoning came, and so goes back.
pub const FIELD: &str = "field";
/// OpenRouter's signed reasoning.
const DETAILS: &str = "reasoning_details";
/// Claude's signed thinking, as LiteLLM passes it on.
const BLOCKS: &str = "thinking_blocks";
/// Gemini's thought signature on a call.
const EXTRA: &str = "extra_content";
