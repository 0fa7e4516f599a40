//! Which files a recursive `grep`, `rg` or `diff` would open.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ignore::{DirEntry, WalkBuilder};

use super::known::Operands;
use super::options::{Parsed, is_among};
use crate::paths;

/// How many entries of a folder are looked at.
const MAX_ENTRIES: usize = 200_000;

#[derive(Debug)]
pub(super) enum Search {
    Grep(Parsed),
    Ripgrep(Parsed),
    Diff(Parsed),
    /// For a command that is not understood.
    Everything,
}

/// A folder has more entries than are looked at.
pub(super) struct TooLarge;

impl Search {
    /// `None` if the program does not enter folders.
    pub fn of(kind: Operands, parsed: Parsed) -> Option<Self> {
        match kind {
            Operands::Ripgrep => Some(Self::Ripgrep(parsed)),
            Operands::Compared => Some(Self::Diff(parsed)),
            _ => parsed.has("-r -R --recursive --dereference-recursive").then_some(Self::Grep(parsed)),
        }
    }

    /// Whether it searches the current folder, for want of an operand.
    pub fn starts_here(&self, is_piped: bool) -> bool {
        match self {
            Self::Grep(parsed) => parsed.operands.is_empty(),
            Self::Ripgrep(parsed) => parsed.operands.is_empty() && !is_piped,
            Self::Diff(_) | Self::Everything => false,
        }
    }

    pub fn follows_links(&self) -> bool {
        match self {
            Self::Grep(parsed) => parsed.has("-R --dereference-recursive"),
            Self::Diff(_) => true,
            Self::Ripgrep(_) | Self::Everything => false,
        }
    }

    /// Visits each file that is opened under `folder` by a command that runs in `directory`. The visitor gets the
    /// path as the command would spell it, and the real one.
    pub fn visit(
        &self,
        folder: &Path,
        directory: &Path,
        mut visitor: impl FnMut(&Path, &Path),
    ) -> Result<(), TooLarge> {
        let real_folder = paths::real(folder);
        let mut start = paths::lexical(folder);
        if paths::real(&start) != real_folder {
            start.clone_from(&real_folder);
        }
        let mut walk = WalkBuilder::new(&start);
        walk.standard_filters(false).follow_links(self.follows_links());
        match self {
            Self::Grep(parsed) => filter_as_grep(&mut walk, parsed),
            Self::Ripgrep(parsed) => {
                if filter_as_ripgrep(&mut walk, parsed, directory).is_err() {
                    // The user's ripgrep may know a type of file that ours does not.
                    return Self::Everything.visit(folder, directory, visitor);
                }
            }
            Self::Diff(parsed) => {
                let excluded: Vec<GlobMatcher> = parsed.values("-x --exclude").filter_map(name_pattern).collect();
                walk.max_depth((!parsed.has("-r --recursive")).then_some(1));
                walk.filter_entry(move |entry| !excluded.iter().any(|pattern| pattern.is_match(entry.file_name())));
            }
            Self::Everything => {}
        }
        for (count, entry) in walk.build().flatten().enumerate() {
            if count == MAX_ENTRIES {
                return Err(TooLarge);
            }
            if self.follows_links() && (entry.path_is_symlink() || !is_folder(&entry)) {
                visitor(entry.path(), &paths::real(entry.path()));
            } else if entry.file_type().is_some_and(|kind| kind.is_file()) {
                visitor(entry.path(), &real_folder.join(entry.path().strip_prefix(&start).unwrap_or(entry.path())));
            }
        }
        Ok(())
    }
}

/// The first path at or under `folders` that is wanted, or the folder itself if it is too large to tell.
pub(super) fn first(folders: &[PathBuf], mut is_wanted: impl FnMut(&Path) -> bool) -> Option<PathBuf> {
    folders.iter().map(|folder| paths::real(folder)).find_map(|folder| {
        let mut entries = WalkBuilder::new(&folder).standard_filters(false).build().flatten();
        let found = entries.by_ref().take(MAX_ENTRIES).find(|entry| is_wanted(entry.path()));
        found.map(DirEntry::into_path).or_else(|| entries.next().map(|_| folder))
    })
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// `None` for a pattern that programs read in different ways.
fn name_pattern(text: &str) -> Option<GlobMatcher> {
    if text.contains(['{', '[', '\\', '/', '?']) {
        return None;
    }
    Some(Glob::new(text).ok()?.compile_matcher())
}

/// The last `--include` or `--exclude` that matches decides. If none does, a file is read unless the first is an
/// `--include`.
fn filter_as_grep(walk: &mut WalkBuilder, parsed: &Parsed) {
    let folders: Vec<GlobMatcher> =
        parsed.values("--exclude-dir").filter_map(|text| name_pattern(text.trim_end_matches('/'))).collect();
    let mut choices = Vec::new();
    for option in parsed.options.iter().filter(|option| is_among(&option.name, "--include --exclude")) {
        choices.push((option.name == "--include", option.value.as_deref().and_then(name_pattern)));
    }
    let is_read = move |name: &OsStr| {
        // A pattern that is in doubt includes everything and excludes nothing.
        let last = choices.iter().rfind(|(includes, pattern)| match pattern {
            Some(pattern) => pattern.is_match(name),
            None => *includes,
        });
        match last {
            Some((includes, _)) => *includes,
            None => choices.first().is_none_or(|(includes, _)| !includes),
        }
    };
    walk.filter_entry(move |entry| match is_folder(entry) {
        true => !folders.iter().any(|pattern| pattern.is_match(entry.file_name())),
        false => is_read(entry.file_name()),
    });
}

/// This is the library that ripgrep itself walks with.
fn filter_as_ripgrep(walk: &mut WalkBuilder, parsed: &Parsed, directory: &Path) -> Result<(), ignore::Error> {
    let unrestricted = parsed.options.iter().filter(|option| is_among(&option.name, "-u --unrestricted")).count();
    // The user's file of options may say `--hidden`.
    let has_own_options = std::env::var_os("RIPGREP_CONFIG_PATH").is_some() && !parsed.has("--no-config");
    if unrestricted == 0 && !parsed.has("--no-ignore") {
        let obeys_git = !parsed.has("--no-ignore-vcs");
        walk.standard_filters(true).add_custom_ignore_filename(".rgignore").current_dir(directory);
        walk.git_ignore(obeys_git).git_global(obeys_git).git_exclude(obeys_git);
    }
    walk.hidden(unrestricted < 2 && !parsed.has("-. --hidden") && !has_own_options);
    walk.max_depth(parsed.values("-d --max-depth").last().and_then(|depth| depth.parse().ok()));
    let mut globs = OverrideBuilder::new(directory);
    for glob in parsed.values("-g --glob") {
        globs.add(glob)?;
    }
    let mut types = TypesBuilder::new();
    if parsed.has("-t --type -T --type-not") {
        types.add_defaults();
    }
    for option in &parsed.options {
        match (option.name.as_str(), &option.value) {
            ("-t" | "--type", Some(name)) => types.select(name),
            ("-T" | "--type-not", Some(name)) => types.negate(name),
            _ => continue,
        };
    }
    walk.overrides(globs.build()?).types(types.build()?);
    Ok(())
}
