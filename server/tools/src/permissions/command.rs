//! Checks a shell command part by part, following where `cd` may have taken it.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use tine_protocol::Mode;

use super::policy::{PLAN_REFUSAL, Policy};
use super::script::{self, Part};
use super::verdict::{Concern, Verdict};
use super::word::{Word, spellings};
use super::{program, rule};
use crate::output::shorten;
use crate::shell::Bash;
use crate::{Workspace, git, paths, sandbox};

const MAX_DIRECTORIES: usize = 16;
/// For `sh -c` inside `sh -c`.
const MAX_NESTING: usize = 3;
/// How many entries of a folder are searched for something that a rule guards.
const MAX_SEARCHED: usize = 50_000;
const DEVICES: [&str; 3] = ["/dev/null", "/dev/stdout", "/dev/stderr"];

/// Whether the command is known to change nothing.
pub(crate) fn is_read_only(command: &str, workspace: &Workspace) -> bool {
    Check::run(&workspace.policy, workspace, command, &mut Verdict::default()).only_reads
}

pub(super) fn check(policy: &Policy, workspace: &Workspace, bash: &Bash, verdict: &mut Verdict) {
    let Check { only_reads, is_unclear, used_rule, .. } = Check::run(policy, workspace, &bash.command, verdict);
    if policy.mode == Mode::Plan && !only_reads {
        return verdict.raise(Concern::Denied, format!("This command is not known to be read-only. {PLAN_REFUSAL}"));
    }
    let exact = format!("Bash({})", rule::escape(&bash.command));
    if is_unclear {
        verdict.needs_only(exact, "Tine cannot tell all that this command does.".to_owned());
    } else if policy.sandboxes() && bash.leaves_sandbox && !used_rule {
        verdict.needs(exact, "The command would run outside the sandbox.".to_owned());
    }
    let is_approved = policy.allow.iter().any(|rule| rule.covers_all_of("Bash") || rule.is_exactly(&bash.command));
    if is_approved || (policy.sandboxes() && !bash.leaves_sandbox) {
        verdict.waive_approval();
    }
}

/// Whether a rule names any command that `source` may run.
pub(super) fn is_named(rule: &rule::Rule, source: &str) -> bool {
    let script = script::parse(source);
    script.is_broken
        || script.parts.iter().any(|part| disguises(&part.words).iter().any(|text| rule.covers_command(text)))
}

/// Every spelling in which a deny or ask rule should recognise a command.
fn disguises(words: &[Word]) -> Vec<String> {
    let mut all = Vec::new();
    for words in program::launched(words) {
        all.extend(spellings(words));
        let (name, mut rest) = (program::base_name(words), &words[1..]);
        while let Some(option) = rest.first().filter(|option| name == "git" && option.text.starts_with('-')) {
            rest = rest.get(if matches!(option.text.as_str(), "-C" | "-c") { 2.. } else { 1.. }).unwrap_or_default();
        }
        all.push(format!("{name} {}", spellings(rest)[0]).trim_end().to_owned());
    }
    all
}

struct Check<'a> {
    policy: &'a Policy,
    workspace: &'a Workspace,
    verdict: &'a mut Verdict,
    /// Every directory that the shell may be in.
    directories: Vec<PathBuf>,
    only_reads: bool,
    is_unclear: bool,
    used_rule: bool,
}

impl<'a> Check<'a> {
    fn run(policy: &'a Policy, workspace: &'a Workspace, source: &str, verdict: &'a mut Verdict) -> Self {
        let directories = vec![workspace.cwd()];
        let mut check =
            Self { policy, workspace, verdict, directories, only_reads: true, is_unclear: false, used_rule: false };
        check.script(source, 0);
        check.only_reads &= !check.is_unclear;
        check
    }

    /// An inner script answers to restrictions only: the command that runs it is what needs approval.
    fn script(&mut self, source: &str, nesting: usize) {
        let script = script::parse(source);
        self.is_unclear |= script.is_unclear && nesting == 0;
        self.restrict(&[source.trim().to_owned()]);
        let mut restrictions = self.policy.deny.iter().chain(&self.policy.ask);
        if (script.is_broken || nesting > MAX_NESTING) && restrictions.any(|rule| rule.command_pattern().is_some()) {
            let reason = "Tine cannot parse this command, so it cannot tell whether a deny or ask rule applies.";
            self.verdict.raise(Concern::Guarded, reason.to_owned());
        }
        for part in script.parts.iter().filter(|_| nesting <= MAX_NESTING) {
            self.restrict(&disguises(&part.words));
            for words in program::launched(&part.words) {
                self.guard_files(words);
            }
            if let Some(inner) = program::launched(&part.words).find_map(program::inner_script) {
                self.script(&inner, nesting + 1);
            }
            self.redirects(part);
            if nesting == 0 {
                self.approve(part);
            }
        }
    }

    fn restrict(&mut self, texts: &[String]) {
        let subject = format!("`{}`", shorten(texts.first().map_or("", String::as_str), 80));
        self.policy.restrict(&subject, self.verdict, |rule| texts.iter().any(|text| rule.covers_command(text)));
    }

    /// All that a word may name, as absolute paths. An option's value counts, and so does the path in `HEAD:path`.
    fn paths(&self, word: &Word) -> Option<Vec<PathBuf>> {
        let mut all = Vec::new();
        for directory in &self.directories {
            let values = word.values(directory)?;
            // A file named like an option becomes one when a glob finds it.
            if values.iter().rev().skip(1).any(|value| value.to_string_lossy().starts_with('-')) {
                return None;
            }
            all.extend(values.iter().map(|value| directory.join(value)));
            let value = word.text.split_once(if word.text.starts_with('-') { '=' } else { ':' });
            all.extend(value.map(|(_, value)| paths::absolute(value, directory)));
        }
        Some(all)
    }

    fn known_paths(&self, words: &[&Word]) -> Vec<PathBuf> {
        words.iter().filter_map(|word| self.paths(word)).flatten().collect()
    }

    /// Holds the files that a command names to the deny rules, the ask rules and the protected paths.
    fn guard_files(&mut self, words: &[Word]) {
        let (policy, name) = (self.policy, program::base_name(words));
        if policy.restricts_reading() {
            let mut named = self.known_paths(&program::file_operands(words));
            named.retain(|path| path.symlink_metadata().is_ok());
            named.iter().for_each(|path| policy.restrict_path("Read", path, self.verdict));
            let searches_here = named.is_empty() && !matches!(name.as_str(), "cp" | "diff");
            let folders = if searches_here { self.directories.clone() } else { named };
            let guarded = match program::reads_deeply(words) {
                Some(everything) => search(&folders, everything, |path| policy.conceals(path)),
                None if program::shows_tracked_files(words) => {
                    let is_named = |path: &Path| {
                        searches_here || folders.iter().any(|folder| path.starts_with(paths::real(folder)))
                    };
                    let is_guarded = |path: &Path| policy.conceals(path) && is_named(path);
                    self.directories.iter().find_map(|directory| search_tracked(directory, is_guarded))
                }
                None => None,
            };
            if let Some(path) = guarded {
                let label = self.workspace.label(&path);
                let reason = format!("This may read files that a rule guards ({label}). Name the files, or use Grep.");
                let is_unattended = matches!(policy.mode, Mode::BypassPermissions | Mode::Auto);
                self.verdict.raise(if is_unattended { Concern::Denied } else { Concern::Guarded }, reason);
            }
        }
        let Some((operands, _)) = program::changed_operands(words) else { return };
        let all = self.known_paths(&operands);
        let sources = self.known_paths(&operands[..operands.len().saturating_sub(1)]);
        let mut changed =
            if name == "cp" { self.known_paths(&operands[operands.len().saturating_sub(1)..]) } else { all.clone() };
        let mut removed = if name == "rm" { all.clone() } else { Vec::new() };
        if matches!(name.as_str(), "cp" | "mv" | "ln" | "install") {
            let folders = self
                .known_paths(&operands[operands.len().saturating_sub(1)..])
                .into_iter()
                .filter(|path| path.is_dir());
            for folder in folders {
                changed.extend(sources.iter().filter_map(|source| source.file_name()).map(|name| folder.join(name)));
            }
            removed = sources;
        }
        changed.iter().for_each(|path| policy.guard_write("Edit", path, self.verdict));
        if let Some(root) = removed.iter().filter(|_| name != "cp").find(|path| policy.holds_root(&paths::real(path))) {
            self.verdict.raise(Concern::Guarded, format!("This would remove {}.", paths::lexical(root).display()));
        }
        let is_denied = |path: &Path| {
            policy.deny.iter().any(|rule| rule.covers_path("Edit", path) || rule.covers_path("Read", path))
        };
        let has_paths = policy.deny.iter().any(|rule| rule.pattern.is_some()) && name != "cp";
        if let Some(path) = has_paths.then(|| search(&removed, true, is_denied)).flatten() {
            let reason = format!("This may change files that a deny rule guards ({}).", self.workspace.label(&path));
            self.verdict.raise(Concern::Guarded, reason);
        }
    }

    fn redirects(&mut self, part: &Part) {
        let is_file = |word: &&Word| !DEVICES.contains(&word.text.as_str());
        let reads = part.reads.iter().filter(is_file).map(|word| (word, false));
        for (word, writes) in reads.chain(part.writes.iter().filter(is_file).map(|word| (word, true))) {
            // Bash makes a connection of these.
            let paths = self.paths(word).filter(|_| !word.text.starts_with("/dev/"));
            self.is_unclear |= paths.is_none();
            self.only_reads &= !writes;
            for path in paths.into_iter().flatten() {
                match writes {
                    true => self.policy.check_write("Edit", &path, self.verdict),
                    false => self.policy.check_read("Read", &path, self.workspace, self.verdict),
                }
            }
        }
    }

    fn approve(&mut self, part: &Part) {
        let (words, is_fed) = program::unwrapped(&part.words);
        let Some(name) = words.first() else { return };
        let has_plain_environment = part.variables.iter().all(|variable| program::is_harmless_assignment(variable));
        self.is_unclear |= !name.is_plain() || name.text.contains(char::is_whitespace);
        if matches!(name.text.as_str(), "cd" | "pushd" | "popd") {
            self.is_unclear |= !has_plain_environment;
            return self.change_directory(part, words);
        }
        let known = |operands: Vec<&Word>| operands.iter().map(|word| self.paths(word)).collect::<Option<Vec<_>>>();
        let is_known = has_plain_environment && !is_fed && (name.text != "git" || !self.is_in_bare_repository());
        let read = program::reader_operands(words).filter(|_| is_known).and_then(known).map(|paths| paths.concat());
        let may_read = |path: &PathBuf| path == Path::new("/dev/null") || self.policy.may_read(path, self.workspace);
        let is_here = self.directories.iter().all(may_read);
        let is_free = match &read {
            Some(paths) => is_here && paths.iter().all(may_read),
            None => is_known && self.is_accepted_edit(words),
        };
        self.only_reads &= read.is_some();
        // Past a variable that could change what runs, only a rule that spells the variable out applies.
        let (written, texts) = if has_plain_environment {
            let [_, written] = spellings(&part.words);
            (written, [spellings(words), spellings(&part.words)].concat())
        } else {
            let written = format!("{} {}", part.variables.join(" "), spellings(&part.words)[1]);
            (written.clone(), vec![written])
        };
        let has_rule = self.policy.allow.iter().any(|rule| {
            let is_wide = || !program::needs_exact_rule(words) && texts.iter().any(|text| rule.covers_command(text));
            rule.is_exactly(&written) || is_wide()
        });
        self.used_rule |= has_rule;
        if !is_free && !has_rule {
            let prefix =
                program::approvable_prefix(words).filter(|_| has_plain_environment).map(|prefix| format!("{prefix} *"));
            let shown = shorten(&written, 80);
            let reason = match read {
                Some(_) => format!("`{shown}` reads outside the project."),
                None if self.policy.mode == Mode::Auto && !sandbox::available() => {
                    format!(
                        "No rule allows `{shown}`, and mode auto has no sandbox here: it needs bubblewrap on Linux."
                    )
                }
                None => format!("No rule allows `{shown}`."),
            };
            self.verdict.needs(format!("Bash({})", prefix.unwrap_or_else(|| rule::escape(&written))), reason);
        }
    }

    /// A file command that the mode accepts. What it copies, moves or removes has nothing protected in it.
    fn is_accepted_edit(&self, words: &[Word]) -> bool {
        let changed = program::changed_operands(words).filter(|(_, is_plain)| *is_plain && self.policy.accepts_edits());
        let paths =
            changed.and_then(|(operands, _)| operands.iter().map(|word| self.paths(word)).collect::<Option<Vec<_>>>());
        paths.is_some_and(|paths| {
            let whole = match words[0].text.as_str() {
                "rm" => paths.concat(),
                "cp" | "mv" => paths[..paths.len().saturating_sub(1)].concat(),
                _ => Vec::new(),
            };
            paths.concat().iter().all(|path| self.policy.is_inside(&paths::real(path)))
                && search(&whole, true, |path| self.policy.protection(path).is_some()).is_none()
        })
    }

    fn change_directory(&mut self, part: &Part, words: &[Word]) {
        let target = match words {
            [name, target] if name.text == "cd" && target.is_plain() && !target.text.starts_with('-') => target,
            _ => return self.is_unclear = true,
        };
        let joined: Vec<PathBuf> = self.directories.iter().map(|directory| directory.join(&target.text)).collect();
        let mut next: Vec<PathBuf> = joined.iter().map(|path| paths::lexical(path)).collect();
        // Bash reads `link/..` in two ways, by what exists.
        let is_ambiguous = joined.iter().zip(&next).any(|(joined, next)| paths::real(joined) != paths::real(next));
        let can_enter = |path: &PathBuf| path.join(".").metadata().is_ok();
        let is_bare = words.len() == part.words.len() && part.reads.is_empty() && part.writes.is_empty();
        if !(part.is_certain && is_bare && self.only_reads && joined.iter().all(can_enter)) {
            next.extend(self.directories.iter().cloned());
        }
        next.sort();
        next.dedup();
        for directory in next.iter().filter(|directory| !self.directories.contains(directory)) {
            if !self.policy.may_read(directory, self.workspace) {
                let text = &spellings(words)[1];
                if !self.policy.allow.iter().any(|rule| rule.covers_command(text)) {
                    self.verdict
                        .needs(format!("Bash({})", rule::escape(text)), format!("`{text}` leaves the project."));
                }
            }
        }
        self.is_unclear |= is_ambiguous || part.is_repeated || next.len() > MAX_DIRECTORIES;
        next.truncate(MAX_DIRECTORIES);
        self.directories = next;
    }

    /// A clone can hold a bare repository, whose own settings make even `git status` run a program.
    fn is_in_bare_repository(&self) -> bool {
        let real: Vec<PathBuf> = self.directories.iter().map(|directory| paths::real(directory)).collect();
        let mut folders = real.iter().flat_map(|directory| directory.ancestors());
        folders.any(|folder| folder.join("HEAD").is_file())
    }
}

/// The first path under `folders` that is wanted, or the folder itself if it is too large to tell.
fn search(folders: &[PathBuf], everything: bool, is_wanted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    folders.iter().map(|folder| paths::real(folder)).find_map(|folder| {
        let mut entries = WalkBuilder::new(&folder).standard_filters(!everything).build().flatten();
        let found = entries.by_ref().take(MAX_SEARCHED).find(|entry| is_wanted(entry.path()));
        found.map(ignore::DirEntry::into_path).or_else(|| entries.next().map(|_| folder))
    })
}

/// The first wanted path that git tracks in the repository around `directory`, or its top if git will not say.
fn search_tracked(directory: &Path, is_wanted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let top = tine_config::git::Repo::find(&paths::real(directory))?.worktree;
    match git::list_files(&top, &["--cached"]) {
        Ok(names) => names.iter().map(|name| top.join(name)).find(|path| is_wanted(path)),
        Err(git::Error::Missing(_)) => None,
        Err(git::Error::Failed { .. }) => Some(top),
    }
}
