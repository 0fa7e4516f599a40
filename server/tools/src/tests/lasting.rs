//! Which rules an approval offers.

use serde_json::json;

use super::Project;
use crate::Decision;

fn offered(command: &str) -> Vec<String> {
    match Project::new(&[]).decide("Bash", json!({ "command": command })) {
        Decision::Ask { rules, .. } => rules,
        other => panic!("{command}: {other:?}"),
    }
}

#[test]
fn a_check_is_offered_with_any_arguments() {
    let prefixes = [
        "python -m pytest",
        ".venv/bin/python3.12 -m unittest",
        "uv run python -m pytest",
        "poetry run ruff check",
        "npx vitest",
        "bundle exec rspec",
        "npm run lint",
        "npm run test:unit",
    ];
    for prefix in prefixes {
        assert_eq!(offered(&format!("{prefix} a -k b 2>&1 | tail -3")), [format!("Bash({prefix} *)")]);
    }
}

#[test]
fn what_can_run_anything_is_offered_only_as_it_stands() {
    let commands = [
        "python a.py",
        "python -c pytest",
        "python -m pip install a",
        "python -m timeit a",
        "bash a.sh",
        "node a.js",
        "uv run python a.py",
        "uv run --with pytest a",
        "npx a",
        "npm run --silent a",
        "npm run deploy",
        "make test",
        "mvn test",
        "./gradlew test",
        "sudo pytest",
        "git push",
    ];
    for command in commands {
        assert_eq!(offered(command), [format!("Bash({command})")]);
    }
}
