//! What is known about common programs: which only read, which only change files, and which run other programs.

use std::sync::LazyLock;

use regex::Regex;

use super::word::Word;

/// Programs that only read, each with the short and the long options that make it do more, or read files that its
/// arguments do not name.
const READERS: [(&str, &str, &[&str]); 22] = [
    ("cat", "", &[]),
    ("cmp", "", &[]),
    ("comm", "", &[]),
    ("cut", "", &[]),
    ("diff", "rX", &["recursive"]),
    ("du", "LX", &["dereference", "files0-from"]),
    ("egrep", "fRS", &["file", "dereference-recursive"]),
    ("fgrep", "fRS", &["file", "dereference-recursive"]),
    ("file", "CfmzZ", &["compile", "files-from", "uncompress"]),
    ("grep", "fRS", &["file", "dereference-recursive"]),
    ("head", "", &[]),
    ("ls", "L", &["dereference"]),
    ("nl", "", &[]),
    ("readlink", "", &[]),
    ("realpath", "", &[]),
    ("rg", "fLz", &["file", "follow", "pre", "hostname-bin", "search-zip"]),
    ("sort", "oT", &["output", "compress-program", "files0-from", "temporary-directory"]),
    ("stat", "", &[]),
    ("tac", "", &[]),
    ("tail", "", &[]),
    ("tree", "oRl", &["fromfile"]),
    ("wc", "", &["files0-from"]),
];

/// These open no file, whatever their arguments.
const PRINTERS: [&str; 13] =
    ["basename", "dirname", "echo", "false", "id", "pwd", "seq", "sleep", "tr", "true", "uname", "which", "whoami"];

const GIT_READERS: [&str; 17] = [
    "blame",
    "cat-file",
    "check-ignore",
    "describe",
    "diff",
    "diff-tree",
    "for-each-ref",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "status",
];

const FIND_ACTIONS: [&str; 5] = ["-exec", "-ok", "-delete", "-fprint", "-fls"];

/// Programs that run their arguments, and that no rule sees through.
const LAUNCHERS: [&str; 16] = [
    "builtin", "command", "doas", "env", "exec", "find", "flock", "nice", "nohup", "setsid", "stdbuf", "sudo", "time",
    "timeout", "watch", "xargs",
];

const SHELLS: [&str; 5] = ["bash", "dash", "eval", "sh", "zsh"];

/// Variables that change how a program talks, not what it runs.
const HARMLESS_VARIABLES: [&str; 16] = [
    "CI",
    "COLUMNS",
    "DEBUG",
    "FORCE_COLOR",
    "GOARCH",
    "GOOS",
    "LANG",
    "LC_ALL",
    "NODE_ENV",
    "NO_COLOR",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TERM",
    "TZ",
];

pub(super) fn is_harmless_assignment(assignment: &str) -> bool {
    assignment.split_once('=').is_some_and(|(name, _)| HARMLESS_VARIABLES.contains(&name))
}

/// The program's name without its folder, in lower case: what a deny rule must see, however it is written.
pub(super) fn base_name(words: &[Word]) -> String {
    words.first().and_then(|word| word.text.rsplit('/').next()).unwrap_or_default().to_lowercase()
}

fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// The command inside wrappers such as `timeout 5`, and whether `xargs` gives it more arguments.
pub(super) fn unwrapped(mut words: &[Word]) -> (&[Word], bool) {
    let is_number = |text: &str| text.chars().all(|digit| digit.is_ascii_digit() || ".smhd".contains(digit));
    let mut is_fed = false;
    loop {
        let skip = match texts(&words[..words.len().min(4)])[..] {
            ["timeout", "-k" | "-s", _, duration] if is_number(duration) => 4,
            ["timeout", duration, ..] if is_number(duration) => 2,
            ["nice", "-n", level, ..] if is_number(level) => 3,
            ["time", "-p", ..] | ["stdbuf", "-oL" | "-o0" | "-eL", ..] => 2,
            ["time" | "nice" | "nohup" | "command" | "builtin" | "noglob" | "xargs", ..] => 1,
            _ => return (words, is_fed),
        };
        if !words[..skip].iter().all(Word::is_plain) || words.get(skip).is_none_or(|next| next.text.starts_with('-')) {
            return (words, is_fed);
        }
        is_fed |= words[0].text == "xargs";
        words = &words[skip..];
    }
}

/// Every tail of `words` that might be a command of its own.
pub(super) fn launched(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    let starts = if LAUNCHERS.contains(&base_name(words).as_str()) { words.len().min(64) } else { words.len().min(1) };
    (0..starts).map(|start| &words[start..])
}

/// The script of `sh -c` or `eval`.
pub(super) fn inner_script(words: &[Word]) -> Option<String> {
    let name = Some(base_name(words)).filter(|name| SHELLS.contains(&name.as_str()))?;
    let arguments = texts(&words[1..]);
    let option = arguments.iter().position(|option| has_option(&[option], "c", &[]));
    if name == "eval" { Some(arguments.join(" ")) } else { Some((*arguments.get(option? + 1)?).to_owned()) }
}

/// Only a rule for this very command allows it, since what it runs is in its arguments.
pub(super) fn needs_exact_rule(words: &[Word]) -> bool {
    match base_name(words).as_str() {
        "watch" | "setsid" | "flock" => true,
        "find" => {
            words.iter().any(|word| word.is_dynamic || FIND_ACTIONS.iter().any(|action| word.text.starts_with(action)))
        }
        _ => false,
    }
}

/// A long option may be shortened, and short ones may be run together.
pub(super) fn has_option(arguments: &[&str], short: &str, long: &[&str]) -> bool {
    arguments.iter().any(|argument| match argument.strip_prefix("--") {
        Some(option) => {
            let name = option.split('=').next().unwrap_or_default();
            !name.is_empty() && long.iter().any(|long| long.starts_with(name))
        }
        None => argument.starts_with('-') && argument.contains(|letter| short.contains(letter)),
    })
}

/// For a command that only reads: the words that may name files.
pub(super) fn reader_operands(words: &[Word]) -> Option<Vec<&Word>> {
    let (name, rest) = words.split_first().filter(|_| words.iter().all(|word| !word.is_dynamic))?;
    let arguments = texts(rest);
    let operands = || arguments.iter().filter(|argument| !argument.starts_with('-') || **argument == "-").count();
    let only_reads = match (name.text.as_str(), &arguments[..]) {
        (name, _) if PRINTERS.contains(&name) => return Some(Vec::new()),
        ("command", ["-v", ..]) | ("date", []) => return Some(Vec::new()),
        ("printf", [format, ..]) => {
            return (!format.starts_with('-') && !format.contains("%n") && rest[0].is_plain()).then(Vec::new);
        }
        ("git", _) => git_only_reads(&arguments),
        ("uniq", _) => operands() <= 1 && !arguments.contains(&"--") && rest.iter().all(Word::is_plain),
        ("sed", ["-n", script, files @ ..]) => is_simple_sed(script) && !files.iter().any(|file| file.starts_with('-')),
        ("find", _) => {
            let leaves = |argument: &&str| matches!(*argument, "-L" | "-follow" | "-files0-from");
            !needs_exact_rule(words) && !arguments.iter().any(leaves)
        }
        (name, _) => {
            READERS.iter().any(|(reader, short, long)| *reader == name && !has_option(&arguments, short, long))
        }
    };
    only_reads.then(|| file_operands(words))
}

/// The arguments, less the one that is a search pattern or a script.
pub(super) fn file_operands(words: &[Word]) -> Vec<&Word> {
    let name = base_name(words);
    let rest = words.get(1..).filter(|_| !PRINTERS.contains(&name.as_str())).unwrap_or_default();
    let has_pattern = matches!(name.as_str(), "grep" | "egrep" | "fgrep" | "rg" | "sed")
        && !has_option(&texts(rest), "ef", &["regexp", "files", "expression"])
        && !texts(rest).contains(&"--");
    let takes_value = |word: &Word| matches!(word.text.as_str(), "-A" | "-B" | "-C" | "-m") && name != "sed";
    let is_pattern = |at: &usize| !rest[*at].text.starts_with('-') && (*at == 0 || !takes_value(&rest[at - 1]));
    let pattern = (0..rest.len()).find(is_pattern).filter(|at| has_pattern && rest[*at].is_plain());
    rest.iter().enumerate().filter(|(at, _)| Some(*at) != pattern).map(|(_, word)| word).collect()
}

fn git_only_reads(arguments: &[&str]) -> bool {
    let only = |rest: &[&str], allowed: &[&str]| rest.iter().all(|argument| allowed.contains(argument));
    match arguments {
        ["--no-pager", rest @ ..] => git_only_reads(rest),
        ["branch", rest @ ..] => only(rest, &["-a", "-r", "-v", "-vv", "-av", "--all", "--list", "--show-current"]),
        ["tag", rest @ ..] => only(rest, &["-l", "--list", "-n"]),
        ["remote", rest @ ..] => only(rest, &["-v"]),
        ["stash" | "worktree", "list"] | ["reflog"] | ["--version"] => true,
        [action, rest @ ..] => {
            let long = ["output", "ext-diff", "open-files-in-pager", "no-index", "filters", "help"];
            let short = match *action {
                "grep" => "Of",
                "blame" | "ls-files" => "SX",
                _ => "O",
            };
            GIT_READERS.contains(action) && !has_option(rest, short, &long)
        }
        [] => false,
    }
}

/// Prints, deletes or substitutes. Other scripts can write files and run programs.
fn is_simple_sed(script: &str) -> bool {
    static SIMPLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let substitute = |mark: &str| format!(r"s{mark}(?:(?:[^{mark}\\\n]|\\.)*{mark}){{2}}[gI0-9]*");
        let address = r"(?:[0-9]+|\$|/[^/\\\[\n]*/)";
        let forms = ["/", r"\|", "#"].map(substitute).join("|");
        Regex::new(&format!("^(?:{address}(?:,{address})?)?(?:p|d|{forms})$")).ok()
    });
    SIMPLE.as_ref().is_some_and(|simple| simple.is_match(script))
}

/// For a command that changes the files it names: those words, and whether it surely does nothing else.
pub(super) fn changed_operands(words: &[Word]) -> Option<(Vec<&Word>, bool)> {
    let name = base_name(words);
    let (options, mut operands): (Vec<&Word>, Vec<&Word>) =
        words.iter().skip(1).partition(|word| word.text.starts_with('-'));
    let options: Vec<&str> = options.iter().map(|option| option.text.as_str()).collect();
    let harmless = match name.as_str() {
        "mkdir" | "rmdir" | "touch" | "rm" | "mv" => "frRpvnid-",
        "cp" => "frRpvnia-",
        "sed" if has_option(&options, "i", &["in-place"]) => "iEr",
        "tee" | "ln" | "chmod" | "chown" | "truncate" | "install" | "unlink" | "shred" => {
            return Some((operands, false));
        }
        _ => return None,
    };
    let is_harmless = |option: &&str| option.chars().skip(1).all(|letter| harmless.contains(letter));
    let mut is_plain = words[0].text == name && options.iter().all(is_harmless);
    if name == "sed" {
        // BSD's sed wants `-i ''`.
        operands.retain(|operand| !operand.text.is_empty());
        let script = (!operands.is_empty()).then(|| operands.remove(0));
        is_plain &= script.is_some_and(|script| script.is_plain() && is_simple_sed(&script.text));
    }
    Some((operands, is_plain))
}

/// Whether it reads all that is under its folders: `Some(true)` if hidden and ignored files too.
pub(super) fn reads_deeply(words: &[Word]) -> Option<bool> {
    let arguments = texts(words.get(1..)?);
    match base_name(words).as_str() {
        "grep" | "egrep" | "fgrep" | "diff" | "cp" => {
            let long = ["recursive", "dereference-recursive", "directories", "archive"];
            (has_option(&arguments, "rRda", &long) || words[0].text == "diff").then_some(true)
        }
        "rg" => Some(
            has_option(&arguments, "u.gt", &["hidden", "glob", "iglob", "unrestricted", "type"])
                || arguments.iter().any(|argument| argument.starts_with("--no-ignore")),
        ),
        "git" => arguments.contains(&"grep").then_some(true),
        _ => None,
    }
}

/// Whether it is a git command that prints the content of tracked files.
pub(super) fn shows_tracked_files(words: &[Word]) -> bool {
    let arguments = texts(words.get(1..).unwrap_or_default());
    let has = |names: &[&str]| arguments.iter().any(|argument| names.contains(argument));
    let only_names = has(&["--stat", "--shortstat", "--numstat", "--name-only", "--name-status", "--no-patch", "-s"]);
    let patches = has_option(&arguments, "puUcv", &["patch", "unified", "cc", "verbose", "word-diff", "dd"]);
    base_name(words) == "git"
        && (has(&["diff", "show"]) && !only_names || has(&["diff", "show", "log", "diff-tree", "status"]) && patches)
}

/// The words of a command that a lasting approval can safely be widened from, such as `cargo test`.
pub(super) fn approvable_prefix(words: &[Word]) -> Option<String> {
    let length = match texts(words)[..] {
        ["npm" | "pnpm" | "yarn" | "bun", "run", _, ..] => 3,
        ["cargo", "build" | "check" | "clippy" | "doc" | "fmt" | "test", ..]
        | ["go", "build" | "fmt" | "test" | "vet", ..]
        | ["npm" | "pnpm" | "yarn" | "bun" | "dotnet" | "mvn" | "gradle", "test" | "build", ..]
        | ["git", "add" | "commit", ..] => 2,
        ["pytest" | "tsc" | "eslint" | "mypy", ..] => 1,
        _ => return None,
    };
    let prefix = &words[..length];
    prefix
        .iter()
        .all(|word| word.is_plain() && word.source == word.text && !word.text.starts_with('-'))
        .then(|| texts(prefix).join(" "))
}
