//! File snapshots and restore.

mod change;

pub use change::{BlobId, Change, Reason, Version};
