//! A random walk over turns, background commands, the user's edits, ignored files, git, rewinds, applies and undos.
//! Everyone writes lines that occur nowhere else, so each line can be followed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tine_tests::protocol::{FileAction, RewindPlan};
use tine_tests::*;

use super::{LINES, Pause, said};

/// Git tracks the first three and ignores `data/`. The others do not exist at first.
const NAMES: [&str; 7] = ["a", "b", "dir/c", "data/x", "data/y", "new", "later"];
const TRACKED: usize = 3;
const GIT: &str = "git -c user.name=t -c user.email=t@example.com";

#[derive(Clone, Debug)]
enum Move {
    Append(usize),
    Edit(usize),
    Remove(usize),
    Rename(usize, usize),
    Server,
    /// A command that is left running writes the last file, which its text names or not.
    WriteLater(bool),
    Save(usize),
    Type(usize),
    /// By the agent, or else by the user.
    Commit(bool),
    Discard,
    Rewind {
        to: usize,
        conversation: bool,
        undo: bool,
    },
    Apply {
        file: usize,
        undo: bool,
    },
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let file = || 0..NAMES.len() - 1;
    let one = prop_oneof![
        3 => file().prop_map(Move::Append),
        2 => file().prop_map(Move::Edit),
        2 => file().prop_map(Move::Remove),
        1 => (file(), file()).prop_map(|(from, to)| Move::Rename(from, to)),
        1 => Just(Move::Server),
        1 => any::<bool>().prop_map(Move::WriteLater),
        3 => file().prop_map(Move::Save),
        2 => file().prop_map(Move::Type),
        1 => any::<bool>().prop_map(Move::Commit),
        1 => Just(Move::Discard),
        4 => (0..20_usize, any::<[bool; 2]>()).prop_map(|(to, [conversation, undo])| Move::Rewind { to, conversation, undo }),
        2 => (0..TRACKED, any::<bool>()).prop_map(|(file, undo)| Move::Apply { file, undo }),
    ];
    prop::collection::vec(one, 8..20)
}

type Files = BTreeMap<&'static str, String>;

fn holds(files: &Files, line: &str) -> bool {
    files.values().any(|text| text.contains(line))
}

struct Walk<'a> {
    project: &'a Project,
    editor: Editor,
    worktree: PathBuf,
    /// The files with unsaved typing.
    open: BTreeSet<&'static str>,
    prompts: usize,
    counter: usize,
    users_lines: Vec<String>,
    /// Each with the number of its prompt.
    agents_lines: Vec<(usize, String)>,
    branches_lines: Vec<String>,
    /// What existed before each prompt and was removed in it, and has not been touched since.
    removed: Vec<(usize, &'static str)>,
}

impl Walk<'_> {
    fn disk(&self) -> Files {
        NAMES.into_iter().filter(|name| self.project.has(name)).map(|name| (name, self.project.read(name))).collect()
    }

    /// The files as the user sees them.
    fn view(&self) -> Files {
        let mut files = self.disk();
        files.extend(self.open.iter().map(|name| (*name, self.editor.buffer(name))));
        files
    }

    fn prompt(&mut self, step: Step) {
        self.prompts += 1;
        self.project.model.script([step]);
        self.editor.prompt("go");
    }

    fn shell(&self, script: &str) {
        assert!(self.project.program("sh").args(["-ec", script]).status().unwrap().success(), "{script}");
    }

    fn take(&mut self, step: &Move) {
        self.counter += 1;
        let line = format!("line-{}-", self.counter);
        let before = self.disk();
        let commit = format!("{GIT} commit -qam next --allow-empty");
        match *step {
            Move::Append(file) => self.agent_writes(bash(format!("echo {line} >> {}", NAMES[file])), line),
            Move::Edit(file) => self.agent_writes(edit(NAMES[file], "\n10\n", &format!("\n10\n{line}\n")), line),
            Move::Remove(file) => self.prompt(bash(format!("rm -f {}", NAMES[file]))),
            Move::Rename(from, to) => {
                // If the user keeps one of the two names in a conflict, these lines come back only with an undo.
                self.users_lines.retain(|line| before.get(NAMES[from]).is_none_or(|text| !text.contains(line)));
                self.prompt(bash(format!("mv {} {}", NAMES[from], NAMES[to])));
            }
            Move::Server => self.prompt(call("Bash", json!({ "command": "sleep 600", "run_in_background": true }))),
            Move::WriteLater(named) => self.write_later(line, named),
            Move::Save(file) => self.user_writes(NAMES[file], line, true),
            Move::Type(file) => self.user_writes(NAMES[file], line, false),
            Move::Commit(true) => self.prompt(bash(commit)),
            Move::Commit(false) => self.shell(&commit),
            Move::Discard => self.shell("git checkout -q ."),
            Move::Rewind { to, conversation, undo } => self.rewind(to % self.prompts + 1, conversation, undo),
            Move::Apply { file, undo } => self.apply(file, line, undo),
        }
        let disk = self.disk();
        for name in self.open.clone() {
            if disk.get(name) == Some(&self.editor.buffer(name)) {
                self.open.remove(name);
                self.editor.close_file(name);
            }
        }
        self.removed.retain(|(_, name)| !disk.contains_key(name));
        if let Move::Remove(file) = *step
            && before.contains_key(NAMES[file])
        {
            self.removed.push((self.prompts, NAMES[file]));
        }
        let view = self.view();
        self.users_lines.retain(|line| holds(&view, line));
        self.agents_lines.retain(|(_, line)| holds(&disk, line));
    }

    fn agent_writes(&mut self, step: Step, line: String) {
        self.prompt(step);
        self.agents_lines.push((self.prompts, line));
    }

    fn write_later(&mut self, line: String, named: bool) {
        let pause = Pause(self.project);
        let write = format!("echo {line} >> later");
        self.project.write("../script", &write);
        let write = if named { write } else { "sh ../script".to_owned() };
        self.agent_writes(bash(format!("({}; {write}) &", pause.command())), line.clone());
        pause.wait();
        pause.release();
        eventually("the command has written", || holds(&self.disk(), &line));
    }

    fn user_writes(&mut self, name: &'static str, line: String, saves: bool) {
        let text = format!("{line}\n{}", self.view().remove(name).unwrap_or_default());
        self.users_lines.push(line);
        if saves && !self.open.contains(name) {
            return self.project.write(name, text);
        }
        if self.open.insert(name) {
            self.editor.open_uri(&self.editor.uri(name), &self.disk().remove(name).unwrap_or_default());
        }
        self.editor.change_file(name, &text);
        if saves {
            self.editor.save_file(name);
        }
        self.editor.catch_up();
    }

    fn rewind(&mut self, to: usize, conversation: bool, undo: bool) {
        let (disk, view) = (self.disk(), self.view());
        let mut params = self.editor.params(json!({ "to": to, "restore": if conversation { "both" } else { "code" } }));
        let mut plan: RewindPlan = self.editor.request_as("tine/rewind", params.clone());
        if !plan.applied {
            assert_eq!((self.disk(), self.view()), (disk.clone(), view.clone()), "a conflict changes nothing");
            params["resolutions"] = json!({ ".": if undo { "checkpoint" } else { "mine" } });
            plan = self.editor.request_as("tine/rewind", params);
        }
        assert!(plan.applied && plan.files.iter().all(|file| file.error.is_none()), "{plan:?}");

        let mut restored = self.disk();
        let mut left = Vec::new();
        for file in &plan.files {
            let name = file.path.to_str().unwrap();
            match file.action {
                FileAction::Delete => assert!(!restored.contains_key(name), "{plan:?}"),
                FileAction::Restore | FileAction::Merge => assert_eq!(restored[name], self.view()[name], "{plan:?}"),
                _ => left.push(name),
            }
            if file.note.as_ref().is_some_and(|note| note.contains("stays")) {
                left.push(name);
            }
        }
        restored.retain(|name, _| !left.contains(name));
        for (_, line) in self.agents_lines.iter().filter(|(prompt, _)| *prompt >= to) {
            assert!(!holds(&restored, line), "{line} is still in {restored:?} after {plan:?}");
        }
        for (_, name) in self.removed.iter().filter(|(prompt, _)| *prompt == to) {
            assert!(self.project.has(name) || left.contains(name), "{name} is not back after {plan:?}");
        }

        if undo {
            return self.undo(&disk, &view);
        }
        self.assert_users_lines();
        self.removed.retain(|(prompt, _)| *prompt < to);
        if conversation {
            self.prompts = to - 1;
            self.agents_lines.retain(|(prompt, _)| *prompt < to);
            self.prompt(say("Again."));
        }
    }

    fn apply(&mut self, file: usize, line: String, undo: bool) {
        let (disk, view) = (self.disk(), self.view());
        let path = self.worktree.join(NAMES[file]);
        let place = format!("\n{}\n", 3 + 2 * file);
        self.project.write(&path, self.project.read(&path).replace(&place, &format!("{place}{line}\n")));
        self.branches_lines.push(line);

        let mut outcome = self.editor.command("/apply trial --yes");
        let has_conflict = outcome.menu.is_some();
        if has_conflict {
            assert_eq!(self.view(), view, "a conflict changes nothing");
            outcome = self.editor.command("/apply trial --yes --theirs .");
        }

        assert!(said(&outcome).starts_with("Applied"), "{outcome:?}");
        let now = self.view();
        assert!(self.branches_lines.iter().all(|line| holds(&now, line)), "{now:?} after {outcome:?}");
        if undo || has_conflict { self.undo(&disk, &view) } else { self.assert_users_lines() }
    }

    fn undo(&mut self, disk: &Files, view: &Files) {
        let outcome = self.editor.command("/rewind undo");
        assert!(said(&outcome).starts_with("Undone"), "{outcome:?}");
        assert_eq!(self.view(), *view, "{outcome:?}");
        assert!(disk.keys().all(|name| self.project.has(name)), "{outcome:?}");
    }

    fn assert_users_lines(&self) {
        let view = self.view();
        for line in &self.users_lines {
            assert!(holds(&view, line), "the user's {line} is not in {view:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), failure_persistence: None, max_shrink_iters: 15, ..ProptestConfig::with_cases(24) })]

    #[test]
    fn nothing_that_the_user_wrote_is_lost_and_each_done_is_true(moves in moves()) {
        let files = NAMES[..5].iter().map(|name| (*name, LINES)).chain([(".gitignore", "data/\n"), ("dir/keep", "")]);
        let project = Project::with_files(files).with_git().allow_all();
        let mut editor = project.open([]);
        editor.prompt("first");
        let parent = editor.id();
        editor.command("/branch --worktree trial");
        let worktree = editor.state().session.folder;
        editor.switch_to(&parent);
        let mut walk = Walk {
            project: &project,
            editor,
            worktree,
            open: BTreeSet::new(),
            prompts: 1,
            counter: 0,
            users_lines: Vec::new(),
            agents_lines: Vec::new(),
            branches_lines: Vec::new(),
            removed: Vec::new(),
        };
        for step in moves.iter().chain([&Move::Rewind { to: 0, conversation: false, undo: false }]) {
            walk.take(step);
        }
    }
}
