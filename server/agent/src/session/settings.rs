//! What a session takes from the settings on disk and from this process: limits, mode and the tools' policy.

use std::path::PathBuf;
use std::sync::Arc;

use tine_config::Config;
use tine_protocol::Mode;
use tine_store::State;
use tine_store::record::{Fact, Record};
use tine_tools::{Policy, Seen};

use super::Inner;
use crate::models::{self, Terms};
use crate::{Result, Session, memory, work};

#[derive(Default)]
pub(super) struct Settings {
    config: Option<Arc<Config>>,
    pub terms: Terms,
    /// `bypassPermissions` is never stored, so it ends with the process.
    pub bypass: bool,
    /// Before the first prompt: the state as that prompt would find it.
    pub opening: Option<Arc<State>>,
    /// The tools, and what their policy was made from.
    tools: Option<(PolicyInputs, tine_tools::Workspace)>,
}

#[derive(Clone)]
struct PolicyInputs {
    config: Arc<Config>,
    rest: (Mode, Vec<PathBuf>, Vec<String>),
}

impl Inner {
    pub(super) fn mode(&self) -> Mode {
        let default = || self.settings.config.as_ref().map(|config| config.default_mode).unwrap_or_default();
        if self.settings.bypass {
            Mode::BypassPermissions
        } else {
            self.stored.state().facts.mode.unwrap_or_else(default)
        }
    }

    /// For when another process has changed the model.
    pub(super) fn reload_terms(&mut self, agent: &crate::Agent) {
        if let Some(config) = &self.settings.config {
            self.settings.terms = models::terms(agent, config, &self.stored.state().facts);
        }
    }

    /// The state that the gauge measures.
    pub(super) fn measured(&self) -> &Arc<State> {
        let state = self.stored.state();
        self.settings.opening.as_ref().filter(|_| state.standing.setup.system.is_empty()).unwrap_or(state)
    }
}

impl Session {
    /// Reads the settings from disk again.
    pub fn configure(&self) -> Result<Arc<Config>> {
        let state = self.state();
        let config = Arc::new(self.agent.config(&state.facts.place.folder)?);
        let terms = models::terms(&self.agent, &config, &state.facts);
        let mut inner = self.inner();
        (inner.settings.config, inner.settings.terms) = (Some(config.clone()), terms);
        self.publish(&mut inner);
        Ok(config)
    }

    /// The settings as they were last read.
    pub fn config(&self) -> Result<Arc<Config>> {
        let folder = self.folder();
        let known = self.inner().settings.config.clone().filter(|config| config.folder == folder);
        known.map_or_else(|| self.configure(), Ok)
    }

    /// The limits and price of its model.
    pub fn terms(&self) -> Terms {
        self.inner().settings.terms.clone()
    }

    pub fn set_terms(&self, terms: Terms) {
        let mut inner = self.inner();
        inner.settings.terms = terms;
        self.publish(&mut inner);
    }

    /// The state to measure: before the first prompt, that includes what would be sent with it.
    pub fn measured(self: &Arc<Self>) -> Result<Arc<State>> {
        let opening = crate::turn::opening(self)?;
        let mut inner = self.inner();
        inner.settings.opening = opening;
        Ok(inner.measured().clone())
    }

    pub fn mode(&self) -> Mode {
        self.inner().mode()
    }

    pub fn set_mode(&self, mode: Mode) -> Result<()> {
        self.config()?.check_mode(mode)?;
        let bypass = mode == Mode::BypassPermissions;
        // Under a bypass lies the default mode, which is what a resumed session gets.
        self.set(Fact::Mode(if bypass { Mode::Default } else { mode }))?;
        let mut inner = self.inner();
        inner.settings.bypass = bypass;
        self.publish(&mut inner);
        Ok(())
    }

    /// The tools' workspace, with the policy as it stands now.
    pub fn tools(&self) -> Result<tine_tools::Workspace> {
        self.tools_allowing(&[])
    }

    /// After a rewind: what the model read in the turns that were left no longer counts as read.
    pub(crate) fn forget_abandoned_reads(&self) {
        let inner = self.inner();
        inner.settings.tools.iter().for_each(|(_, tools)| tools.remember_only(seen(inner.stored.state())));
    }

    pub(crate) fn tools_allowing(&self, rules: &[String]) -> Result<tine_tools::Workspace> {
        let (config, state) = (self.config()?, self.state());
        let facts = &state.facts;
        let roots = [&[config.folder.clone()][..], &config.additional_dirs, &facts.dirs].concat();
        let mode = work::mode(self);
        let inputs = PolicyInputs { config: config.clone(), rest: (mode, roots, [&facts.grants, rules].concat()) };
        let known = self.inner().settings.tools.clone();
        if let Some((old, tools)) = &known
            && Arc::ptr_eq(&old.config, &config)
            && old.rest == inputs.rest
        {
            return Ok(tools.clone());
        }
        let (mode, roots, grants) = inputs.rest.clone();
        let policy = Policy::new(&config, roots, mode, &grants).with_harmless(crate::turn::harmless_tools());
        let policy =
            memory::open_folders(policy, &config).with_readable(crate::sessions::output::inherited(&self.agent, facts));
        let mut tools = match known.filter(|(_, tools)| tools.folder == config.folder) {
            Some((_, mut tools)) => {
                tools.policy = Arc::new(policy);
                tools
            }
            None => {
                let tools = tine_tools::Workspace::new(config.folder.clone(), self.agent.spill(&self.id), policy);
                tools.remember_only(seen(&state));
                tools
            }
        };
        tools.environment = Arc::new(tine_tools::Environment::of(&config));
        tools.editor = self.agent.editor.get().cloned();
        self.inner().settings.tools = Some((inputs, tools.clone()));
        Ok(tools)
    }
}

/// The versions of files that the model has in its context.
fn seen(state: &State) -> impl Iterator<Item = Seen> {
    state.live.iter().filter_map(|entry| match &entry.record {
        Record::Result(result) => Some(Seen { path: result.file.clone()?, stamp: result.stamp.clone()? }),
        _ => None,
    })
}
