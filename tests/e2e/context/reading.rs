//! What Read, Grep and Recall send: no more than the model lacks, and nothing skipped.

use serde_json::{Value, json};
use tine_tests::protocol::{ItemKind, Restore};
use tine_tests::*;

use super::{output, with_window};

/// Python with this many functions, each of four lines.
fn source(functions: usize) -> String {
    (1..=functions)
        .map(|n| format!("def step_{n}(value):\n    total = value + {n}\n    return total * {n}\n\n"))
        .collect()
}

fn lines(offset: usize, limit: usize) -> Step {
    call("Read", json!({ "file_path": "a.py", "offset": offset, "limit": limit }))
}

fn last_result(project: &Project) -> String {
    project.model.last_turn().last_result().to_owned()
}

fn result_of(project: &Project, tool: &str, input: Value) -> String {
    project.turn(&["go"], [call(tool, input)]);
    last_result(project)
}

/// The number that follows `label`.
fn number_after(text: &str, label: &str) -> usize {
    let (_, rest) = text.split_once(label).unwrap_or_else(|| panic!("no {label:?} in {text}"));
    rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn a_file_that_is_read_again_sends_only_what_changed() {
    let project = Project::with_files([("a.py", source(50))]);
    let id = project.turn(&["one"], [read("a.py"), read("a.py")]);
    assert!(last_result(&project).ends_with("\n[1-200 unchanged]"), "{}", last_result(&project));

    project.write("a.py", source(50).replace("value + 25\n", "value + 25\n    added()\n"));
    project.turn(&["two", "-r", &id], [read("a.py")]);

    let result = last_result(&project);
    assert!(result.contains("[1-96 unchanged]") && result.contains("99\t    added()"), "{result}");
    assert!(result.ends_with("[102-201 unchanged, from line 101 there]") && result.len() < 400, "{result}");
    project.model.assert_extends();
}

#[test]
fn a_file_with_a_long_line_can_be_replaced_once_that_line_has_been_shown() {
    let project = Project::with_files([("a.py", format!("# {}END\n", "word ".repeat(1_000)))]).allow_all();
    let replace = || call("Write", json!({ "file_path": "a.py", "content": "new\n" }));
    project.turn(&["one"], [read("a.py"), replace()]);
    assert!(project.model.last_turn().contains("give limit") && last_result(&project).contains("not read all"));

    project.turn(&["two"], [lines(1, 10), replace()]);

    assert!(project.model.last_turn().contains("word END"));
    assert_eq!(project.read("a.py"), "new\n");
}

#[test]
fn a_read_is_whole_again_after_a_rewind_or_a_drop() {
    let project = Project::with_files([("a.py", source(50))]);
    let mut editor = project.open([read("a.py"), say("Seen."), read("a.py"), read("a.py"), say("Seen.")]);
    editor.prompt("one");
    editor.rewind_to(1, Restore::Conversation);
    editor.prompt("two");
    assert!(project.model.last_turn().contains("step_25") && last_result(&project).contains("unchanged"));

    let whole = editor.items(ItemKind::Tool)[0].actions.clone();
    editor.act(&whole, "drop");
    project.model.script([read("a.py"), say("Seen.")]);
    editor.prompt("three");

    assert!(last_result(&project).contains("step_25") && !project.model.last_turn().contains("200 unchanged"));
}

#[test]
fn a_subagent_does_not_lean_on_its_parents_read() {
    let project = Project::with_files([("a.py", source(50))]).allow_all();
    let agent = call("Agent", json!({ "description": "Look", "prompt": "SUBTASK" }));
    project.turn(&["go"], [read("a.py"), agent, read("a.py").within("SUBTASK"), say("REPORT").within("SUBTASK")]);
    assert!(project.model.last_turn().contains("REPORT"));
    assert!(project.model.requests().iter().all(|request| !request.contains("200 unchanged")));
}

#[test]
fn a_symbol_is_read_by_name() {
    let text = format!(
        "class A:\n    @cached\n    def run(self):\n        pass\n{}class B:\n    def run(self): ...\n",
        source(60)
    );
    let project = Project::with_files([("a.py", text)]);
    let symbol = |name: &str| result_of(&project, "Read", json!({ "file_path": "a.py", "symbol": name }));

    assert_eq!(symbol("A.run"), "2\t    @cached\n3\t    def run(self):\n4\t        pass");
    assert!(symbol("run").contains("A.run 2-4, B.run 246-246"));
    assert!(symbol("missing").contains("one of: A 1, A.run 3, step_1 5"));
}

#[test]
fn only_a_page_that_tine_cut_has_an_outline() {
    let project = Project::with_files([("a.py", source(502))]);
    let page = result_of(&project, "Read", json!({ "file_path": "a.py" }));
    assert!(page.ends_with("Go on with offset 2001.]\n[Further on: step_501 2001, step_502 2005]"));
    assert!(result_of(&project, "Read", json!({ "file_path": "a.py", "limit": 9 })).ends_with("offset 10.]"));
}

#[test]
fn in_a_small_window_a_page_ends_where_it_stops_fitting() {
    let project = with_window(Api::Anthropic, 8_000);
    let text: String = (1..=1_500).map(|n| format!("this is line {n} of all\n")).collect();
    project.write("a.txt", &text);

    project.turn(&["go"], [read("a.txt"), write("a.txt", "gone")]);

    let page = project.model.turns()[1].last_result().to_owned();
    let next = number_after(&page, "Go on with offset ");
    assert!(next > 10 && (1..next).all(|n| page.contains(&format!("line {n} of"))), "{page}");
    assert!(!page.contains(&format!("line {next} of")));
    assert_eq!(project.read("a.txt"), text);
}

#[test]
fn write_needs_all_of_a_file_to_have_been_read() {
    let project = Project::with_files([("a.py", source(5))]).allow_all();
    let id = project.turn(&["one"], [lines(1, 1), write("a.py", "new")]);
    assert!(last_result(&project).contains("not read all"));
    project.turn(&["two", "-r", &id], [lines(3, 18), write("a.py", "new")]);
    assert_eq!(project.read("a.py"), source(5));

    project.turn(&["three", "-r", &id], [lines(2, 1), write("a.py", "new")]);

    assert_eq!(project.read("a.py"), "new");
}

#[test]
fn grep_shows_the_match_and_the_function_around_it() {
    let wide = format!("{} needle {}", "é".repeat(2_000), "é".repeat(2_000));
    let project = Project::with_files([("a.py", source(30)), ("wide.txt", wide)]);
    let grep = |pattern: &str| result_of(&project, "Grep", json!({ "pattern": pattern }));

    let one = grep(r"\+ 2$");
    assert!(one.starts_with("a.py\n[in step_2 5-7]\n6:    total = value + 2\n"), "{one}");
    assert!(one.ends_with("7\t    return total * 2"), "{one}");
    let some = grep(r"\+ \d$");
    assert!(some.contains("[in step_9 33-35]") && !some.contains("return"), "{some}");
    let many = grep("return");
    assert_eq!((many.lines().count(), many.matches("a.py").count()), (31, 1));
    let long = grep("needle");
    assert!(long.starts_with("wide.txt:1:…é") && long.contains("é needle é") && long.len() < 600, "{long}");
}

#[test]
fn recall_shows_the_hit_and_where_to_read_it() {
    let project = Project::new().allow_all();
    let marker = format!("{}the port is 48213", "the start of it\n".repeat(200));
    let search = call("Recall", json!({ "query": "the 48213" }));
    let id = project.turn(&["go"], [output(&project, &marker, 500), search]);
    let hit = last_result(&project);
    assert!(hit.contains("the port is 48213"), "{hit}");

    let place = json!({ "id": hit.split(' ').next(), "offset": number_after(&hit, "offset ") });
    project.turn(&["more", "-r", &id], [call("Recall", place)]);

    assert_eq!(last_result(&project).find("48213"), Some(160));
}
