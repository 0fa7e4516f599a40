//! Which of the user's aliases and functions a command gets.
//!
//! One that the user approved or typed gets them as their terminal has them. For one that runs unasked, a rule or
//! Tine's own knowledge of a program was the judge, so each name that has a meaning of its own keeps that meaning.

use std::collections::HashSet;
use std::path::Path;

use crate::process::{Definition, Kind};
use crate::{Environment, Workspace, permissions};

/// Bash's built-in commands and reserved words, and the function that it calls for every unknown name.
const BASH_WORDS: &str = "! . : [ [[ ]] { } alias bg bind break builtin caller case cd command \
    command_not_found_handle compgen complete compopt continue coproc declare dirs disown do done echo elif else \
    enable esac eval exec exit export false fc fg fi for function getopts hash help history if in jobs kill let local \
    logout mapfile popd printf pushd pwd read readarray readonly return select set shift shopt source suspend test \
    then time times trap true type typeset ulimit umask unalias unset until wait while";

const CHANGE_THE_SHELL: [&str; 7] = [".", "cd", "eval", "export", "pushd", "source", "unset"];

/// Shell code that defines them. It is empty unless `script` mentions one, since loading them takes time.
pub fn for_script(script: &str, workspace: &Workspace, environment: &Environment) -> String {
    let words: HashSet<&str> =
        script.split(|letter: char| letter.is_whitespace() || ";&|()`<>".contains(letter)).collect();
    let is_mentioned = |definition: &Definition| words.contains(definition.name.as_str());
    let is_offered = |definition: &&Definition| {
        if workspace.is_approved {
            return !asks_for_confirmation(definition);
        }
        // Tine may know a program that is not installed.
        let is_known = || is_mentioned(definition) && permissions::is_read_only(&definition.name, workspace);
        !has_own_meaning(&definition.name, environment) && !is_known()
    };
    let all = environment.definitions();
    if !all.iter().any(|definition| is_mentioned(definition) && is_offered(&definition)) {
        return String::new();
    }
    if !workspace.is_approved && permissions::is_read_only(script, workspace) {
        return String::new();
    }
    let offered: Vec<&Definition> = all.iter().filter(is_offered).collect();
    let mut code = zsh_script(&offered, environment).unwrap_or_default();
    code.extend(offered.iter().filter_map(|definition| define(definition, environment)));
    // Aliases are turned on last, so that none changes a function that follows it.
    format!(
        "shopt -s extglob\n{{\n:\n{code}}} 2>/dev/null\nbuiltin shopt -u extglob\nbuiltin shopt -s expand_aliases\n"
    )
}

/// Whether a command of this name would run without any alias or function.
pub fn has_own_meaning(name: &str, environment: &Environment) -> bool {
    let path = environment.variable("PATH").unwrap_or_default();
    name.contains('/')
        || BASH_WORDS.split(' ').any(|word| word == name)
        || path.split(':').any(|folder| Path::new(folder).join(name).is_file())
}

/// With nobody to answer, `alias rm='rm -i'` would remove nothing and still report success.
fn asks_for_confirmation(definition: &Definition) -> bool {
    let is_interactive = |word: &str| match word.strip_prefix("--") {
        Some(long) => long.starts_with("interactive"),
        None => word.starts_with('-') && word.contains(['i', 'I']),
    };
    definition.kind == Kind::Alias
        && matches!(definition.name.as_str(), "cp" | "ln" | "mv" | "rm")
        && definition.code.split(' ').any(is_interactive)
}

/// Sets `tine_zsh` to a script that defines the zsh functions, and then runs its arguments.
fn zsh_script(offered: &[&Definition], environment: &Environment) -> Option<String> {
    let functions = offered.iter().filter(|definition| definition.kind == Kind::ZshFunction);
    let code: String = functions.map(|definition| format!("{}\n", environment.mask(&definition.code))).collect();
    Some(format!("tine_zsh={}\n", quote(&format!("{code}\"$@\""))?))
}

/// Each function has an `eval` of its own, so that one which bash cannot parse costs no other.
fn define(definition: &Definition, environment: &Environment) -> Option<String> {
    let code = environment.mask(&definition.code);
    let in_bash = format!("builtin eval {}", quote(&code)?);
    match definition.kind {
        // Without the `--`, an alias named `-` would be taken for an option.
        Kind::Alias => {
            let assignment = code.trim_start_matches("alias ").trim_start_matches("-- ");
            Some(format!("builtin alias -- {assignment}\n"))
        }
        Kind::Function => Some(format!("{in_bash}\n")),
        Kind::ZshFunction => {
            let name = quote(&definition.name)?;
            let call = format!("{name} () {{ command zsh -f <(builtin printf %s \"$tine_zsh\") {name} \"$@\"; }}");
            let in_zsh = format!("builtin eval {}", quote(&call)?);
            // What it does to its own shell would be lost in another, so bash gets to try such a one first.
            let changes_shell = code.split_whitespace().any(|word| CHANGE_THE_SHELL.contains(&word));
            Some(if changes_shell { format!("{in_bash} || {in_zsh}\n") } else { format!("{in_zsh}\n") })
        }
    }
}

fn quote(text: &str) -> Option<String> {
    shlex::try_quote(text).ok().map(|quoted| quoted.into_owned())
}
