//! `/move`: make a session work in another folder.

use std::path::Path;

use tine_operations::sessions::move_idle;
use tine_protocol::Outcome;
use tine_session::{Result, real_folder, text};

use super::target::path;
use crate::{Command, Invocation};

pub(super) struct Move {
    /// As it was typed. If it is empty, the folder that the user is in.
    folder: String,
}

impl Move {
    pub fn to(folder: &Path) -> Self {
        Self { folder: text::quote(folder.display()) }
    }
}

impl Command for Move {
    const NAME: &str = "move";
    const USAGE: &str = "[FOLDER]";
    const ABOUT: &str = "Make this session work in the current folder, or another";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { folder: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.folder.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let named = call.text(&self.folder).map(|typed| path(call, typed));
        let folder = real_folder(named.as_ref().unwrap_or(&call.folder))?;
        let shown = text::code(folder.display());
        if folder == session.folder() {
            return Ok(Outcome::say(format!("This session already works in {shown}.")));
        }
        move_idle(session, &folder)?;
        Ok(Outcome::say(format!("Tools now work in {shown}.")))
    }
}
