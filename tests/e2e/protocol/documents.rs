//! Open documents: the order of their changes, and the spelling of their URIs.

use tine_tests::*;

#[test]
fn a_burst_of_changes_is_applied_in_order_before_the_next_request() {
    let project = Project::with_files([("a.txt", "on disk")]);
    let mut editor = project.open([read("a.txt")]);
    editor.open_file("a.txt");

    for version in 0..=300 {
        editor.change_file("a.txt", &format!("version {version}."));
    }
    editor.prompt("read it");

    assert!(project.model.last_turn().last_result().contains("version 300."));
}

#[test]
fn a_file_is_the_same_file_however_its_uri_is_spelled() {
    let name = "app/[id] 页面.tsx";
    let project = Project::with_files([(name, "on disk")]);
    let mut editor = project.open([]);
    let encoded = "app/%5Bid%5D%20%E9%A1%B5%E9%9D%A2.tsx";
    for (number, spelling) in [name, encoded, &encoded.to_lowercase()].into_iter().enumerate() {
        let typed = format!("typed {number}");
        editor.open_uri(&format!("file://{}/{spelling}", project.folder.display()), &typed);
        project.model.script([read(name)]);

        editor.prompt("read it");

        assert!(project.model.last_turn().last_result().contains(&typed), "{spelling}");
        editor.close_file(name);
    }
}

#[test]
fn a_document_that_is_no_file_stands_in_for_none() {
    let project = Project::with_files([("Untitled-1", "on disk")]);
    let mut editor = project.open([read("Untitled-1")]);
    let path = project.path("Untitled-1");
    for uri in ["untitled:Untitled-1".to_owned(), format!("git:{}", path.display()), "not a uri".to_owned()] {
        let document = json!({ "uri": uri, "languageId": "plaintext", "version": 1, "text": "typed" });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    editor.prompt("read it");

    assert!(project.model.last_turn().last_result().contains("on disk"));
}

#[test]
fn an_edit_to_an_open_file_lands_between_wide_characters_and_reaches_the_disk() {
    let project = Project::with_files([("a.txt", "😀 one\r\n汉 two 😀\r\n")]).allow_all();
    let mut editor = project.open([read("a.txt"), edit("a.txt", "two", "2")]);
    editor.open_file("a.txt");
    editor.change_file("a.txt", "😀 one!\r\n汉 two 😀\r\n");

    editor.prompt("change it");

    assert_eq!(editor.buffer("a.txt"), "😀 one!\r\n汉 2 😀\r\n");
    assert_eq!(project.read("a.txt"), editor.buffer("a.txt"));
}
