//! `/trust`: show what a folder's own settings would do, and trust it.

use tine_config::Config;
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Result, text};

use crate::{Command, Invocation};

pub enum Trust {
    Show,
    /// A menu's row carries the digest of the entries that it showed, so that it cannot approve any that came later.
    Give {
        shown: Option<String>,
    },
}

impl Trust {
    pub fn show() -> Self {
        Self::Show
    }
}

impl Command for Trust {
    const NAME: &str = "trust";
    const USAGE: &str = "[yes]";
    const ABOUT: &str = "Let this folder's own settings take effect";

    fn parse(arguments: &str) -> Result<Self> {
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(Self::Show),
            ["yes"] => Ok(Self::Give { shown: None }),
            ["yes", digest] => Ok(Self::Give { shown: Some(digest.to_owned()) }),
            _ => Err(Error::usage("/trust shows what trust would allow, and /trust yes gives it.")),
        }
    }

    fn arguments(&self) -> String {
        match self {
            Self::Show => String::new(),
            Self::Give { shown: None } => "yes".to_owned(),
            Self::Give { shown: Some(digest) } => format!("yes {digest}"),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let config = call.fresh_config()?;
        let entries = config.trust.held_back();
        if entries.is_empty() {
            return Ok(Outcome::say(trust_headline(&config)));
        }
        let digest = config.trust_digest();
        let list = text::block("text", &entries.join("\n"));
        let agreed = match self {
            Self::Show => false,
            Self::Give { shown } => shown.is_none_or(|shown| shown == digest),
        };
        if !agreed {
            let rows = vec![Self::Give { shown: Some(digest) }.row("Trust this folder").destructive()];
            let menu = Menu { title: format!("Trust {}?", config.folder.display()), rows };
            return Ok(Outcome { text: Some(format!("{}\n\n{list}", trust_headline(&config))), ..menu.into() });
        }
        config.trust_folder()?;
        // The session takes up the settings that were held back.
        call.fresh_config()?;
        Ok(Outcome::say(format!("This folder is now trusted, which allows:\n\n{list}")))
    }
}

/// One line on where a folder stands. It introduces the list of what is held back.
pub fn trust_headline(config: &Config) -> &'static str {
    match config.trust {
        tine_config::Trust::NotNeeded => "This folder has nothing that needs trust.",
        tine_config::Trust::Trusted => "This folder is trusted.",
        tine_config::Trust::Never { .. } => "Trusting this folder allows:",
        tine_config::Trust::Lapsed { .. } => "This folder has changed since you trusted it. Trusting it again allows:",
    }
}
