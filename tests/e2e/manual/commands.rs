//! Each line of a `sh` block that runs `tine` succeeds, in its page's order, in a project of the page's own.

use std::env;

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use tine_tests::*;

use super::{Page, pages};

/// The scripted model takes this gateway's place.
const GATEWAY: &str = "https://gateway.example.com";

/// The words after `tine`, if the line runs it: first, after variables, or at the end of a pipe.
fn arguments(line: &str) -> Option<Vec<&str>> {
    line.split(" | ").find_map(|command| {
        let mut words = command.split_whitespace().skip_while(|word| word.contains('='));
        (words.next()? == "tine").then(|| words.take_while(|word| *word != "#").collect())
    })
}

/// The lines that cannot run here. They are parsed, by adding `--help`.
fn is_only_parsed(arguments: &[&str]) -> bool {
    match arguments.first() {
        // It would reach a real provider.
        Some(&"login") => !arguments.iter().any(|word| word.starts_with(GATEWAY)),
        Some(word) if word.starts_with(char::is_alphabetic) => false,
        // The chat needs a terminal.
        _ => !arguments.iter().any(|word| ["-p", "--print", "--version"].contains(word)),
    }
}

/// Each with its place. The lines that make a folder for them come along.
fn shown(page: &Page) -> Vec<(String, String)> {
    let is_shell =
        |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) if &**name == "sh");
    let mut lines = Vec::new();
    for (_, block) in page.events().filter(|(event, _)| is_shell(event)) {
        let joined = page.text[block.clone()].replace("\\\n", " ");
        let runs = joined.lines().filter(|line| arguments(line).is_some() || line.starts_with("mkdir -p ~/"));
        lines.extend(runs.map(|line| (page.place(block.start), line.to_owned())));
    }
    lines
}

/// A repository with uncommitted work, and a session named `parser` whose three prompts each changed a file.
fn project() -> Project {
    let files = [("README.md", "# Sample\n"), ("src/main.rs", "fn main() {}\n"), ("build.log", "error: no main\n")];
    let path = env::var_os("PATH").unwrap_or_default();
    let path = binary().parent().map(Into::into).into_iter().chain(env::split_paths(&path)).collect::<Vec<_>>();
    let project = Project::with_files(files).with_git().with_env("PATH", env::join_paths(path).unwrap());
    // Should a line name a real host, its request still goes no further than the scripted model.
    let url = project.model.url().to_owned();
    let project = project.with_env("KEY", KEY).with_env("ALL_PROXY", url);
    for number in 1..=3 {
        let flags = ["add a line", "--session-id", "parser", "-n", "parser", "--allowedTools", "Bash"];
        project.turn(&flags, [bash(format!("echo '// {number}' >> src/main.rs")), say("Added.")]);
    }
    let past = json!({ "type": "user", "uuid": "u", "sessionId": "past", "message": { "content": "hello" } });
    project.write(project.home.join(".claude/projects/-sample/past.jsonl"), format!("{past}\n"));
    project.model.respond(|request| request.tool_names().contains(&"StructuredOutput").then(|| say(r#"{"count": 3}"#)));
    project
}

#[test]
fn every_command_in_the_manual_runs() {
    let (mut ran, mut faults) = (0, Vec::new());
    for lines in pages(&["", "docs"]).iter().map(shown).filter(|lines| !lines.is_empty()) {
        let project = project();
        for (place, line) in lines {
            let arguments = arguments(&line);
            let script = if let Some(arguments) = arguments.as_ref().filter(|arguments| is_only_parsed(arguments)) {
                format!("tine {} --help", arguments.join(" "))
            } else {
                ran += 1;
                line.replace(GATEWAY, project.model.url())
            };
            if line.contains("tine doctor") {
                project.model.script([read("README.md")]);
            }
            let mut shell = project.program("bash");
            shell.args(["-o", "pipefail", "-c", &script]);
            let output = Process::spawn(shell).with_input("").wait();
            faults.extend((output.code != Some(0)).then(|| format!("{place}: {line}\n{output}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(ran >= 25, "only {ran} lines were found");
}
