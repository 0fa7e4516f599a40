//! The gauge and compaction.
