//! The rules to offer for a command, so that its next run needs no approval though its arguments differ.
//!
//! Only programs with one job are widened. A rule for an interpreter or a shell would allow any code at all, and
//! `make`, Maven and Gradle take further jobs as arguments, as in `mvn test deploy`.

use super::word::Word;

/// Programs that test, check or format a project. Python's are also run as `python -m NAME`.
const CHECKERS: &str = "black eslint flake8 isort jest mypy phpunit prettier pyright pytest rspec rubocop tsc unittest \
    vitest";

/// Programs with several jobs, and the commands of theirs that may be widened.
const COMMANDS: [(&str, &str); 7] = [
    ("cargo", "build check clippy doc fmt nextest test"),
    ("go", "build fmt test vet"),
    ("npm pnpm yarn bun dotnet swift", "build test"),
    ("pnpm yarn", "lint typecheck"),
    ("mix", "compile format test"),
    ("ruff", "check format"),
    ("git", "add commit"),
];

/// The scripts of a `package.json` that may be widened, also with a suffix as in `test:unit`.
const SCRIPTS: &str = "build check fmt format lint test type-check typecheck";

/// Specifiers such as `cargo test *`. None if only this very command should be allowed.
pub(super) fn patterns(words: &[Word]) -> Vec<String> {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let Some(length) = naming_words(&texts) else { return Vec::new() };
    let is_literal = |word: &Word| word.is_plain() && word.source == word.text && !word.text.contains(['*', ',']);
    if !words[..length].iter().all(is_literal) {
        return Vec::new();
    }
    let prefix = texts[..length].join(" ");
    let mut patterns = vec![format!("{prefix} *")];
    // Files are staged in order to be committed, so one answer serves both steps.
    if prefix == "git add" {
        patterns.push("git commit *".to_owned());
    }
    patterns
}

/// How many of the first words say which job the command does.
fn naming_words(words: &[&str]) -> Option<usize> {
    let (program, arguments) = words.split_first()?;
    let program = program.rsplit('/').next()?;
    let launching = match (program, arguments) {
        ("npm" | "pnpm" | "yarn" | "bun", ["run", script, ..]) => {
            return is_among(SCRIPTS, script.split(':').next()?).then_some(3);
        }
        ("uv" | "poetry" | "pipenv" | "pdm", ["run", ..]) | ("bundle" | "pnpm", ["exec", ..]) => 2,
        (_, ["-m", ..]) if is_python(program) => 2,
        ("npx" | "bunx", _) => 1,
        _ if is_among(CHECKERS, program) => return Some(1),
        (_, [command, ..]) => {
            let has_it =
                |(programs, commands): &(&str, &str)| is_among(programs, program) && is_among(commands, command);
            return COMMANDS.iter().any(has_it).then_some(2);
        }
        _ => return None,
    };
    let launched = &words[launching..];
    if launched.first()?.starts_with('-') {
        return None;
    }
    Some(launching + naming_words(launched)?)
}

fn is_python(program: &str) -> bool {
    program.strip_prefix("python").is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}
