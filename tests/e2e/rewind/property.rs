//! Random histories of agent edits, shell commands, the user, a second session, rewinds and undos.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tine_tests::protocol::{FileAction, RewindPlan};
use tine_tests::*;

use super::{LINES, Pause};

const NAMES: [&str; 4] = ["a", "b", "dir/c", "dir/d"];

#[derive(Clone, Debug)]
enum Step {
    Edit(usize),
    Append(usize),
    Remove(usize),
    Move(usize, usize),
    User(usize),
    Second(usize),
    /// The agent appends to the first file while the user changes the second, in the editor or unseen.
    During(usize, usize, bool),
    Rewind {
        to: usize,
        conversation: bool,
        undo: bool,
    },
}

fn steps(alone: bool) -> impl Strategy<Value = Vec<Step>> {
    let (file, others) = (|| 0..NAMES.len(), if alone { 0 } else { 2 });
    let rewind = |(to, conversation, undo)| Step::Rewind { to, conversation, undo };
    let kinds = [
        (2, file().prop_map(Step::Edit).boxed()),
        (2, file().prop_map(Step::Append).boxed()),
        (1, file().prop_map(Step::Remove).boxed()),
        (1, (file(), file()).prop_map(|(from, to)| Step::Move(from, to)).boxed()),
        (3, any::<(usize, bool, bool)>().prop_map(rewind).boxed()),
        (others, file().prop_map(Step::User).boxed()),
        (others, file().prop_map(Step::Second).boxed()),
        (others, (file(), file(), any::<bool>()).prop_map(|(own, other, seen)| Step::During(own, other, seen)).boxed()),
    ];
    prop::collection::vec(
        prop::strategy::Union::new_weighted(kinds.into_iter().filter(|kind| kind.0 > 0).collect()),
        4..12,
    )
}

type Tree = BTreeMap<&'static str, String>;

struct Run<'a> {
    project: &'a Project,
    editor: Editor,
    alone: bool,
    /// The tree before each prompt.
    checkpoints: Vec<Tree>,
    counter: usize,
    /// Lines that Tine could tell were not the session's, each with the file where it was written.
    others: Vec<(&'static str, String)>,
}

impl Run<'_> {
    fn tree(&self) -> Tree {
        NAMES.into_iter().filter(|name| self.project.has(name)).map(|name| (name, self.project.read(name))).collect()
    }

    fn prompt(&mut self, step: tine_tests::Step) {
        self.checkpoints.push(self.tree());
        self.project.model.script([step]);
        self.editor.send("go");
    }

    /// The file with a new line of someone else's at its top.
    fn by_other(&mut self, name: &'static str, known: bool) -> String {
        let line = format!("<other {}>\n", self.counter);
        self.others.extend(known.then(|| (name, line.clone())));
        line + &self.tree().remove(name).unwrap_or_default()
    }

    fn step(&mut self, step: &Step) {
        self.counter += 1;
        let (project, line) = (self.project, format!("agent-{}", self.counter));
        match *step {
            Step::Edit(file) if project.has(NAMES[file]) => {
                self.prompt(edit(NAMES[file], "\n8\n", &format!("\n8\n{line}\n")))
            }
            Step::Edit(file) => self.prompt(write(NAMES[file], format!("{LINES}{line}\n"))),
            Step::Append(file) => self.prompt(bash(format!("echo {line} >> {}", NAMES[file]))),
            Step::Remove(file) => self.prompt(bash(format!("rm -f {}", NAMES[file]))),
            Step::Move(from, to) => {
                self.others.retain(|(name, _)| ![NAMES[from], NAMES[to]].contains(name));
                self.prompt(bash(format!("mv {} {}", NAMES[from], NAMES[to])));
            }
            Step::User(file) => project.write(NAMES[file], self.by_other(NAMES[file], true)),
            Step::Second(file) => {
                let text = self.by_other(NAMES[file], true);
                project.turn(&["other"], [read(NAMES[file]), write(NAMES[file], text)]);
            }
            Step::During(own, other, seen) => {
                let pause = Pause(project);
                self.prompt(bash(format!("{}; echo {line} >> {}", pause.command(), NAMES[own])));
                pause.wait();
                project.write(NAMES[other], self.by_other(NAMES[other], seen));
                if seen {
                    self.editor.notify(
                        "textDocument/didSave",
                        json!({ "textDocument": { "uri": self.editor.uri(NAMES[other]) } }),
                    );
                    self.editor.catch_up();
                }
                pause.release();
            }
            Step::Rewind { to, conversation, undo } if !self.checkpoints.is_empty() => {
                self.rewind(to % self.checkpoints.len(), conversation, undo);
            }
            Step::Rewind { .. } => {}
        }
        self.editor.wait_idle();
    }

    fn rewind(&mut self, to: usize, conversation: bool, undo: bool) {
        let later = self.tree();
        let mut params =
            self.editor.params(json!({ "to": to + 1, "restore": if conversation { "both" } else { "code" } }));
        let plan: RewindPlan = self.editor.request_as("tine/rewind", params.clone());
        if !plan.applied {
            assert!(!self.alone && self.tree() == later);
            let conflicts = plan.files.iter().filter(|file| file.action == FileAction::Conflict);
            let choice = if undo { "checkpoint" } else { "mine" };
            params["resolutions"] = conflicts.map(|file| (file.path.to_str().unwrap(), choice)).collect();
            assert!(self.editor.request_as::<RewindPlan>("tine/rewind", params).applied);
        }
        let now = self.tree();
        assert!(!self.alone || now == self.checkpoints[to], "{now:?} is not {:?}", self.checkpoints[to]);
        if undo {
            self.project.tine(["rewind", &self.editor.id().0, "--undo"]).ok();
            assert_eq!(self.tree(), later);
            return;
        }
        let has = |tree: &Tree, name: &str, line: &str| tree.get(name).is_some_and(|text| text.contains(line));
        for (name, line) in &self.others {
            assert!(!has(&later, name, line) || has(&now, name, line), "{line} was lost from {name}");
        }
        // A line that this rewind brought back is now the session's doing.
        self.others.retain(|(name, line)| has(&later, name, line));
        if conversation {
            self.checkpoints.truncate(to);
        }
    }
}

fn run(steps: &[Step], alone: bool) {
    let project = Project::with_files([("a", LINES), ("b", LINES), ("dir/c", LINES)]).allow_all();
    let mut run = Run {
        editor: project.open([]),
        project: &project,
        alone,
        checkpoints: Vec::new(),
        counter: 0,
        others: Vec::new(),
    };
    steps.iter().chain([&Step::Rewind { to: 0, conversation: true, undo: false }]).for_each(|step| run.step(step));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::with_cases(10) })]

    #[test]
    fn alone_a_rewind_gives_exactly_the_earlier_tree_and_undo_the_later(steps in steps(true)) {
        run(&steps, true);
    }

    #[test]
    fn others_edits_are_kept_or_come_back_with_undo(steps in steps(false)) {
        run(&steps, false);
    }
}
