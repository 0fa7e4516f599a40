//! What the checkpoint store needs to know about a session.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tine_checkpoint::{Checkpoints, Hidden, Limits, Policy, Writer};
use tine_config::{Config, Effect};
use tine_protocol::Mode;
use tine_session::{Host, Result, Session};

pub fn store(host: &Host, folder: &Path) -> Checkpoints {
    host.project(folder)
        .parts
        .get::<OnceLock<Checkpoints>>()
        .get_or_init(|| Checkpoints::new(&host.home.data_dir))
        .clone()
}

/// The store of an open project that holds `path`, whose caches are warm, or else a fresh one.
pub fn store_around(host: &Host, path: &Path) -> Checkpoints {
    let mut around = host.projects().into_iter().filter(|project| path.starts_with(&project.folder));
    let open = around.find_map(|project| project.parts.get::<OnceLock<Checkpoints>>().get().cloned());
    open.unwrap_or_else(|| Checkpoints::new(&host.home.data_dir))
}

pub fn policy(config: &Config) -> Policy {
    let settings = &config.settings.checkpoints;
    let files = settings.max_files.try_into().unwrap_or(usize::MAX);
    let limits = Limits { file_bytes: settings.max_file_bytes, files, store_bytes: settings.max_bytes };
    let denials = config.rules.iter().filter(|rule| rule.effect == Effect::Deny);
    let key: String = denials.map(|rule| format!("{:?}", (&rule.text, &rule.base))).collect();
    let hidden = (!key.is_empty()).then(|| {
        let rules = tine_tools::Policy::new(config, vec![config.folder.clone()], Mode::Default, &[]);
        Hidden { key, test: Arc::new(move |path| rules.denies_real_path(path)) }
    });
    Policy {
        limits,
        exclude: settings.exclude.clone(),
        hidden,
        describe: Some(tine_tools::describe_repository),
        // An export has to know what these files held, to mask it.
        keeps_versions: Some(tine_config::secret_files::holds_secrets),
    }
}

/// `None` if the folder is gone or its settings cannot be read, since then it is not known what may be copied.
pub fn policy_in(host: &Host, root: &Path) -> Option<Policy> {
    let config = host.config(root).ok()?;
    root.is_dir().then(|| policy(&config))
}

/// A family shares its entries, so it shares their checkpoints too.
pub fn writer(session: &Session) -> Writer {
    Writer { session: session.id().to_string(), keeper: session.family().to_string() }
}

/// The folders that the session works in.
pub fn roots(session: &Session) -> Result<Vec<PathBuf>> {
    let (config, state) = (session.config()?, session.state());
    let all = [&config.folder].into_iter().chain(&config.additional_dirs).chain(&state.facts.dirs);
    Ok(all.filter(|folder| folder.is_dir()).cloned().collect())
}
