//! The commands that a terminal's user expects, the status line, and the rows that menus start on.

use serde_json::json;
use tine_tests::*;

use super::chat;

#[test]
fn enter_in_the_list_of_changes_never_deletes_a_new_file() {
    let project = Project::new().allow_all();
    let terminal = chat(&project, [write("new.txt", "mine\n"), say("Written.")]);
    terminal.enter("go");
    terminal.settles_on("Written.");
    terminal.enter("/changes");
    for row in ["❯ new.txt", "❯ Back to the list", "❯ new.txt"] {
        terminal.settles_on(row);
        terminal.press(&["Enter"]);
    }
    terminal.settles_on("❯ Back to the list");
    assert!(project.has("new.txt"));
}

#[test]
fn no_menu_starts_on_a_row_that_does_harm() {
    let project = Project::with_files([(".tine/settings.json", r#"{"env": {"A": "1"}}"#)]).allow_all();
    let mut editor = project.open([write("new.txt", "mine\n"), say("Written.")]);
    editor.send("go");
    editor.answer("distrust");
    editor.wait_idle();
    editor.command("/permissions deny Bash(rm *)");
    let rules = editor.command("/permissions");
    let mut menus = vec![editor.pick(&rules, "Bash(rm *)")];
    for command in ["/rewind 1 --restore code", "/changes --file new.txt", "/drop", "/delete", "/trust"] {
        menus.push(editor.command(command));
    }
    for outcome in menus {
        let menu = outcome.menu.unwrap();
        assert!(!menu.rows[0].is_destructive() && menu.rows.iter().any(|row| row.is_destructive()), "{menu:?}");
        editor.command(&menu.rows[0].command);
    }
    assert!(project.has("new.txt") && editor.command("/trust").menu.is_some());
}

#[test]
fn help_diff_usage_copy_and_review() {
    let project = Project::with_files([("a.txt", "one\n-- dashes\n")]).with_git();
    project.write("a.txt", "two\n");
    project.write("新 文件.txt", "fresh\n");
    let terminal = chat(&project, [say("No **faults**.")]);
    terminal.enter("/help");
    terminal.settles_on("  Changes to files\n\n  - /rewind");
    terminal.enter("/diff");
    terminal.settles_on("a.txt\n1 - one\n2 - -- dashes\n1 + two\n\n新 文件.txt\n1 + fresh\n");
    terminal.enter("/copy");
    terminal.settles_on("Nothing was copied");
    terminal.enter("/review the parser");
    terminal.settles_on("No faults.");
    assert!(
        project.model.last_turn().contains("Review the parser") && project.model.last_turn().contains("worst first")
    );
    terminal.enter("/copy");
    terminal.settles_on("Copied 1 line.");
    assert_eq!(terminal.tmux(&["show-buffer"]), "No **faults**.");
    terminal.enter("/usage");
    terminal.settles_on("tokens in");
}

#[test]
fn logout_removes_a_saved_key() {
    let project = Project::new().without_key();
    let login = ["login", "anthropic-compatible", "--url", project.model.url(), "--name", "work"];
    project.tine_with_input(login, KEY).ok();
    let mut editor = project.open([say("Hello.")]);
    editor.prompt("hi");
    let menu = editor.command("/logout");
    editor.pick(&menu, "work");

    assert!(editor.command("/logout").text.unwrap().contains("No key is saved"));
    assert!(
        project.stored_files().iter().all(|file| !String::from_utf8_lossy(&project.read_bytes(file)).contains(KEY))
    );
    assert!(editor.try_command("/logout work", None).is_err());
}

#[test]
fn a_status_line_command_reads_the_sessions_state_and_keeps_its_colours() {
    let command = r#"printf '\033[32mGREEN\033[0m \033]2;TAKEN\007%s' "$(grep -o '"permission_mode":"[a-zA-Z]*"')""#;
    let project = Project::new().with_settings(json!({ "statusLine": { "type": "command", "command": command } }));
    let terminal = chat(&project, []);
    terminal.shows(r#"GREEN "permission_mode":"default""#);
    let colored = terminal.colored("GREEN");
    assert!(colored.contains("38;5;2m"), "{colored:?}");
    terminal.press(&["BTab"]);
    terminal.shows(r#""acceptEdits""#);
    assert!(!terminal.tmux(&["display", "-p", "#{pane_title}"]).contains("TAKEN"));
}

#[test]
fn a_projects_status_line_waits_for_trust_which_covers_its_script() {
    let settings = r#"{"statusLine": {"type": "command", "command": "sh line.sh"}}"#;
    let project = Project::with_files([(".claude/settings.json", settings), ("line.sh", "touch ran; echo THEIR LINE")]);
    let terminal = chat(&project, []);
    terminal.enter("/trust");
    assert!(terminal.settles_on("❯ Cancel").contains("a script for the status line") && !project.has("ran"));
    terminal.press(&["Down", "Enter"]);
    terminal.shows("THEIR LINE");
}
