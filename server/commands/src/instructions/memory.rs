//! `/memory`: open one of the files that every session is given.

use std::path::Path;

use tine_config::{Config, memory};
use tine_platform::private;
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Result};

use super::{open_file, skipped};
use crate::{Command, Invocation};

pub(super) struct Memory {
    /// A path as it was typed. If it is empty, the files are listed.
    file: String,
}

impl Command for Memory {
    const NAME: &str = "memory";
    const USAGE: &str = "[FILE]";
    const ABOUT: &str = "Edit the instructions that every session is given";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { file: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.file.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let config = call.fresh_config()?;
        let Some(name) = call.text(&self.file) else { return Ok(menu(&config)) };
        let path = config.home.resolve(&config.folder, name);
        let Some(file) = memory::candidates(&config).into_iter().find(|file| file.path == path) else {
            return Err(Error::usage(format!("{name} is not a memory file here. /memory lists them.")));
        };
        if !file.exists && call.client.abilities.screen {
            create(&path).map_err(|error| {
                Error::failed(format!("Cannot create {}: {error}. Check that you own its folder.", path.display()))
            })?;
        }
        Ok(open_file(&path))
    }
}

fn menu(config: &Config) -> Outcome {
    let mut rows = Vec::new();
    for file in memory::candidates(config) {
        let path = file.path.strip_prefix(&config.folder).unwrap_or(&file.path).display().to_string();
        let description = if file.exists { path.clone() } else { format!("{path} (new)") };
        rows.push(Memory { file: path }.row(file.label).described(description));
    }
    let menu = Menu { title: "Edit a memory file".to_owned(), rows };
    Outcome { text: skipped(&memory::root(config).warnings), ..menu.into() }
}

fn create(path: &Path) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        private::create_dir(folder)?;
    }
    std::fs::File::create_new(path)?;
    Ok(())
}
