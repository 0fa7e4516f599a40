//! The guards that a checkout takes from others: from the main checkout of a worktree, and from each repository around
//! it, as a submodule has one.

use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::{Config, Effect, Hook, Launch, Result, Rule};

#[derive(Default)]
pub(crate) struct Inherited {
    /// Deny and ask rules.
    pub rules: Vec<Rule>,
    /// Those that were trusted in their own repository.
    pub hooks: Vec<Hook>,
    pub warnings: Vec<String>,
}

impl Inherited {
    pub fn read(config: &Config) -> Result<Self> {
        let mut inherited = Self::default();
        let setting_sources = config.launch.setting_sources.clone();
        let launch = Launch { bare: config.launch.bare, setting_sources, ..Launch::default() };
        let load = |folder: &Path| Config::empty(&config.home, folder, &launch)?.read(Self::default());
        // A worktree has its own copy of the main checkout's hooks.
        if let Some(folder) = same_folder_in_main(config) {
            inherited.take_rules(&load(&folder)?);
        }
        for top in repositories_around(config) {
            let outer = load(&top)?;
            inherited.take_rules(&outer);
            inherited.take_hooks(&outer);
        }
        Ok(inherited)
    }

    fn take_rules(&mut self, other: &Config) {
        for rule in other.rules.iter().filter(|rule| rule.effect != Effect::Allow && rule.source.in_project()) {
            let written_for = rule.written_for.clone().unwrap_or_else(|| other.folder.clone());
            self.rules.push(Rule { written_for: Some(written_for), ..rule.clone() });
        }
    }

    fn take_hooks(&mut self, outer: &Config) {
        for layer in outer.layers.iter().filter(|layer| layer.source.in_project()) {
            let hooks = outer.hooks.iter().filter(|hook| hook.source == layer.source.to_string());
            self.hooks.extend(hooks.map(|hook| Hook { folder: Some(outer.folder.clone()), ..hook.clone() }));
        }
        if outer.holds_back_hooks {
            let top = outer.folder.display();
            self.warnings
                .push(format!("The hooks of {top} are not trusted, so they do not run. Run `tine trust` there."));
        }
    }
}

/// For a worktree: the session's folder in the main checkout, or the nearest one that exists there.
fn same_folder_in_main(config: &Config) -> Option<PathBuf> {
    let main = config.main_root();
    if main == config.root {
        return None;
    }
    let below = config.folder.strip_prefix(&config.root).ok()?;
    let folder = below.ancestors().map(|below| main.join(below)).find(|folder| folder.is_dir())?;
    (has_settings(config, &folder) || has_settings(config, main)).then_some(folder)
}

/// The tops of those that have settings, nearest first.
fn repositories_around(config: &Config) -> Vec<PathBuf> {
    let around = |top: &Path| Some(Repo::find(top.parent()?)?.worktree);
    let nearest = config.repo.as_ref().and_then(|_| around(config.main_root()));
    let tops = std::iter::successors(nearest, |top| around(top));
    tops.filter(|top| *top != config.root && has_settings(config, top)).collect()
}

fn has_settings(config: &Config, folder: &Path) -> bool {
    !config.places_in(folder, folder).is_empty()
}
