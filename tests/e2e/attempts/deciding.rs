//! Comparing attempts, keeping one, and discarding worktrees.

use super::*;

/// The label of each diff, and its two sides.
fn sides(outcome: &Outcome) -> Vec<(&str, Option<&str>, Option<&str>)> {
    let diffs = outcome.diffs.as_ref().expect("diffs").iter();
    diffs.map(|file| (&*file.label, file.before.as_deref(), file.after.as_deref())).collect()
}

#[test]
fn compare_shows_each_attempt_against_the_base_and_against_another() {
    let project = project();
    let mut editor = tried(&project);

    let all = editor.act(&editor.last(ItemKind::Notice).buttons.unwrap(), "compare");

    let base = Some("base\n");
    let (left, right) = (Some("left\n"), Some("right\n"));
    let extra = Some("extra\n");
    assert_eq!(sides(&all), [("left-1/a", base, left), ("left-1/only-left", None, extra), ("right-2/a", base, right)]);
    let pairs = editor.act(all.actions.as_ref().unwrap(), "compare");
    let pair = editor.pick(&pairs, "left-1 → right-2");
    assert_eq!(sides(&pair), [("a", left, right), ("only-left", extra, None)]);
    assert_eq!(sides(&editor.command("/compare 2")), [("a", base, right)]);
    let talk = editor.act(pair.actions.as_ref().unwrap(), "talk").documents.unwrap();
    assert_says(&talk[0].text, &["Went left.", "Went right."]);
    assert_says(&project.tine(["-p", "/compare", "-c"]).ok(), &["+++ b/left-1/a", "+right"]);
}

#[test]
fn keep_applies_one_tells_the_parent_and_discards_all() {
    let project = project();
    let mut editor = tried(&project);
    project.write(worktrees(&project)[0].join("out/log"), "ignored");

    let choice = editor.command("/keep");
    assert_eq!(choice.menu.as_ref().unwrap().rows[0].label, "right-2", "the one that passed comes first");
    let preview = editor.pick(&choice, "right-2");
    assert_says(said(&preview), &["are then discarded", "**Cannot be kept** of `left-1`: `out`"]);
    let files = editor.pick(&preview, "Take a file");
    let preview = editor.pick(&files, "only-left");
    assert_eq!(project.read("a"), "base\n");
    let kept = editor.pick(&preview, "Keep right-2");

    assert_eq!([project.read("a"), project.read("only-left")], ["right\n", "extra\n"]);
    assert_no_worktree(&project);
    editor.prompt("what happened?");
    let told = project.model.last_turn().text();
    assert_says(&told, &["kept right-2", "It alone passed the check", "approach: LEFT): check failed", "Went left."]);

    editor.act(kept.actions.as_ref().unwrap(), "undo");
    assert_eq!(project.git(["status", "--short"]), "");
    assert_eq!(sides(&editor.command("/compare")).len(), 3);
    editor.command("/keep 1 --yes --why 'it is simpler'");
    assert_eq!(project.read("a"), "left\n");
    editor.catch_up();
    assert_says(&view(&editor), &["though its check failed", "it is simpler"]);
}

#[test]
fn keep_discards_nothing_while_a_conflict_is_open_and_leads_out_of_an_attempt() {
    let project = project();
    let mut editor = tried(&project);
    let parent = editor.id();
    project.write("a", "mine\n");

    assert!(project.tine(["-p", "/keep 2 --yes", "-c"]).fails(1).contains("conflict"));
    assert!(project.tine(["-p", "/keep 2 --yes --take 1:nothing", "-c"]).fails(2).contains("no change to nothing"));
    assert_eq!(worktrees(&project).len(), 2);

    editor.command("/resume right-2");
    editor.command("/keep --yes --theirs a");
    assert_eq!((editor.id(), project.read("a")), (parent, "right\n".to_owned()));
    assert_no_worktree(&project);
}

#[test]
fn a_discarded_worktree_comes_back_as_it_was_whatever_happened_since() {
    let files = [("sub/a", "base\n"), ("sub/gone", "g"), ("same", "old"), (".gitignore", "node_modules\n*.db\n")];
    let project = Project::with_files(files).with_git().allow_all();
    project.write("node_modules/m", "installed");
    let command = |session: &str, line: &str| project.tine_in("sub", ["-p", line, "-r", session]);
    project.tine_in("sub", ["-p", "first", "-n", "parent"]).ok();
    command("parent", "/branch --worktree trial").ok();
    command("parent", "/branch sibling").ok();
    let top = worktrees(&project).remove(0);
    project.model.script([bash("echo work > a; rm gone; mkdir new; echo 1 > new/run; chmod +x new/run; touch x.db")]);
    command("trial", "work").ok();
    project.write(top.join("by-hand"), "typed");

    assert_says(
        &command("parent", "/discard trial").ok(),
        &["4 changed files", "**Cannot be kept** of `trial`: `x.db`"],
    );
    assert!(top.exists());
    command("parent", "/discard --yes trial").ok();
    assert_no_worktree(&project);
    assert!(command("parent", "/tree").ok().contains("discarded"));

    project.write("same", "newer");
    project.write("sub/later", "added");
    project.git(["commit", "--quiet", "--all", "--message=Later"]);
    project.tine(["sessions", "delete", "sibling", "--yes"]).ok();
    project.model.script([bash("cat ../same ../by-hand ../node_modules/m; test -x new/run && git status --short")]);
    assert!(command("trial", "look").stderr.contains("is back"));

    let status = " M a\n D gone\n?? ../by-hand\n?? new/";
    assert_eq!(project.model.last_turn().last_result(), format!("oldtypedinstalled{status}"));
    assert_eq!(project.read(top.join("sub/a")), "work\n");
    command("trial", "/discard --yes").ok();
    project.tine(["sessions", "delete", "trial", "--yes"]).ok();
    assert_no_worktree(&project);
}

#[test]
fn delete_offers_to_discard_the_worktree() {
    let project = project();
    let mut editor = tried(&project);
    assert!(project.tine(["sessions", "delete", "left-1", "--yes"]).fails(1).contains("/discard"));

    let offer = editor.command("/delete left-1");
    let asked = editor.pick(&offer, "Discard only its worktree");
    editor.pick(&asked, "Discard");
    let offer = editor.command("/delete right-2");
    editor.pick(&offer, "Delete it with its worktree");

    assert_no_worktree(&project);
    let listed = project.tine(["sessions", "list"]).ok();
    assert!(listed.contains("left-1") && !listed.contains("right-2"), "{listed}");
}

#[test]
fn a_worktree_of_a_worktree_is_listed_and_holds_the_first_in_place() {
    let project = project();
    let mut editor = project.open([]);
    editor.prompt("first");
    let card = editor.command("/branch --worktree outer");
    assert_eq!(said(&card), "You are in the branch `outer`, which has a worktree of its own.");
    let buttons: Vec<_> = card.actions.iter().flatten().map(|action| &*action.label).collect();
    assert_eq!(buttons, ["Back", "Report back", "Compare", "Keep"]);
    editor.command("/branch --worktree inner");

    assert_says(&project.tine(["sessions", "list"]).ok(), &["outer", "inner"]);
    assert!(editor.try_command("/discard --yes outer", None).unwrap_err().message.contains("inner was made from"));
    editor.command("/discard --yes");
    assert_eq!(editor.state().session.label, "outer");
    editor.command("/discard --yes");
    assert_no_worktree(&project);
}
