//! The user's own files: memory, skills, mentions and permission rules.

mod attach;
mod briefing;
mod commands;
mod complete;
mod edits;
mod mentions;
mod permissions;
mod skill_text;
mod skills;
pub mod trust;

pub(crate) use attach::attach;
pub(crate) use briefing::{briefing, on_touch, open_folders};
pub use complete::complete;
pub(crate) use edits::{after_edit, before_edit};
pub(crate) use skills::{TOOLS, has_skill, invoke_skill, refuses, run_typed_skills};

use crate::commands::Command;

pub const COMMANDS: &[Command] = &[
    Command::new("memory", "[FILE]", "Edit the instructions that every session is given", commands::memory),
    Command::new("skills", "", "List your skills and custom commands", commands::skills),
    Command::waiting("init", "[NOTES]", "Write a first CLAUDE.md", |call| Box::pin(commands::init(call))),
    Command::new("add-dir", "FOLDER", "Let this session work in another folder too", commands::add_dir),
    Command::new("permissions", "[allow|ask|deny|remove RULE]", "See and change the rules", permissions::command),
    Command::new("trust", "[yes]", "Let this folder's own settings take effect", trust::command),
];
