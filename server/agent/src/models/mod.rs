//! Which model a session talks to, and on what terms.

pub mod catalog;
mod choice;
mod connection;
pub mod doctor;
mod findings;
pub mod login;
mod switch;
mod terms;
mod trial;
mod welcome;
mod window;

pub use choice::{apply_launch, choose};
pub use connection::{Connection, connect};
use dashmap::{DashMap, DashSet};
pub use terms::{Terms, terms};
pub use welcome::welcome;
pub use window::{after_reply, before_request, count_tokens, infer_window, learn_window};

use crate::commands::Command;

pub const COMMANDS: &[Command] = &[
    Command::waiting("model", "[MODEL] [--profile NAME]", "Change the model", |call| Box::pin(switch::model(call))),
    Command::new("effort", "[LEVEL]", "Choose how hard the model thinks", switch::effort),
    Command::new("window", "[forget]", "Show the context window, and where that figure is from", window::command),
    Command::waiting("login", "[PROVIDER]", "Add a provider and its key", |call| Box::pin(login::command(call))),
    Command::waiting("doctor", "", "Check settings, store and endpoint", |call| Box::pin(doctor::command(call))),
];

#[derive(Default)]
pub(crate) struct AgentState {
    /// By profile and URL, each with a hash of its credentials, so that connections stay open between turns.
    clients: DashMap<(String, String), (blake3::Hash, tine_model::Client)>,
    /// By file: the findings of a process that leaves nothing on disk.
    unsaved: DashMap<std::path::PathBuf, findings::Findings>,
    /// The models, by endpoint, that have replied to this process.
    replied: DashSet<(String, String)>,
}
