//! Guards the files that a command reads without spelling out their names: by a variable, by braces, or as `xargs` and
//! `find -exec` hand them over.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use tine_config::secret_files::holds_secrets;

use super::command::Check;
use super::known::{self, Operands};
use super::options::is_among;
use super::program;
use super::reading::existing;
use super::script::{Part, Script};
use super::search::{self, Search};
use super::usage::{self, Action, Change};
use super::word::Word;

/// Programs that print what they read, though Tine does not know their options.
const OTHER_READERS: &str = "ack ag awk bat gawk less more strings yq zcat";
/// Programs that read a file and show none of it.
const COUNTERS: &str = "cksum file md5sum sha1sum sha256sum sha512sum shasum wc";

impl Check<'_> {
    /// For the part of `script` at this place.
    pub(super) fn guard_unnamed(&mut self, script: &Script, at: usize) {
        if self.policy.lets_all_be_read() {
            return;
        }
        let part = &script.parts[at];
        let mut operands = part.reads.clone();
        for words in program::launched(&part.words).filter(|words| shows_files(words)) {
            match usage::understand(words) {
                Some(usage) if matches!(usage.action, Action::Change(Change::InPlace)) => continue,
                Some(usage) => operands.extend(usage.reads),
                None => operands.extend(words[1..].iter().cloned()),
            }
            let launcher = &part.words[..part.words.len() - words.len()];
            if launcher.iter().any(|word| word.text.starts_with("-exec") || word.text.starts_with("-ok")) {
                self.guard_found(part, &part.words);
            } else if launcher.iter().any(|word| program::base_name(std::slice::from_ref(word)) == "xargs") {
                let feeder = if part.is_piped { script.parts[..at].last() } else { None };
                self.guard_found(part, feeder.map_or(&[], |feeder| &feeder.words));
            }
        }
        for operand in &operands {
            self.guard_operand(script, part, operand);
        }
    }

    fn guard_operand(&mut self, script: &Script, part: &Part, operand: &Word) {
        let is_known = |word: &Word| self.directories.iter().all(|directory| word.values(directory).is_some());
        // The commands in `<(…)` are checked in their turn.
        if is_known(operand) || operand.source.starts_with("<(") {
            return;
        }
        let values = values_of(operand, script);
        if values.is_empty() || !values.iter().all(is_known) {
            return self.guard_any_file(part, Some(operand));
        }
        for directory in self.directories.clone() {
            let files = existing(&values, std::slice::from_ref(&directory));
            self.guard_named(part, &files);
            self.guard_search(part, &Search::Everything, &files, &directory);
        }
    }

    /// For the files that the command `lister` comes up with.
    fn guard_found(&mut self, part: &Part, lister: &[Word]) {
        let Some(find) = Find::of(lister) else { return self.guard_any_file(part, None) };
        for folder in existing(&find.folders, &self.directories) {
            let mut files = Vec::new();
            let visited = Search::Everything.visit(&folder, &folder, |written, real| {
                if find.may_list(written) {
                    files.extend([written.to_owned(), real.to_owned()]);
                }
            });
            self.guard_listed(part, visited.ok().map(|()| files), &folder);
        }
    }

    /// Any rule may be at stake. Without rules it asks only if a secret is near: in the project, or in the word itself.
    fn guard_any_file(&mut self, part: &Part, operand: Option<&Word>) {
        let policy = self.policy;
        if policy.restricts_reading() {
            return self.guard_listed(part, None, &self.workspace.folder);
        }
        let spelled = operand.map(|word| PathBuf::from(&word.text)).filter(|path| holds_secrets(path));
        let secret = spelled.or_else(|| search::first(policy.roots(), |path| policy.keeps_secret(path)));
        if let Some(secret) = secret {
            self.guard_listed(part, None, &secret);
        }
    }
}

/// Whether the program prints or copies the files that it is given.
fn shows_files(words: &[Word]) -> bool {
    use Operands::{Compared, Copied, Files, Grep, Jq, OneFile, Ripgrep, Sed};
    let name = program::base_name(words);
    let known = known::PROGRAMS.iter().find(|(program, ..)| *program == name);
    let reads = matches!(known, Some((_, Compared | Copied | Files | Grep | Jq | OneFile | Ripgrep | Sed, _)));
    (reads && !is_among(&name, COUNTERS)) || is_among(&name, OTHER_READERS)
}

/// What the script gives a word that is just a variable, such as `"$f"`. Empty if that cannot be told.
fn values_of(operand: &Word, script: &Script) -> Vec<Word> {
    let sets_variables =
        |part: &Part| is_among(&program::base_name(&part.words), ". eval mapfile read readarray source");
    let Some(name) = operand.text.strip_prefix('$') else { return Vec::new() };
    if script.parts.iter().any(sets_variables) {
        return Vec::new();
    }
    let name = name.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(name);
    script.values.iter().filter(|(variable, _)| variable == name).map(|(_, value)| value.clone()).collect()
}

/// The most that a `find` can list.
struct Find {
    folders: Vec<Word>,
    /// Each of them matches the name of a file that it lists.
    names: Vec<GlobMatcher>,
}

impl Find {
    fn of(words: &[Word]) -> Option<Self> {
        let acts_at = words.iter().position(|word| word.text.starts_with("-exec") || word.text.starts_with("-ok"));
        let tests = &words[..acts_at.unwrap_or(words.len())];
        if program::base_name(tests) != "find" || tests.iter().any(|word| word.is_dynamic) {
            return None;
        }
        let mut folders = usage::understand(tests)?.names;
        if tests.get(1).is_none_or(|word| word.text.starts_with(['-', '!', '('])) {
            folders.push(Word::literal("."));
        }
        let mut names = Vec::new();
        let has_alternatives = words.iter().any(|word| is_among(&word.text, "-o -or ( ,"));
        for (at, pair) in tests.windows(2).enumerate() {
            let is_negated = at > 0 && is_among(&tests[at - 1].text, "! -not");
            if is_among(&pair[0].text, "-name -iname") && !is_negated && !has_alternatives {
                names.push(GlobBuilder::new(&pair[1].text).case_insensitive(true).build().ok()?.compile_matcher());
            }
        }
        Some(Self { folders, names })
    }

    fn may_list(&self, file: &Path) -> bool {
        self.names.iter().all(|name| name.is_match(file.file_name().unwrap_or_default()))
    }
}
