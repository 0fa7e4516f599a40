//! The Anthropic Messages API.

mod body;
mod events;

pub use body::Body;
pub use events::Events;

/// The opaque field of a thinking block.
const SIGNATURE: &str = "signature";
/// The opaque field that holds a whole block: redacted thinking, or a kind that we do not know.
const BLOCK: &str = "block";
