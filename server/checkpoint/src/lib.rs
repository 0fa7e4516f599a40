//! File snapshots and restore.
