//! What `protocol-docs/` shows really works.

use tine_tests::*;

#[test]
fn the_example_client_runs_a_turn_with_an_approval() {
    let project = Project::new();
    project.model.script([bash("touch made"), say("I made the file.")]);
    let mut command = project.program("python3");
    command.arg(repository().join("protocol-docs/client.py")).arg(binary()).arg("make a file");
    let mut asked = project.open([bash("touch made").when("which keys")]);
    asked.send("which keys");
    let once = asked.approval().choices.into_iter().find(|choice| choice.id == protocol::ChoiceId::Once).unwrap();

    let printed = Process::spawn(command).with_input(once.key + "\n").wait().ok();

    assert!(project.has("made"));
    assert_eq!(printed.matches("I made the file.").count(), 1, "{printed}");
}

/// Plays the client's lines. Each of the server's lines must be part of some message that really comes.
#[test]
fn the_exchange_in_the_guide_takes_place() {
    let project = Project::new();
    project.model.script([bash("touch made"), say("Done.")]);
    let editor = Editor::spawn(project.command(["serve"]));
    editor.hold("tine/update");
    let mut names = Names::from([("FOLDER".to_owned(), editor.uri(""))]);
    let guide = project.read(repository().join("protocol-docs/README.md"));

    for (side, line) in guide.lines().filter_map(|line| line.split_at_checked(2)) {
        let line = names.iter().fold(line.to_owned(), |line, (name, value)| line.replace(name, value));
        if side == "> " {
            editor.send_frame(line.replacen('{', r#"{"jsonrpc":"2.0","#, 1));
        } else if side == "< " {
            println!("waiting for {line}");
            let shown = line.parse().unwrap();
            let message = editor.wait_for_message(|message| is_part(&shown, message, &mut Names::new()));
            is_part(&shown, &message, &mut names);
        }
    }

    assert!(project.has("made"));
}

type Names = std::collections::BTreeMap<String, String>;

/// A word in capitals matches any string, and is noted in `names`.
fn is_part(part: &Value, whole: &Value, names: &mut Names) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, value)| whole.get(key).is_some_and(|other| is_part(value, other, names)))
        }
        (Value::Array(part), Value::Array(whole)) => {
            part.iter().all(|value| whole.iter().any(|other| is_part(value, other, names)))
        }
        (Value::String(name), Value::String(value)) if name.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            names.insert(name.clone(), value.clone());
            true
        }
        _ => part == whole,
    }
}
