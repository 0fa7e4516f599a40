//! Showing other processes what this one does in a session, and taking in what they do there.

use tine_protocol::{Status, Task};

use tine_store::{Presence, PresenceFile};

use crate::owner::Owner;
use crate::{Event, Pending, Session, text};

/// What goes on in a session besides its turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ongoing {
    /// The tasks of this process.
    pub own_tasks: Vec<Task>,
    /// This process goes on with the session when its window closes.
    pub in_background: bool,
    /// What other processes do in the session's family.
    pub others: Vec<Presence>,
}

impl Ongoing {
    /// Whether a window of another process follows a session of this family.
    pub fn is_watched(&self) -> bool {
        self.others.iter().any(|other| other.is_watching)
    }
}

/// What other processes are being shown.
pub(crate) struct Shown {
    presence: Presence,
    file: PresenceFile,
}

impl Owner {
    /// Reads what other processes do in the family.
    pub fn look_around(&mut self) {
        if !self.host.store.persists() {
            return;
        }
        match self.host.store.presences(Some(self.stored.family())) {
            Ok(mut others) => {
                others.retain(|presence| !presence.is_own);
                self.change_ongoing(|ongoing| ongoing.others = others);
            }
            Err(error) => tracing::warn!("{error}"),
        }
    }

    fn change_ongoing(&mut self, change: impl FnOnce(&mut Ongoing)) {
        let mut changed = Ongoing::clone(&self.ongoing);
        change(&mut changed);
        if changed != *self.ongoing {
            self.ongoing = changed.into();
            self.events.push(Event::DraftChanged);
        }
    }

    pub fn show_presence(&mut self) {
        let Some(presence) = self.presence() else {
            self.shown = None;
            return;
        };
        if self.shown.as_ref().is_some_and(|shown| shown.presence == presence) {
            return;
        }
        let file = match self.shown.take() {
            Some(shown) => Ok(shown.file),
            None => self.host.store.create_presence(self.stored.id()),
        };
        // A file that cannot be written is kept. Making it afresh would wake this session, which would try again.
        let written = file.and_then(|file| {
            let shown = self.shown.insert(Shown { presence, file });
            shown.file.write(&shown.presence)
        });
        if let Err(error) = written {
            tracing::debug!("other processes cannot see what runs here: {error}");
        }
    }

    /// `None` if this process neither works here nor watches another work.
    fn presence(&self) -> Option<Presence> {
        if !self.host.store.persists() || !self.stored.exists() {
            return None;
        }
        let draft = self.local_turn.as_ref().and(self.draft.as_ref());
        let has_window = !self.followers.is_empty() && self.host.has_window();
        let doing = Presence {
            status: draft.map_or(Status::Idle, |draft| draft.status()),
            question: draft.and_then(|draft| draft.approvals.first()).map(|approval| text::line(&approval.title, 200)),
            tasks: self.ongoing.own_tasks.clone(),
            in_background: self.ongoing.in_background,
            is_watching: has_window && self.ongoing.others.iter().any(Presence::has_work),
            ..Presence::default()
        };
        if !doing.has_work() && !doing.is_watching {
            return None;
        }
        let state = self.stored.state();
        let facts = &state.facts;
        let mut folders = vec![facts.place.folder.clone()];
        folders.extend(facts.worktree.iter().map(|worktree| worktree.parent_folder.clone()));
        folders.extend(facts.dirs.iter().chain(&facts.launch.dirs).cloned());
        Some(Presence {
            session: self.stored.id().clone(),
            label: state.label(),
            folders,
            repository: facts.place.repository.clone(),
            works_for_parent: facts.works_for_parent(),
            ..doing
        })
    }
}

impl Session {
    /// Shows every client and process the tasks that this process has in the session. They are listed in the mailbox,
    /// so that an older list never overtakes a newer one.
    pub fn show_tasks(&self, list: impl FnOnce() -> Vec<Task> + Send + 'static) {
        self.shared.mailbox.post(|owner| owner.change_ongoing(|ongoing| ongoing.own_tasks = list()));
    }

    /// Gives whether that is a change.
    pub fn set_in_background(&self, in_background: bool) -> Pending<bool> {
        self.shared.mailbox.send(move |owner| {
            // With no follower, nothing else would notice what other processes ask of it.
            owner.host.watch()?;
            let is_change = owner.ongoing.in_background != in_background;
            owner.change_ongoing(|ongoing| ongoing.in_background = in_background);
            Ok(is_change)
        })
    }

    /// Whether schedules and ended tasks may start turns: its client follows it, or it runs in the background.
    pub fn is_wanted(&self) -> bool {
        let view = self.view();
        self.is_followed() || view.exists && view.ongoing.in_background
    }
}
