//! The turn loop and the session operations.
