//! End-to-end tests: each drives the built `tine` against the scripted model.
