//! Fires a followed session's schedules. Every follower keeps time, and the one that moves `due` on in the log fires.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tine_store::record::work::{Schedule, Timing, Work};
use tine_store::record::{Note, Topic};

use super::{background, change, schedule};
use crate::{Result, Session, lock, text};

/// The clock that times a sleep stands still while the machine does.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

pub(super) fn start(session: &Arc<Session>) {
    let timer = tokio::spawn(keep_time(Arc::downgrade(session))).abort_handle();
    if let Some(old) = lock(&session.work.timer).replace(timer) {
        old.abort();
    }
}

/// Holds the session only while it acts, so that closing the session ends it.
async fn keep_time(session: Weak<Session>) {
    let Some(mut entries) = session.upgrade().map(|session| session.tap()) else { return };
    loop {
        let Some(session) = session.upgrade().filter(|session| is_open(session)) else { return };
        let due = session.state().facts.work.schedules.iter().map(|one| one.due.min(one.expires)).min();
        let wait = due.map(|due| Duration::from_millis(due.saturating_sub(text::now()).try_into().unwrap_or(0)));
        if wait == Some(Duration::ZERO) {
            // However often it came due during a turn, or with no client open, it fires once.
            session.idle().await;
            let claimed = if is_open(&session) { change(&session, |work| claim(work, text::now())) } else { return };
            match claimed {
                // Apart from this task, which a new follower would cut off.
                Ok(Some(claimed)) => _ = tokio::spawn(fire(session, claimed)).await,
                Ok(None) => {}
                Err(error) => return session.show_error(&error),
            }
            continue;
        }
        drop(session);
        tokio::select! {
            entry = entries.recv() => if entry.is_none() { return },
            () = tokio::time::sleep(wait.unwrap_or_default().min(LONGEST_SLEEP)), if wait.is_some() => {}
        }
    }
}

fn is_open(session: &Session) -> bool {
    session.is_followed() && !session.agent.closing.is_cancelled() && !session.agent.options.scripted
}

enum Claimed {
    Due(Schedule),
    Expired(Schedule),
}

fn claim(work: &mut Work, now: i64) -> Result<Option<Claimed>> {
    let first = work.schedules.iter().enumerate().min_by_key(|(_, one)| one.due.min(one.expires));
    let Some((index, _)) = first.filter(|(_, one)| one.due.min(one.expires) <= now) else { return Ok(None) };
    let one = &mut work.schedules[index];
    if one.expires <= now {
        return Ok(Some(Claimed::Expired(work.schedules.remove(index))));
    } else if matches!(one.timing, Timing::Cron { recurring: false, .. }) {
        return Ok(Some(Claimed::Due(work.schedules.remove(index))));
    }
    one.due = schedule::next(&one.timing, now)?;
    Ok(Some(Claimed::Due(one.clone())))
}

async fn fire(session: Arc<Session>, claimed: Claimed) {
    let fired = async {
        match claimed {
            Claimed::Expired(one) => {
                let prompt = text::code(text::line(&one.prompt, 80));
                session.notice(format!("The scheduled prompt {prompt} has expired, after seven days."))
            }
            Claimed::Due(Schedule { prompt, timing: Timing::Every { .. }, .. }) => {
                session.submit(session.prepare(prompt, Vec::new()).await?, true).map(drop)
            }
            // The model wrote it, so it must not act as typed text does: no commands, skills or `@` mentions.
            Claimed::Due(Schedule { prompt, id, .. }) => {
                session.configure()?;
                let hold = background::hold_when_idle(&session).await?;
                let note =
                    Note::new(Topic::Event, schedule::FIRED, format!("Your scheduled prompt {id} is due:\n{prompt}"));
                session.tell(note.shown(format!("Scheduled prompt:\n{}", text::block("text", &prompt))))?;
                hold.run_turn();
                Ok(())
            }
        }
    };
    if let Err(error) = fired.await {
        session.show_error(&error);
    }
}
