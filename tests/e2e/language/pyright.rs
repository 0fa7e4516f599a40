//! A real language server that the settings name.

use tine_tests::protocol::Restore;

use super::*;

const CART: &str = "def total(prices):\n    return sum(prices)\n";

fn python_project() -> Project {
    let command = tool("pyright/node_modules/.bin/pyright-langserver");
    let server = json!({ "command": command, "args": ["--stdio"], "extensionToLanguage": { ".py": "python" } });
    with_server(Project::with_files([("cart.py", CART)]), server)
}

#[test]
fn a_rename_across_forty_files_is_one_approval_and_one_step_to_rewind() {
    let hook = json!([{ "matcher": "Edit", "hooks": [{ "type": "command", "command": "echo edit >> ../edits" }] }]);
    let project = python_project().with_settings(json!({ "hooks": { "PreToolUse": hook } }));
    let user = "from cart import total\n\nprint(total([1]))\n";
    for number in 0..37 {
        project.write(format!("user {number}.py"), user);
    }
    let odd = "\u{feff}from cart import total\r\n\r\nprint('😀 é total', total([2]))\r\n";
    project.write("odd.py", odd);
    project.write("typed.py", user);
    let mut editor = project.open([lsp(json!({ "operation": "rename", "symbol": "total", "newName": "add_up" }))]);
    editor.open_file("typed.py");
    editor.change_file("typed.py", &format!("# unsaved\n{user}"));

    editor.send("rename it");
    let approval = editor.answer("once");
    editor.wait_idle();

    assert_eq!(approval.title, "Change 40 files?");
    assert_eq!(approval.text.matches("+from cart import add_up").count(), 39);
    assert_eq!(project.read("../edits").lines().count(), 40);
    assert_eq!(project.read("user 36.py"), user.replace("total", "add_up"));
    assert_eq!(project.read("odd.py"), "\u{feff}from cart import add_up\r\n\r\nprint('😀 é total', add_up([2]))\r\n");
    assert_eq!(editor.buffer("typed.py"), format!("# unsaved\n{}", user.replace("total", "add_up")));
    assert_has(&results(&project)[0], "`total` is still at odd.py:3.");
    assert!(!project.model.last_turn().contains("roblems"), "{}", project.model.last_turn().last_text());

    editor.rewind_to(1, Restore::Code);
    assert_eq!([project.read("cart.py"), project.read("user 0.py"), project.read("odd.py")], [CART, user, odd]);
}

#[test]
fn answers_have_their_source_lines_and_a_broken_caller_is_told_after_an_edit_or_a_command() {
    let project = python_project().allow_all().with_settings(json!({ "permissions": { "deny": ["Read(hidden.py)"] } }));
    project.write("shop.py", "from cart import total\n\ndef pay():\n    return total([1])\n\nprint(old_mistake)\n");
    project.write("hidden.py", "from cart import total\nSECRET = total([7])\n");
    let ask = |operation, file, symbol| lsp(json!({ "operation": operation, "filePath": file, "symbol": symbol }));
    let questions = lsp(json!({ "operation": "goToDefinition", "filePath": "shop.py", "line": 4, "character": 13 }))
        .and(ask("findReferences", "cart.py", "total"))
        .and(ask("hover", "shop.py", "total"))
        .and(ask("incomingCalls", "cart.py", "total"))
        .and(ask("outgoingCalls", "shop.py", "pay"))
        .and(ask("documentSymbol", "shop.py", ""))
        .and(lsp(json!({ "operation": "workspaceSymbol", "query": "pay" })))
        .and(ask("hover", "hidden.py", "SECRET"));
    let steps = [questions, edit("cart.py", "(prices):", "(prices, tax):"), bash("sed -i.bak s/total/other/ cart.py")];
    project.turn(&["go"], steps);

    let answers = results(&project);
    let answer =
        |part: &str| assert!(answers.iter().any(|answer| answer.contains(part)), "no {part:?} in {answers:#?}");
    assert_eq!(answers[0], "cart.py:1:5: def total(prices):");
    answer("shop.py:1:18: from cart import total\nshop.py:4:12: return total([1])");
    answer("in files that the rules hide");
    answer("def total(prices");
    answer("shop.py:4:12 (in pay): return total([1])");
    answer("cart.py:1:5 (total): def total(prices):");
    answer("3:5 (function pay): def pay():");
    answer("shop.py:3:5 (function pay)");
    assert_has(&answers[7], "denies");
    let turns = project.model.turns();
    assert_has(
        turns[2].last_text(),
        "New problems since your changes:\nshop.py:4: Argument missing for parameter \"tax\"",
    );
    assert_has(turns[3].last_text(), "shop.py:1: \"total\" is unknown import symbol");
    assert!(!turns[3].contains("old_mistake") && !turns[3].contains("[7]") && !turns[3].contains("hidden.py:"));
    project.model.assert_extends();
}
