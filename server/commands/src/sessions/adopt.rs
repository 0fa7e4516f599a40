//! `/adopt`: for a project that was copied or moved to another disk, and so cannot be recognized.

use tine_operations::sessions::{adopt, gone_folders};
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Host, Result, text};

use super::target::path;
use crate::{Command, Invocation};

#[derive(Default)]
pub(super) struct Adopt {
    /// The old folder, as it was typed. If it is empty, the user chooses one.
    folder: String,
}

impl Command for Adopt {
    const NAME: &str = "adopt";
    const USAGE: &str = "[FOLDER]";
    const ABOUT: &str = "Bring here the sessions of a folder that was moved";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { folder: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.folder.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let Some(typed) = call.text(&self.folder) else { return choose_folder(call.host()) };
        let old = path(call, typed);
        let moved = adopt(&call.client, &old, &call.folder)?;
        if moved == 0 {
            let old = old.display();
            return Err(Error::usage(format!(
                "There are no sessions to bring from {old}. `/adopt` lists the folders."
            )));
        }
        Ok(Outcome::say(format!("Moved {} here from {}.", text::count(moved, "session"), text::code(old.display()))))
    }
}

fn choose_folder(host: &Host) -> Result<Outcome> {
    let mut rows = Vec::new();
    for (folder, sessions) in gone_folders(host)? {
        let adopt = Adopt { folder: text::quote(folder.display()) };
        rows.push(
            adopt.row(folder.display().to_string()).described(text::count(sessions.len(), "session")).destructive(),
        );
    }
    if rows.is_empty() {
        return Ok(Outcome::say("Every session's folder still exists."));
    }
    Ok(Menu { title: "Bring here the sessions of a folder that is gone".to_owned(), rows }.into())
}
