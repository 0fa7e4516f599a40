//! Searching, importing and deleting sessions.
