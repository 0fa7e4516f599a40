//! What `tine` writes about itself: the reference, completions and man pages.

use tine_tests::*;

use super::Page;

#[test]
fn the_reference_is_up_to_date() {
    let generated = Project::new().tine(["reference"]).ok();

    assert!(
        Page::read("docs/reference.md".into()).text == generated,
        "docs/reference.md is stale: run scripts/generate"
    );
    for row in ["`--allowedTools <RULE>...`", "`/rewind ", "`profiles.NAME.price.cacheRead`", "`DEEPSEEK_API_KEY`"] {
        assert!(generated.contains(&format!("| {row}")), "{row}");
    }
}

#[test]
fn bash_completes_subcommands_and_flags_but_no_hidden_one() {
    let project = Project::new();
    project.write("tine.bash", project.tine(["completions", "bash"]).ok());
    let offered = |typed: &str| {
        let script =
            r#". ./tine.bash; COMP_WORDS=(tine "$@"); COMP_CWORD=$#; _tine tine "${!#}" ""; echo "${COMPREPLY[*]}""#;
        let mut shell = project.program("bash");
        shell.args(["-c", script, "bash"]).args(typed.split(' '));
        Process::spawn(shell).with_input("").wait().ok()
    };

    assert_eq!(offered("re"), "rewind\n");
    assert_eq!(offered("sessions pr"), "prune\n");
    assert_eq!(offered("--fork"), "--fork-session\n");
    for shell in ["zsh", "fish"] {
        assert!(project.tine(["completions", shell]).ok().contains("fork-session"));
    }
    assert!(project.tine(["completions", "cmd"]).fails(2).contains("zsh"));
}

#[test]
fn each_subcommand_has_a_man_page() {
    let project = Project::new();

    project.tine(["man", "."]).ok();

    assert!(project.read("tine.1").contains(r"fork\-session"));
    assert!(project.read("tine-sessions-prune.1").contains(r"older\-than"));
    assert!(!project.has("tine-man.1"));
    assert!(project.tine(["man", "missing"]).fails(1).contains("missing"));
}
