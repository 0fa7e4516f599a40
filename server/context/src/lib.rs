//! Turns history into a request, its breakdown and compaction plans.
