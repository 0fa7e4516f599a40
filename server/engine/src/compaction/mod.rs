//! Shrinking the context: when the user asks, before a request, and when the endpoint says that it was too large.

mod fit;
mod kept;
mod overflow;
mod summary;
pub(crate) mod thrift;
mod undo;

pub(crate) use fit::fit;
pub(crate) use overflow::Overflow;
pub use summary::compact;
