//! Settings, profiles, keys, trust, memory files, skills and plugins.
//!
//! Claude Code's files are read as they are and never written. Trust is applied here, once: nothing that an
//! untrusted folder may not do leaves this crate. Nothing here starts a process or walks the project's tree.

pub mod agents;
mod callback;
mod config;
mod error;
mod front_matter;
pub mod git;
pub mod git_settings;
mod home;
mod hooks;
mod inherited;
mod language_servers;
mod launch;
mod mcp;
mod mcp_settings;
pub mod memory;
mod placeholder;
mod plugins;
mod profile;
mod reader;
mod rules;
mod scripts;
pub mod secret_files;
pub mod settings;
pub mod skills;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod trust;
mod unused;

pub use agents::AgentFile;
pub use callback::Callback;
pub use config::Config;
pub use error::{Error, Result};
pub use home::{Env, Home};
pub use hooks::{Hook, HookCallback, HookEvent, Shell};
pub use language_servers::LspServer;
pub use launch::{Launch, split_tools};
pub use mcp::{McpOAuth, McpServer, McpTransport};
pub use memory::MemoryFile;
pub use placeholder::is_secret;
pub use plugins::Plugin;
pub use profile::{PRESET_SOURCE, Profile, ToolEnv, resolve_model, save_login};
pub use reader::Loaded;
pub use rules::{Effect, Rule};
pub use settings::layer::{Scope, Source};
pub use settings::{ProfileSettings, Settings};
pub use skills::Skill;
pub use survey::{Survey, survey};
pub use tine_model::models::Price;
pub use trust::Trust;
