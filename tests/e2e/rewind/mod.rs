//! Checkpoints, rewinds, branches and the code actions.

mod actions;
mod background;
mod branches;
mod cases;
mod coverage;
mod faults;
mod menus;
mod property;
mod truth;
mod uncaptured;
mod walk;
mod writers;

use tine_tests::protocol::{FileAction, Outcome, RewindPlan};
use tine_tests::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";

/// One prompt, which the model answers by running `command`.
fn run(project: &Project, editor: &mut Editor, prompt: &str, command: &str) {
    project.model.script([bash(command), say("Done.")]);
    editor.prompt(prompt);
}

/// A new session whose one turn runs `command`.
fn session(project: &Project, command: &str) -> String {
    project.turn(&["go"], [bash(command), say("Done.")])
}

fn actions(plan: &RewindPlan) -> Vec<(&str, FileAction)> {
    plan.files.iter().map(|file| (file.path.to_str().unwrap(), file.action)).collect()
}

fn labels(outcome: &Outcome) -> Vec<&str> {
    outcome.menu.as_ref().expect("a menu").rows.iter().map(|row| row.label.as_str()).collect()
}

fn said(outcome: &Outcome) -> &str {
    outcome.text.as_deref().expect("some text")
}

/// The files of the checkpoint store.
fn checkpoint_files(project: &Project) -> Vec<std::path::PathBuf> {
    let store = project.tine_home.join("checkpoints");
    project.stored_files().into_iter().filter(|path| path.starts_with(&store)).collect()
}

/// A command that says it has started, then waits until the test lets it go on. Its signals lie outside the project.
struct Pause<'a>(&'a Project);

impl Pause<'_> {
    fn command(&self) -> String {
        let scratch = self.0.home.display();
        format!("touch '{scratch}/started'; until [ -e '{scratch}/go' ]; do sleep 0.01; done; rm '{scratch}/go'")
    }

    fn wait(&self) {
        eventually("the command starts", || std::fs::remove_file(self.0.home.join("started")).is_ok());
    }

    fn release(&self) {
        std::fs::write(self.0.home.join("go"), "").unwrap();
    }
}
