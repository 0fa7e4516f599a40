//! The OpenAI Responses API, used without server-side state.

mod body;
mod events;

pub use body::Body;
pub use events::Events;

/// The opaque field that holds a whole reasoning item.
const ITEM: &str = "item";
/// The opaque field that tells commentary from a final answer.
const PHASE: &str = "phase";
