//! What a session takes from the settings on disk and from this process: its mode, and its model's limits and price.

use std::sync::Arc;

use tine_config::Config;
use tine_protocol::Mode;
use tine_store::State;
use tine_store::record::Fact;

use crate::model::{self, ModelFacts};
use crate::owner::Owner;
use crate::session::set_fact;
use crate::{Event, Pending, Result, Session, lock};

#[derive(Default)]
pub(crate) struct Settings {
    config: Option<Arc<Config>>,
    pub model: ModelFacts,
    /// `bypassPermissions` is never stored, so it ends with the process.
    pub bypass: bool,
    /// Before the first prompt: the state as that prompt would find it.
    opening: Option<Arc<State>>,
}

impl Settings {
    pub fn mode(&self, state: &State) -> Mode {
        if self.bypass {
            return Mode::BypassPermissions;
        }
        let default = self.config.as_ref().map(|config| config.default_mode);
        state.facts.mode.or(default).unwrap_or_default()
    }

    pub fn measured(&self, state: &Arc<State>) -> Arc<State> {
        match &self.opening {
            Some(opening) if state.carried.setup.system.is_empty() => opening.clone(),
            _ => state.clone(),
        }
    }
}

impl Owner {
    /// Looks up the limits and price of the session's model again.
    pub fn reload_model(&mut self) {
        if let Some(config) = &self.settings.config {
            self.settings.model = model::facts(&self.host, config, &self.stored.state().facts);
            self.events.push(Event::SettingsChanged);
        }
    }

    pub fn bypass_permissions(&mut self) -> Result<()> {
        self.settings.bypass = true;
        self.events.push(Event::SettingsChanged);
        Ok(())
    }
}

impl Session {
    /// Reads the settings from disk again.
    pub fn configure(&self) -> Pending<Arc<Config>> {
        let shared = self.shared.clone();
        self.shared.mailbox.send(move |owner| {
            let config = Arc::new(owner.host.config(&owner.stored.state().facts.place.folder)?);
            *lock(&shared.config) = Some(config.clone());
            owner.settings.config = Some(config.clone());
            owner.reload_model();
            Ok(config)
        })
    }

    /// The settings as they were last read. If they never were, or the session has moved since, they are read now.
    pub fn config(&self) -> Result<Arc<Config>> {
        let folder = self.folder();
        let mut known = lock(&self.shared.config);
        if let Some(config) = known.as_ref().filter(|config| config.folder == folder) {
            return Ok(config.clone());
        }
        let config = known.insert(Arc::new(self.host().config(&folder)?)).clone();
        let for_owner = config.clone();
        self.shared.mailbox.post(|owner| {
            owner.settings.config = Some(for_owner);
            owner.reload_model();
        });
        Ok(config)
    }

    /// The limits and price of its model.
    pub fn model(&self) -> ModelFacts {
        self.view().model.clone()
    }

    pub fn set_model(&self, model: ModelFacts) -> Pending<()> {
        self.shared.mailbox.send(|owner| {
            if owner.settings.model != model {
                owner.settings.model = model;
                owner.events.push(Event::SettingsChanged);
            }
            Ok(())
        })
    }

    /// Gives the gauge what a first prompt would be sent with, until there is one.
    pub fn set_opening(&self, opening: Arc<State>) -> Pending<()> {
        self.shared.mailbox.send(|owner| {
            owner.settings.opening = Some(opening);
            owner.events.push(Event::SettingsChanged);
            Ok(())
        })
    }

    pub fn mode(&self) -> Mode {
        self.view().mode
    }

    pub fn set_mode(&self, mode: Mode) -> Pending<()> {
        let config = self.config();
        self.shared.mailbox.send(move |owner| {
            config?.check_mode(mode)?;
            let bypass = mode == Mode::BypassPermissions;
            // Under a bypass lies the default mode, which is what a resumed session gets.
            let stored = if bypass { Mode::Default } else { mode };
            owner.stored.write(|writer| set_fact(writer, Fact::Mode(stored)))?;
            // A stored mode ends any bypass, so it is taken in first.
            owner.take_news();
            owner.settings.bypass = bypass;
            owner.events.push(Event::SettingsChanged);
            Ok(())
        })
    }
}
