//! Shrinking the context: when the user asks, before a request, and when the endpoint says that it was too large.

mod fit;
mod overflow;
mod summary;
mod undo;

pub(crate) use fit::fit;
pub(crate) use overflow::Overflow;
pub use summary::compact;
