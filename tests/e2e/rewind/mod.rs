//! Checkpoints, rewind, branches and code actions.
