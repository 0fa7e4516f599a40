//! Memory files, skills, mentions, permissions and editing.
