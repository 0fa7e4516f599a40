//! Waking when another process writes to the store.

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tine_protocol::SessionId;

use crate::log::create_private_dir;
use crate::{Family, Result, Store};

/// Watches until it is dropped.
pub struct Watch {
    _watcher: RecommendedWatcher,
}

/// What was written.
#[derive(Clone, Debug)]
pub enum Written {
    Family(Family),
    /// What a process does in this family.
    Presence(Family),
    /// The system lost track, so anything may have been.
    Unknown,
}

impl Written {
    fn of_file(name: &str) -> Option<Self> {
        match Family::of_log(name).or_else(|| Family::of(&SessionId::from(name))) {
            Some(family) => Some(Self::Family(family)),
            None => crate::presence::family_of(name).map(Self::Presence),
        }
    }
}

impl Store {
    /// Calls `written`, on a thread of its own, when a log, a turn's draft or a presence changes.
    pub fn watch(&self, written: impl Fn(Written) + Send + 'static) -> Result<Watch> {
        let handler = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let names = event.paths.iter().filter_map(|path| path.file_name()?.to_str());
                names.filter_map(Written::of_file).for_each(&written);
            }
            _ => written(Written::Unknown),
        };
        let mut watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(EventKindMask::CORE))?;
        for folder in [self.logs(), self.turns(), self.presence_folder()] {
            create_private_dir(&folder)?;
            watcher.watch(&folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Watch { _watcher: watcher })
    }
}
