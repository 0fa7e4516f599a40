//! Asking whether a folder's own settings may take effect.

use std::sync::Mutex;

use tine_config::{Config, Trust};
use tine_protocol::{Approval, Choice, ChoiceId};
use tine_session::{Error, Hold, Result, Session, lock, text};

use super::question::revealed;

/// The held-back settings of a project that the user chose to go on without.
#[derive(Default)]
struct Declined(Mutex<Vec<String>>);

/// With nobody to ask, a turn must not run without hooks that the folder used to have, since they may be its guards.
pub(crate) fn check(session: &Session, config: &Config) -> Result<()> {
    match &config.trust {
        Trust::Lapsed { entries } if !session.client.can_ask() => Err(Error::failed(format!(
            "The settings in {} have changed since you trusted it: {}. Review them, then run `tine trust` there.",
            config.folder.display(),
            entries.join("; ")
        ))),
        _ => Ok(()),
    }
}

/// What the user chose to go on without in the folder of `parent` is not asked about again in a `copy` of it.
pub(crate) fn pass_on(parent: &Session, copy: &Session) {
    let declined = lock(&parent.project().parts.get::<Declined>().0).clone();
    *lock(&copy.project().parts.get::<Declined>().0) = declined;
}

/// Asks once for each set of entries that are held back.
pub(crate) async fn ask(hold: &Hold) -> Result<()> {
    let session = &hold.session;
    let config = session.config()?;
    let entries = config.trust.held_back();
    let declined = session.project().parts.get::<Declined>();
    if entries.is_empty() || !session.client.can_ask() || *lock(&declined.0) == entries {
        return check(session, &config);
    }
    let opening = match config.trust {
        Trust::Lapsed { .. } => "This folder's settings have changed since you trusted it.",
        _ => "This folder has settings that can run programs or change what Tine may do.",
    };
    let approval = Approval {
        title: format!("Trust {}?", config.folder.display()),
        text: format!("{opening}\n\n{}", text::block("text", &entries.join("\n"))),
        choices: vec![
            Choice::new(ChoiceId::Distrust, "n", "Go on without them"),
            Choice::new(ChoiceId::Trust, "t", "Trust this folder"),
        ],
        ..Approval::default()
    };
    if session.ask(revealed(approval), &hold.cancel).await?.choice == ChoiceId::Trust {
        config.trust_folder()?;
        session.configure().await?;
    } else {
        *lock(&declined.0) = entries.to_vec();
    }
    Ok(())
}
