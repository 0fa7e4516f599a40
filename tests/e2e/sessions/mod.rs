//! Finding, naming, exporting, importing and removing sessions.

mod bad_input;
mod clients;
mod clock;
mod copies;
mod delete;
mod export;
mod finding;
mod fixtures;
mod import;
mod import_versions;
mod log_names;
mod names;
mod output;
mod picker;
mod places;
mod prune;
mod search;
mod secrets;

use std::path::PathBuf;

use tine_tests::protocol::{SessionList, SessionRow};
use tine_tests::*;

/// The rows that `tine sessions ARGS --json` prints in a folder.
#[track_caller]
fn rows_in(project: &Project, folder: &str, args: &[&str]) -> Vec<Value> {
    let printed = project.tine_in(folder, ["sessions"].iter().chain(args).chain(&["--json"])).ok();
    serde_json::from_str(&printed).expect("an array of rows")
}

#[track_caller]
fn labels_in(project: &Project, folder: &str, args: &[&str]) -> Vec<String> {
    rows_in(project, folder, args).iter().map(|row| row["label"].as_str().expect("a label").to_owned()).collect()
}

/// Of every session, newest first.
#[track_caller]
fn all_labels(project: &Project) -> Vec<String> {
    labels_in(project, ".", &["list", "--all"])
}

#[track_caller]
fn page(editor: &Editor, params: Value) -> SessionList {
    editor.request_as("tine/list", params)
}

fn labels(rows: &[SessionRow]) -> Vec<&str> {
    rows.iter().map(|row| row.label.as_str()).collect()
}

/// Runs one turn in a folder, which is made if need be, and returns the session's id.
#[track_caller]
fn turn_in(project: &Project, folder: &str, args: &[&str]) -> String {
    std::fs::create_dir_all(project.path(folder)).expect("a folder");
    let printed = project.tine_in(folder, ["-p"].iter().chain(args).chain(&["--output-format", "json"])).ok();
    printed.parse::<Value>().expect("JSON")["session_id"].as_str().expect("an id").to_owned()
}

fn log_of(project: &Project, id: &str) -> PathBuf {
    project.tine_home.join(format!("sessions/{}.jsonl", &id[..23]))
}

/// The files in Tine's folder that hold `text`.
fn holding(project: &Project, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| String::from_utf8_lossy(&project.read_bytes(path)).contains(text);
    project.stored_files().into_iter().filter(holds).collect()
}

/// Moves every entry of a session's log into the past. The times keep their length, so no offset changes.
fn age(project: &Project, id: &str, days: i64) {
    let older = |line: &str| match line.parse::<Value>().expect("a log holds JSON")["time"].as_i64() {
        Some(time) => line.replacen(&format!("\"time\":{time}"), &format!("\"time\":{}", time - days * 86_400_000), 1),
        None => line.to_owned(),
    };
    let path = log_of(project, id);
    project.write(&path, project.read(&path).split_inclusive('\n').map(older).collect::<String>());
}

/// The kind and text of each message of a session.
#[track_caller]
fn said(project: &Project, id: &str) -> Vec<String> {
    let exported: Value = project.tine(["export", id, "--format", "json"]).ok().parse().expect("JSON");
    let text = |value: &Value| value.as_str().expect("a string").to_owned();
    let messages = exported["messages"].as_array().expect("messages");
    messages.iter().map(|message| format!("{}: {}", text(&message["kind"]), text(&message["text"]))).collect()
}
