//! Asking whether a folder's own settings may take effect.

use tine_config::{Config, Trust};
use tine_protocol::{Approval, Choice};

use crate::{Error, Hold, Result, Session, text};

/// A script must not run without hooks that it used to have, since they may be its guards.
pub(crate) fn check_trust(session: &Session, config: &Config) -> Result<()> {
    match &config.trust {
        Trust::Lapsed { entries } if session.agent.options.scripted => Err(Error::failed(format!(
            "The settings in {} have changed since you trusted it: {}. Review them, then run `tine trust` there.",
            config.folder.display(),
            entries.join("; ")
        ))),
        _ => Ok(()),
    }
}

/// Asks once for each set of entries that are held back.
pub(super) async fn ask(hold: &Hold) -> Result<()> {
    let session = &hold.session;
    let config = session.config()?;
    let entries = config.trust.held_back();
    let workspace = session.workspace();
    if entries.is_empty() || session.agent.options.scripted || *crate::lock(&workspace.distrusted) == entries {
        return check_trust(session, &config);
    }
    let opening = match config.trust {
        Trust::Lapsed { .. } => "This folder's settings have changed since you trusted it.",
        _ => "This folder has settings that can run programs or change what Tine may do.",
    };
    let choice =
        |id: &str, key: &str, label: &str| Choice { id: id.into(), key: key.into(), label: label.into(), field: None };
    let approval = Approval {
        title: format!("Trust {}?", config.folder.display()),
        text: format!("{opening}\n\n{}", text::block("text", &entries.join("\n"))),
        choices: vec![choice("distrust", "n", "Go on without them"), choice("trust", "t", "Trust this folder")],
        ..Approval::default()
    };
    if session.ask(super::approval::revealed(approval), &hold.cancel).await?.choice == "trust" {
        config.trust_folder()?;
        session.configure()?;
    } else {
        *crate::lock(&workspace.distrusted) = entries.to_vec();
    }
    Ok(())
}
