//! Showing what a folder's own settings would do, and trusting it.

use tine_config::{Config, Trust};
use tine_protocol::{Menu, MenuRow, Outcome};

use crate::commands::Invocation;
use crate::{Error, Result, text};

/// One line on where a folder stands. `Trust::held_back` lists what it refers to.
pub fn headline(config: &Config) -> &'static str {
    match config.trust {
        Trust::NotNeeded => "This folder has nothing that needs trust.",
        Trust::Trusted => "This folder is trusted.",
        Trust::Never { .. } => "Trusting this folder allows:",
        Trust::Lapsed { .. } => "This folder has changed since you trusted it. Trusting it again allows:",
    }
}

pub(super) fn command(call: Invocation) -> Result<Outcome> {
    let config = call.fresh_config()?;
    let entries = config.trust.held_back().join("\n");
    if entries.is_empty() {
        return Ok(Outcome::say(headline(&config)));
    }
    // The menu's row carries this, so that it cannot approve entries that were added after it was shown.
    let digest = config.trust_digest();
    let list = text::block("text", &entries);
    match call.arguments.split_whitespace().collect::<Vec<_>>()[..] {
        ["yes"] => {}
        ["yes", shown] if shown == digest => {}
        [] | ["yes", _] => {
            let rows = vec![MenuRow::new("Trust this folder", format!("/trust yes {digest}"))];
            let menu = Menu { title: format!("Trust {}?", config.folder.display()), rows };
            return Ok(Outcome { text: Some(format!("{}\n\n{list}", headline(&config))), ..menu.into() });
        }
        _ => return Err(Error::usage("/trust shows what trust would allow, and /trust yes gives it.")),
    }
    config.trust_folder()?;
    call.fresh_config()?;
    Ok(Outcome::say(format!("This folder is now trusted, which allows:\n\n{list}")))
}
