//! The gauge and compaction.

mod aside;
mod cache;
mod combined;
mod compact;
mod gauge;
mod overflow;
mod property;
mod reading;
mod room;

use serde_json::json;
use tine_tests::*;

/// A project whose model has a window of this many tokens, and refuses more.
fn with_window(api: Api, window: u64) -> Project {
    let project = Project::new().allow_all().with_profile(api, json!({ "window": window }));
    project.model.configure(|options| options.context_limit = Some(window));
    project
}

/// Text of about this many of the scripted model's tokens, which starts with `marker`.
fn text(marker: &str, tokens: usize) -> String {
    format!("{marker}\n{}", "some words, and more\n".repeat(tokens * 4 / 21))
}

/// A call whose output is `text(marker, tokens)`, though the call itself does not hold the marker.
fn output(project: &Project, marker: &str, tokens: usize) -> Step {
    let name = format!("out/{}", std::fs::read_dir(project.path("out")).map_or(0, Iterator::count));
    project.write(&name, text(marker, tokens));
    bash(format!("cat {name}"))
}
