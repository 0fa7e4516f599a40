//! Tine's tools on a machine as people really have it: their shell, their git and their files.

mod files;
mod ignores;
mod output;
mod settings;
mod shell;

pub use files::picture;
use tine_tests::{Project, Step};

/// What the model is told of one call.
#[track_caller]
fn result_of(project: &Project, step: Step) -> String {
    project.turn(&["go"], [step]);
    project.model.last_turn().last_result().to_owned()
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in: {text:.2000}");
}
