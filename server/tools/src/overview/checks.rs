//! The commands that test and lint a project, told from its files. Nothing is run, and no text of theirs is passed on.

use serde_json::Value;

use crate::{Current, Workspace};

const MAX_COMMANDS: usize = 6;
const TASKS: [&str; 4] = ["test", "lint", "typecheck", "check"];

/// Files that list tasks as `name:` at the start of a line, and the program that runs them.
const TASK_FILES: [(&str, &str); 2] = [("Makefile", "make"), ("justfile", "just")];

const MARKERS: [(&str, &str); 6] = [
    ("scripts/test", "scripts/test"),
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("pom.xml", "mvn test"),
    ("gradlew", "./gradlew test"),
    ("mix.exs", "mix test"),
];

const NODE_RUNNERS: [(&str, &str); 4] =
    [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
const PYTHON_RUNNERS: [(&str, &str); 2] = [("uv.lock", "uv run"), ("poetry.lock", "poetry run")];
const PYTHON_SETTINGS: [&str; 4] = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];

pub(super) fn commands(workspace: &Workspace) -> Vec<String> {
    let has = |name: &str| {
        let path = workspace.folder.join(name);
        path.is_file() && !workspace.policy.conceals(&path)
    };
    let text = |name: &str| if has(name) { Current::of(workspace, &workspace.folder.join(name))?.text } else { None };
    let runner = |runners: &[(&str, &'static str)]| runners.iter().find(|(lock, _)| has(lock)).map(|(_, name)| *name);

    let mut commands = Vec::new();
    for (file, program) in TASK_FILES {
        let text = text(file).unwrap_or_default();
        let defines =
            |task: &&str| text.lines().any(|line| line.split_once(':').is_some_and(|(name, _)| name == *task));
        commands.extend(TASKS.into_iter().filter(defines).map(|task| format!("{program} {task}")));
    }
    if let Some(package) = text("package.json").and_then(|text| serde_json::from_str::<Value>(&text).ok()) {
        let runner = runner(&NODE_RUNNERS).unwrap_or("npm");
        let defined = TASKS.into_iter().filter(|task| package["scripts"][*task].is_string());
        commands.extend(defined.map(|task| format!("{runner} run {task}")));
    }
    if PYTHON_SETTINGS.into_iter().filter_map(text).any(|settings| settings.contains("pytest")) {
        commands.push(format!("{} pytest", runner(&PYTHON_RUNNERS).unwrap_or("python -m")));
    }
    commands.extend(MARKERS.into_iter().filter(|(file, _)| has(file)).map(|(_, command)| command.to_owned()));
    commands.truncate(MAX_COMMANDS);
    commands
}
