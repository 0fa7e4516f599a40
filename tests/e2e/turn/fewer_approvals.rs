//! One answer spares the user later questions.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

#[test]
fn a_fix_and_its_commit_take_three_approvals() {
    let project = Project::with_files([("a.txt", "one\n")]).with_git();
    let mut editor = project.open([
        bash("python3 -m unittest tests.test_a"),
        bash("test -f a.txt && git status --short"),
        edit("a.txt", "one", "two"),
        bash("python3 -m unittest -v 2>&1 | tail -3"),
        bash("git add a.txt"),
        bash("git commit -m Fix"),
        say("Done."),
    ]);
    editor.send("fix it");
    for _ in 0..3 {
        editor.answer("session");
    }
    editor.wait_idle();
    assert_eq!(editor.last(ItemKind::Answer).text, "Done.");
}

#[cfg(target_os = "linux")]
#[test]
fn auto_is_offered_at_the_first_command_only() {
    let offers_auto = |approval: protocol::Approval| approval.choices.iter().any(|c| c.id == protocol::ChoiceId::Auto);
    let project = Project::new();
    let mut editor = project.open([write("a", "a"), bash("touch b"), bash("touch c"), say("Done.")]);
    editor.send("go");
    let offered = [(); 3].map(|()| offers_auto(editor.answer("once")));
    editor.wait_idle();
    assert_eq!(offered, [false, true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn after_auto_is_chosen_commands_run_unasked() {
    let project = Project::new();
    let mut editor = project.open([bash("touch a"), bash("sh -c 'touch b'"), say("Done.")]);
    editor.send("go");
    editor.answer("auto");
    editor.wait_idle();
    assert!(project.has("a") && project.has("b"));
    assert!(project.model.last_turn().contains("The mode is auto"));
}
