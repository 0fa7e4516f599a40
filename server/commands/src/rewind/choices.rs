//! The flags that carry the user's choices about a restore from one menu to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tine_protocol::Resolution;
use tine_session::text;

use crate::command::Flags;

#[derive(clap::Args, Clone, Default)]
pub struct Choices {
    /// Go ahead, unless a conflict is undecided
    #[arg(long, short)]
    pub yes: bool,
    /// Leave this file as it is
    #[arg(long, value_name = "FILE")]
    pub(super) mine: Vec<PathBuf>,
    /// In a conflict, take the other version of this file
    #[arg(long, value_name = "FILE", visible_alias = "checkpoint")]
    pub(super) theirs: Vec<PathBuf>,
    /// In a conflict, merge this file with conflict markers
    #[arg(long, value_name = "FILE")]
    pub(super) markers: Vec<PathBuf>,
    /// The file whose choices to show.
    #[arg(long, hide = true)]
    pub(super) decide: Option<PathBuf>,
    /// Show every diff
    #[arg(long)]
    pub diff: bool,
    /// The fingerprint of the plan that the user saw.
    #[arg(long, hide = true)]
    pub(super) seen: Option<String>,
}

impl Choices {
    /// No menu has been shown yet.
    pub fn is_empty(&self) -> bool {
        self.resolutions().is_empty() && self.decide.is_none() && !self.diff
    }

    /// The arguments of a command that has its `own`, and then these.
    pub(crate) fn after(&self, own: String) -> String {
        let mut arguments = own;
        for (path, resolution) in self.resolutions() {
            let name = match resolution {
                Resolution::Mine => "mine",
                Resolution::Checkpoint => "theirs",
                Resolution::Markers => "markers",
            };
            arguments += &flag(name, path.display());
        }
        if let Some(path) = &self.decide {
            arguments += &flag("decide", path.display());
        }
        let switches = Flags::default().switch("diff", self.diff).switch("yes", self.yes).finish();
        if !switches.is_empty() {
            arguments += &format!(" {switches}");
        }
        if let Some(fingerprint) = &self.seen {
            arguments += &flag("seen", fingerprint);
        }
        arguments.trim_start().to_owned()
    }

    pub(super) fn resolutions(&self) -> BTreeMap<PathBuf, Resolution> {
        resolutions(&self.mine, &self.theirs, &self.markers)
    }

    /// Only these resolutions, with no other flag.
    pub(super) fn resolving(resolutions: &BTreeMap<PathBuf, Resolution>) -> Self {
        resolutions.iter().fold(Self::default(), |choices, (path, resolution)| choices.and(path, *resolution))
    }

    pub(super) fn and(mut self, path: &Path, resolution: Resolution) -> Self {
        let paths = match resolution {
            Resolution::Mine => &mut self.mine,
            Resolution::Checkpoint => &mut self.theirs,
            Resolution::Markers => &mut self.markers,
        };
        paths.push(path.to_owned());
        self
    }
}

/// A space and `--name=VALUE`, a form that a value starting with a dash cannot upset.
pub fn flag(name: &str, value: impl ToString) -> String {
    format!(" --{name}={}", text::quote(value))
}

/// What `--mine`, `--theirs` and `--markers` ask for.
pub fn resolutions(mine: &[PathBuf], theirs: &[PathBuf], markers: &[PathBuf]) -> BTreeMap<PathBuf, Resolution> {
    let mine = mine.iter().map(|path| (path.clone(), Resolution::Mine));
    let theirs = theirs.iter().map(|path| (path.clone(), Resolution::Checkpoint));
    let markers = markers.iter().map(|path| (path.clone(), Resolution::Markers));
    mine.chain(theirs).chain(markers).collect()
}
