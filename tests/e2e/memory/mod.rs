//! The user's own files and rules: memory, skills, mentions, permissions and edits.

mod attachments;
mod editing;
mod instructions;
mod permissions;
mod skills;
