//! What one line of a log is, judged by its form and by words that all tools share.

const FAILURES: &[&str] = &[
    "abort",
    "aborted",
    "cannot",
    "crashed",
    "denied",
    "err",
    "error",
    "errors",
    "exception",
    "fail",
    "failed",
    "failing",
    "fails",
    "failure",
    "failures",
    "fatal",
    "fault",
    "killed",
    "panic",
    "panicked",
    "timeout",
    "traceback",
];
const WARNINGS: &[&str] = &["deprecated", "missing", "warn", "warning", "warnings"];
const REMARKS: &[&str] = &["expected", "ignored", "not", "skip", "skipped", "todo", "xfail", "xpass"];
const PASSES: &[&str] = &["ok", "pass", "passed"];
const STEPS: &[&str] = &[
    "adding",
    "building",
    "checking",
    "collecting",
    "compiling",
    "copying",
    "creating",
    "downloaded",
    "downloading",
    "extracting",
    "fetching",
    "fresh",
    "generating",
    "installing",
    "linking",
    "listing",
    "preparing",
    "unpacking",
];
/// After a number, these make a line a total.
const COUNTED: &[&str] = &["examples", "packages", "passed", "passing", "test", "tests"];
/// A step that says more than its verb and a name or two may be telling of something unusual.
const MAX_STEP_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Failure,
    Warning,
    /// A total, a place in a file, a line of a diff, a test that did not run.
    Notable,
    /// A test that passed, or a step of a build.
    Routine,
    Other,
}

impl Kind {
    pub fn of(line: &str) -> Self {
        let tokens: Vec<&str> = line.split_whitespace().collect();
        let Some(start) = tokens.first() else { return Self::Other };
        // Counters, times and percentages stand around the words that matter.
        let words: Vec<&str> = tokens.iter().map(|token| bare(token)).filter(|word| is_word(word)).collect();
        let first = words.first().copied().unwrap_or_default();
        let last = words.last().copied().unwrap_or_default();
        let is_denied = words.windows(2).any(|pair| pair[0] == "not" && is_in(PASSES, pair[1]));
        let has_passed = start.starts_with(['✓', '✔', '√']) || is_in(PASSES, first) || is_in(PASSES, last);
        // The name of a test that passed may well speak of errors.
        let is_stressed = |token: &str| token.ends_with(':') || is_capitals(bare(token));
        let says = |list| tokens.iter().any(|token| is_in(list, bare(token)) && (!has_passed || is_stressed(token)));
        let names = |ending| !has_passed && words.iter().any(|word| word.ends_with(ending));

        if is_denied || says(FAILURES) || names("Error") || names("Exception") || line.contains(['✗', '✘', '✕', '✖'])
        {
            Self::Failure
        } else if says(WARNINGS) || names("Warning") {
            Self::Warning
        } else if says(REMARKS) || tokens.windows(2).any(is_total) || ["E", "+", "-", ">", "|"].contains(start) {
            Self::Notable
        } else if has_passed {
            Self::Routine
        } else if is_capitals(last) || tokens.iter().any(|token| is_place(token)) {
            Self::Notable
        } else if is_step(first, &words) {
            Self::Routine
        } else {
            Self::Other
        }
    }
}

/// The line's plain words, with `*` for each name, path or number.
pub fn shape(line: &str) -> Vec<&str> {
    line.split_whitespace()
        .map(|token| if is_plain(token.trim_end_matches([':', ','])) { token } else { "*" })
        .collect()
}

fn bare(token: &str) -> &str {
    token.trim_matches(|letter: char| !letter.is_alphanumeric())
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(|letter: char| letter.is_ascii_digit())
}

fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(char::is_alphabetic)
}

fn is_capitals(word: &str) -> bool {
    word.len() > 2 && word.chars().all(|letter| letter.is_ascii_uppercase())
}

fn is_in(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_total(pair: &[&str]) -> bool {
    pair[0].parse::<u32>().is_ok() && COUNTED.contains(&bare(pair[1]))
}

/// Such as `src/a.rs:12` or `a.ts(12,5)`.
fn is_place(token: &str) -> bool {
    token.match_indices([':', '(']).any(|(at, _)| {
        let has_extension = token[..at].rsplit_once('.').is_some_and(|(_, extension)| is_plain(extension));
        has_extension && token[at + 1..].starts_with(|letter: char| letter.is_ascii_digit())
    })
}

fn is_step(verb: &str, words: &[&str]) -> bool {
    let is_brief = words.iter().filter(|word| is_plain(word)).count() <= MAX_STEP_WORDS;
    (is_in(STEPS, verb) && is_brief) || words.windows(2).any(|pair| pair == ["already", "satisfied"])
}
