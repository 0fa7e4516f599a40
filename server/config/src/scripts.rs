//! The project's own files that its hooks and MCP servers run. Whoever can change one can run anything.

use std::fs::{File, Metadata};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::settings::HookGroup;
use crate::settings::layer::Layer;
use crate::trust::Entry;
use crate::{Config, text};

/// Words after which a file's name means that it is run.
const RUNNERS: [&str; 14] =
    ["sh", "bash", "zsh", "source", ".", "python", "python3", "node", "bun", "tsx", "ruby", "perl", "php", "run"];

impl Config {
    /// The project's files that the hooks in effect run.
    pub fn hook_scripts(&self) -> Vec<PathBuf> {
        self.hooks.iter().flat_map(|hook| named(self, &hook.command, hook.args.as_deref())).collect()
    }
}

/// An entry for each script that the project's own hooks run.
pub fn of_hooks(config: &Config, layers: &[Layer]) -> Vec<Entry> {
    let pieces = layers.iter().filter(|layer| layer.source.in_project()).flat_map(|layer| &layer.pieces);
    let groups =
        pieces.filter(|piece| piece.key == "hooks").filter_map(|piece| HookGroup::deserialize(&piece.value).ok());
    let commands = groups.flat_map(|group| group.hooks).filter_map(|hook| Some((hook.command?, hook.args)));
    commands.flat_map(|(command, args)| entries(config, &command, args.as_deref(), "hooks")).collect()
}

/// An entry for the content of each script that a command runs. Without `args`, it is a line for the shell.
pub fn entries(config: &Config, command: &str, args: Option<&[String]>, user: &str) -> Vec<Entry> {
    let entry = |path: &PathBuf| {
        let hash = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        let content = hash.map_or_else(|error| error.to_string(), |hash| hash.to_string());
        Entry::new(config, path, &format!("a script for {user}"), &content.into())
    };
    named(config, command, args).iter().map(entry).collect()
}

fn named(config: &Config, command: &str, args: Option<&[String]>) -> Vec<PathBuf> {
    let words = match args {
        Some(args) => [&[command.to_owned()], args].concat(),
        None => shlex::split(command).unwrap_or_default(),
    };
    let project = [("CLAUDE_PROJECT_DIR".to_owned(), config.folder.display().to_string())];
    let (mut scripts, mut previous) = (Vec::new(), "");
    for word in words.iter().filter(|word| !word.starts_with('-')) {
        let written = word.trim_end_matches(';').replace("$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}");
        let written = text::fill(&written.replace("${CLAUDE_PROJECT_DIR:-.}", "."), &project);
        let path: PathBuf = config.home.resolve(&config.folder, written).components().collect();
        let is_run =
            |file: Metadata| file.is_file() && (RUNNERS.contains(&previous) || file.permissions().mode() & 0o111 != 0);
        if path.starts_with(&config.root) && !previous.ends_with('>') && path.metadata().is_ok_and(is_run) {
            scripts.push(path);
        }
        previous = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word);
    }
    scripts
}
