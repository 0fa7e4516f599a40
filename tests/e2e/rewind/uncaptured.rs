//! Commands that touch what a snapshot leaves out: it comes back, or its only copy stays.

use tine_tests::protocol::{FileAction, Restore};
use tine_tests::*;

use super::{actions, labels, run, session};

fn with_ignored_data() -> Project {
    let files =
        [(".gitignore", "data/\n*.log\n"), ("data/a.csv", "rows\n"), ("data/deep/n.txt", "n\n"), ("src/x.log", "l")];
    Project::with_files(files).allow_all()
}

#[test]
fn ignored_files_that_a_command_names_come_back() {
    for command in [
        "rm data/a.csv",
        "rm -r data src",
        "rm data/*.csv",
        "cd data && rm -r deep",
        "echo new > data/a.csv; echo made > data/made",
        "mv data/deep/n.txt . && sed -i.bak s/n/m/ n.txt",
        "mv data/a.csv data/deep",
        "mv data shown",
        "find . -name '*.log' -delete",
        "for f in data/*.csv; do rm \"$f\"; done",
        "sh -c 'rm data/a.csv'",
        "gzip data/{a.csv,deep/n.txt}; rm data/*.gz data/deep/*.gz",
    ] {
        let project = with_ignored_data();
        let listing = || project.program("sh").args(["-c", "find . -type f -exec cksum {} + | sort"]).output().unwrap();
        let before = listing();
        let id = session(&project, command);
        assert_ne!(listing(), before, "{command}");

        let said = project.tine(["rewind", &id, "--to", "1"]).ok();

        assert_eq!(listing(), before, "{command}: {said}");
        assert!(!said.contains("but for"), "{command}: {said}");
    }
}

#[test]
fn an_ignored_file_that_was_removed_unasked_comes_back() {
    let project = Project::with_files([(".gitignore", "data/"), ("data/a.csv", "rows")]);
    let id = project.turn(&["go", "--permission-mode", "acceptEdits"], [bash("rm data/a.csv")]);
    assert!(!project.has("data/a.csv"));
    project.tine(["rewind", &id, "--to", "1"]).ok();
    assert_eq!(project.read("data/a.csv"), "rows");
}

#[test]
fn what_is_left_of_an_uncaptured_file_is_not_deleted_unasked() {
    for (commands, copy) in [
        (&["gzip large"][..], "large.gz"),
        (&["gzip large", "mv large.gz renamed"], "renamed"),
        (&["gzip large", "base64 < large.gz > text; rm large.gz"], "text"),
        (&["mv ../outside . && sed -i.bak s/o/O/ outside && rm outside.bak"], "outside"),
        (&["sh script"], "n.txt"),
        (&["gzip -k large", "rm large"], "large.gz"),
        (&["gzip -k large", "chmod +x script", ": > large"], "large.gz"),
        (&["cp ../outside .", "rm ../outside"], "outside"),
        (&["sh copy", "sh remove"], "n.txt"),
    ] {
        let project = with_ignored_data().with_settings(json!({ "checkpoints": { "maxFileBytes": 1000 } }));
        project.write("large", "x".repeat(2000));
        project.write("../outside", "o");
        project.write("script", "sed s/n/m/ data/deep/n.txt > n.txt; rm data/deep/n.txt");
        project.write("copy", "cp data/deep/n.txt .");
        project.write("remove", "rm data/deep/n.txt");
        // A file counts as older than the turn only after a tick of the disk's clock.
        let born = std::fs::metadata(project.path("remove")).unwrap().modified().unwrap();
        eventually("a tick has passed", || born.elapsed().is_ok_and(|age| age.as_millis() > 50));
        let id = project.turn(&["go"], commands.iter().map(|command| bash(*command)));

        let output = project.tine(["rewind", &id, "--to", "1"]);

        assert!(output.stdout.contains(&format!("{copy}: conflict (it may be the only copy")), "{output}");
        assert!(output.code == Some(1) && project.has(copy), "{output}");
        project.tine(["rewind", &id, "--to", "1", "--theirs", copy]);
        assert!(!project.has(copy));
        project.tine(["rewind", &id, "--undo"]).ok();
        assert!(project.has(copy));
    }
}

#[test]
fn one_choice_decides_every_conflict() {
    let project = with_ignored_data();
    project.write("script", "rm data/a.csv; echo 1 > a; echo 2 > b");
    let mut editor = project.open([]);
    run(&project, &mut editor, "go", "sh script");

    let undecided = editor.command("/rewind 1 --restore code");
    assert_eq!(labels(&undecided)[..3], ["a", "b", "data"]);
    let preview = editor.pick(&undecided, "Take the checkpoint's in every conflict");
    let done = editor.pick(&preview, "Rewind the code");

    assert!(!project.has("a") && !project.has("b"));
    assert!(super::said(&done).contains("but for 1 path that checkpoints do not cover"), "{done:?}");
}

#[test]
fn a_build_that_replaces_its_output_puts_nothing_in_doubt() {
    let project = Project::with_files([(".gitignore", "build/"), ("build/old", "1")]).allow_all();
    project.write("make", "rm build/old; touch build/new");
    let mut editor = project.open([bash("echo 1 > source; sh make build")]);
    editor.prompt("go");
    let plan = editor.rewind_to(1, Restore::Code);
    assert_eq!(actions(&plan), [("build", FileAction::Unrestorable), ("source", FileAction::Delete)]);
}

#[test]
fn a_file_that_the_session_made_ignored_stays_covered() {
    for ignore in [bash("echo local/ > .gitignore"), write(".gitignore", "local/\n")] {
        let project = Project::with_files([("local/notes", "mine"), ("script", "echo lost > local/notes")]).allow_all();
        let id = project.turn(&["ignore it"], [ignore]);
        project.turn(&["overwrite it", "-r", &id], [bash("sh script")]);
        assert_eq!(project.read("local/notes"), "lost\n");

        project.tine(["rewind", &id, "--to", "1"]).ok();

        assert_eq!(project.read("local/notes"), "mine");
    }
}

#[test]
fn what_a_command_wrote_unnamed_in_an_ignored_folder_is_listed() {
    for (command, listed) in
        [("sh overwrite", "data/deep/n.txt"), ("gzip data/a.csv", "data/a.csv.gz"), ("sh many", "data")]
    {
        let project = with_ignored_data();
        project.write("overwrite", "echo clobber > data/deep/n.txt");
        project.write("many", "cd data; seq 20 | xargs touch");
        let id = session(&project, command);

        let preview = project.tine(["rewind", &id, "--to", "1", "--dry-run"]).ok();
        let result = project.tine(["rewind", &id, "--to", "1"]).ok();

        assert!(preview.contains(&format!("{listed}: cannot be restored")), "{preview}");
        assert!(result.contains(&format!("{listed}: NOT restored")) && result.contains("but for 1 path"), "{result}");
    }
}

#[test]
fn a_loss_is_not_met_with_advice_to_try_again() {
    let project = with_ignored_data();
    project.write("clean", "rm -r data");
    let id = session(&project, "sh clean");
    let output = project.tine(["rewind", &id, "--to", "1"]);
    assert!(output.code == Some(1) && !output.to_string().contains("try again"), "{output}");
}
