//! Moving a session to another model. Both of these block.

use tine_config::Profile;
use tine_session::model::choice;
use tine_session::{Result, Session};
use tine_store::record::Fact;

use crate::supervisor::with_lock_blocking;

/// Applies `--model`, `--profile` and `--effort` to a resumed session.
pub fn apply_launch(session: &Session) -> Result<()> {
    let launch = &session.host().launch;
    let facts = &session.state().facts;
    let names_a_model = launch.model.is_some() || launch.profile.is_some();
    if facts.model.is_none() || (!names_a_model && launch.effort.is_none()) {
        return Ok(());
    }
    let config = session.config()?;
    let profile = if names_a_model {
        choice::change(&config, facts, launch.profile.as_deref(), launch.model.as_deref())?
    } else {
        choice::choose(&config, facts)?
    };
    adopt(session, &Profile { effort: launch.effort.or(profile.effort), ..profile })
}

/// The model never changes during a turn, whose replies would be taken for the new model's.
pub fn adopt(session: &Session, profile: &Profile) -> Result<()> {
    let model = choice::record(profile);
    let is_another = session.state().facts.model.as_ref().is_some_and(|present| !present.is_same(&model));
    let store = || session.set(Fact::Model(model)).wait();
    if is_another {
        with_lock_blocking(session, |_| store())?
    } else {
        store()?
    }
    session.configure().wait()?;
    Ok(())
}
