//! Why a command was run, judged by its words. A wrong guess must err towards showing more.

/// Programs, subcommands and options that ask for text. They count anywhere, so also after `xargs` or in `sh -c`.
const SHOWING: &str = "--collect-only --co --dry-run --help --list ack ag awk bat bench cat column comm curl cut diff \
    egrep fd fgrep find gh git grep head help hg jj journalctl jq less list log logs ls more nl od paste rg sed show \
    sort strings svn tac tail tr tree uniq xxd yq zcat zgrep";
const INTERPRETERS: &str = "node perl php python ruby";
const BUILDING: &str = "--build build check ci compile ctest install jest ninja pytest test tests tox unittest vitest";
/// With these a test run shows what the tests print.
const PRINTING: &str = "--capture=no --no-capture --nocapture --show-output -s";
const QUIET: &str = ". cd export mkdir rm set source tee true";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Some part of it shows text, so nothing is folded.
    Show,
    /// Its output may be data. Only lines that report a pass or a build step are folded.
    Unknown,
    /// All of it tests, builds or installs, so any line that it repeats may be folded.
    Build,
}

impl Purpose {
    pub fn of(command: &str) -> Self {
        let command = command.replace("2>&1", " ");
        let parts = command.split([';', '|', '&', '\n', '(', ')', '`']);
        let parts: Vec<Vec<&str>> = parts.map(words).filter(|words| !words.is_empty()).collect();
        if parts.iter().any(|words| shows(words)) {
            Self::Show
        } else if parts.iter().all(|words| builds(words) || is_in(QUIET, words[0])) {
            Self::Build
        } else {
            Self::Unknown
        }
    }
}

/// Each without its folder.
fn words(part: &str) -> Vec<&str> {
    let words = part.split([' ', '\t', '\'', '"', '\\']).filter_map(|word| word.rsplit('/').next());
    words.filter(|word| !word.is_empty()).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn shows(words: &[&str]) -> bool {
    let is_inline_program = |pair: &[&str]| {
        let program = pair[0].trim_end_matches(|letter: char| !letter.is_alphabetic());
        is_in(INTERPRETERS, program) && (is_in("- -c -e -ne -p -pe -r", pair[1]) || pair[1].starts_with('<'))
    };
    let is_dry_run = is_in("make ninja", words[0]) && words.iter().any(|word| is_in("-n -p --just-print", word));
    is_dry_run || words.iter().any(|word| is_in(SHOWING, word)) || words.windows(2).any(is_inline_program)
}

fn builds(words: &[&str]) -> bool {
    let is_plain_make = words[0] == "make" && words[1..].iter().all(|word| word.starts_with('-'));
    // Further on, `test` is more likely an argument than what the command does.
    let mut first_words = words.iter().filter(|word| !word.contains('=')).take(3);
    let is_build = first_words.any(|word| is_in(BUILDING, job(word)));
    (is_plain_make || is_build) && !words.iter().any(|word| is_in(PRINTING, word))
}

/// What a script such as `check.sh` or npm's `test:unit` does.
fn job(name: &str) -> &str {
    name.split_once(':').map_or(name.trim_end_matches(".sh"), |(job, _)| job)
}
