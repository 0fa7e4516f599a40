//! What a command has left running, as `server &` does. The user sees it and can stop it; the model is told nothing.

use std::sync::Mutex;
use std::time::Duration;

use tine_platform::process::Group;
use tine_protocol::{ItemId, TaskStatus};
use tine_session::{Session, lock};
use tokio_util::sync::CancellationToken;

/// How often it is looked for. What has gone by the first look is never shown.
const POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Leftovers(pub Mutex<Vec<Leftover>>);

pub(super) struct Leftover {
    pub item: ItemId,
    pub command: String,
    pub state: TaskStatus,
    pub is_shown: bool,
    pub stop: CancellationToken,
    /// Cancelled once it is no longer followed.
    pub ended: CancellationToken,
}

pub(crate) fn add_leftover(session: &Session, item: &ItemId, command: &str, group: Group) {
    let stop = CancellationToken::new();
    let ended = CancellationToken::new();
    lock(&session.part::<Leftovers>().0).push(Leftover {
        item: item.clone(),
        command: command.to_owned(),
        state: TaskStatus::Running,
        is_shown: false,
        stop: stop.clone(),
        ended: ended.clone(),
    });
    let session = session.clone();
    let item = item.clone();
    session.host().tasks.clone().spawn(async move {
        // When the process ends, its watchdog stops the group.
        session.host().closing.run_until_cancelled(follow(&session, &item, group, &stop)).await;
        ended.cancel();
    });
}

async fn follow(session: &Session, item: &ItemId, group: Group, stop: &CancellationToken) {
    let end = loop {
        if stop.run_until_cancelled(tokio::time::sleep(POLL)).await.is_none() || !session.view().exists {
            group.stop().await;
            break TaskStatus::Stopped;
        }
        if !group.runs() {
            break TaskStatus::Done;
        }
        change(session, item, |leftover| leftover.is_shown = true);
    };
    change(session, item, |leftover| leftover.state = end);
}

fn change(session: &Session, item: &ItemId, change: impl Fn(&mut Leftover)) {
    lock(&session.part::<Leftovers>().0).iter_mut().filter(|leftover| leftover.item == *item).for_each(change);
    super::show(session);
}
