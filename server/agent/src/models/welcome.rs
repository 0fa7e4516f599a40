//! What an empty pane shows: how to add a model, or how to begin.

use std::path::Path;
use std::sync::Arc;

use tine_protocol::{Action, Welcome};

use crate::{Agent, Error, Result, text};

const FIRST_RUN: &str = "Tine needs a model: a provider's, a gateway's, or one on your own machine.";
const BEGIN: &str = "Ask about this project, or say what to change. `@` attaches a file, and `/` lists the commands.";

pub fn welcome(agent: &Arc<Agent>, folder: &Path) -> Result<Welcome> {
    let login = || Action::new("login", "Add a model", "/login");
    let found = agent.config(folder).and_then(|config| Ok((config.profile(None, None)?, config)));
    let (profile, config) = match found {
        Ok(found) => found,
        Err(Error::Config(tine_config::Error::NoEndpoint)) => {
            return Ok(Welcome { text: FIRST_RUN.to_owned(), actions: vec![login()], ..Welcome::default() });
        }
        Err(error) => {
            let actions = vec![login(), Action::new("doctor", "Check the set-up", "/doctor")];
            return Ok(Welcome { text: text::block("text", &error.to_string()), actions, ..Welcome::default() });
        }
    };
    let mut actions = vec![Action::new("resume", "Resume a session", "/resume")];
    actions.extend(super::login::import_offer(agent));
    let model = Some(if profile.model.is_empty() { profile.name } else { profile.model });
    Ok(Welcome { ready: true, model, mode: config.default_mode, text: BEGIN.to_owned(), actions })
}
