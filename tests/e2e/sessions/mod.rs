//! Finding, naming, exporting, importing and removing sessions.
