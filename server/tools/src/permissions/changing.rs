//! Holds the files that a command changes to the rules and the protected paths, and to the project's bounds.

use std::path::{Path, PathBuf};

use super::command::Check;
use super::usage::{Change, Usage};
use super::verdict::Concern;
use super::word::Word;
use super::{program, search};
use crate::paths;

impl Check<'_> {
    /// For any spelling of a program that changes files, understood or not.
    pub(super) fn guard_changes(&mut self, words: &[Word]) {
        let policy = self.policy;
        let name = program::base_name(words);
        let Some(operands) = program::changed_operands(words) else { return };
        let (sources, target) = operands.split_at(operands.len().saturating_sub(1));
        let mut changed = self.known_paths(if name == "cp" { target } else { &operands });
        let mut taken = if name == "rm" { changed.clone() } else { Vec::new() };
        if matches!(name.as_str(), "cp" | "mv" | "ln" | "install") {
            taken = self.known_paths(sources);
            for target in self.known_paths(target) {
                changed.extend(destinations(&taken, &target).unwrap_or_default());
            }
        }
        for path in &changed {
            policy.guard_write("Edit", path, self.verdict);
        }
        if name != "cp"
            && let Some(root) = taken.iter().find(|path| policy.holds_root(&paths::real(path)))
        {
            self.verdict.raise(Concern::Guarded, format!("This would remove {}.", paths::lexical(root).display()));
        }
        let is_denied = |path: &Path| match name.as_str() {
            "cp" => policy.conceals(path),
            _ => policy.conceals(path) || policy.deny.iter().any(|rule| rule.covers_path("Edit", path)),
        };
        if policy.deny.iter().chain(&policy.ask).any(|rule| rule.pattern.is_some())
            && let Some(path) = search::first(&taken, is_denied)
        {
            let reason = format!("This may reach files that a rule guards ({}).", self.workspace.label(&path));
            self.verdict.raise(Concern::Guarded, reason);
        }
    }

    /// Whether the mode accepts a file command: all that it reads and writes is inside the project, and what it
    /// copies, moves or removes has nothing protected in it.
    pub(super) fn accepts_change(&mut self, usage: &Usage, change: Change) -> bool {
        let policy = self.policy;
        if !policy.accepts_edits() {
            return false;
        }
        let Some(sources) = Self::values(&usage.reads, &self.directories) else { return false };
        let Some(targets) = Self::values(&usage.names, &self.directories) else { return false };
        let mut touched = [sources.clone(), targets.clone()].concat();
        let whole = match change {
            Change::InPlace => &[][..],
            Change::Remove => &targets,
            Change::Copy | Change::Move => &sources,
        };
        if search::first(whole, |path| policy.protection(path).is_some()).is_some() {
            return false;
        }
        if matches!(change, Change::Copy | Change::Move) {
            for target in &targets {
                let Some(written) = destinations(&sources, target) else { return false };
                touched.extend(written);
            }
            let moves_link = sources.iter().any(|path| path.is_symlink());
            self.misleads |= moves_link || search::first(&sources, Path::is_symlink).is_some();
        }
        self.note_written(&touched);
        touched.iter().all(|path| policy.is_inside(&paths::real(path)))
    }

    pub(super) fn note_written(&mut self, files: &[PathBuf]) {
        let is_like_option = |path: &PathBuf| path.iter().any(|name| name.as_encoded_bytes().starts_with(b"-"));
        let mut inside = files.iter().map(|path| path.strip_prefix(&self.workspace.folder).unwrap_or(path).to_owned());
        self.misleads |= inside.any(|path| is_like_option(&path));
        self.edits = true;
    }
}

/// Every path that copying or moving `sources` to `target` may write. `None` if there are too many to tell.
fn destinations(sources: &[PathBuf], target: &Path) -> Option<Vec<PathBuf>> {
    let mut all = Vec::new();
    for source in sources {
        let mut places = Vec::new();
        // An earlier part of the command may make the folder.
        if target.is_dir() || !target.exists() {
            places.extend(source.file_name().map(|name| target.join(name)));
        }
        // `folder/.` stands for what is in the folder, and on BSD so does `folder/`.
        let spelled = source.to_string_lossy();
        if !target.is_dir() || ["/", "/.", "/.."].iter().any(|end| spelled.ends_with(end)) {
            places.push(target.to_owned());
        }
        all.extend(places.iter().cloned());
        let real = paths::real(source);
        let too_large = search::first(std::slice::from_ref(source), |path| {
            if let Ok(below) = path.strip_prefix(&real)
                && !below.as_os_str().is_empty()
            {
                all.extend(places.iter().map(|place| place.join(below)));
            }
            false
        });
        if too_large.is_some() {
            return None;
        }
    }
    Some(all)
}
