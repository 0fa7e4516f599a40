//! Fires a followed session's schedules. Every follower keeps time, and the one that moves `due` on in the log fires.

use std::sync::Mutex;
use std::time::Duration;

use tine_session::{Result, Session, WeakSession, lock, text};
use tine_store::record::work::{Schedule, Timing, Work};
use tine_store::record::{Note, NoteKind, Topic};
use tokio::task::AbortHandle;

use crate::{prompt, work_facts};

/// The clock that times a sleep stands still while the machine does.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Timer(Mutex<Option<AbortHandle>>);

enum Claimed {
    Due(Schedule),
    Expired(Schedule),
}

pub(crate) fn start(session: &Session) {
    if !session.client.abilities.stays {
        return;
    }
    let timer = tokio::spawn(keep_time(session.downgrade())).abort_handle();
    if let Some(old) = lock(&session.part::<Timer>().0).replace(timer) {
        old.abort();
    }
}

/// It holds the session only while it acts, so that closing the session ends it.
async fn keep_time(session: WeakSession) {
    let Some(mut events) = session.upgrade().map(|session| session.subscribe()) else { return };
    loop {
        let Some(wait) = session.upgrade().filter(is_open).map(|session| time_to_next(&session)) else { return };
        if wait == Some(Duration::ZERO) {
            let Some(session) = session.upgrade() else { return };
            if let Err(error) = fire_next(&session).await {
                return session.show_error(&error);
            }
            continue;
        }
        tokio::select! {
            event = events.recv() => if event.is_none() { return },
            () = tokio::time::sleep(wait.unwrap_or_default().min(LONGEST_SLEEP)), if wait.is_some() => {}
        }
    }
}

fn is_open(session: &Session) -> bool {
    session.is_wanted() && !session.host().closing.is_cancelled()
}

/// When something next has to be done about it.
fn deadline(schedule: &Schedule) -> i64 {
    schedule.due.min(schedule.expires)
}

fn time_to_next(session: &Session) -> Option<Duration> {
    let next = session.state().facts.work.schedules.iter().map(deadline).min()?;
    Some(Duration::from_millis(next.saturating_sub(text::now()).try_into().unwrap_or(0)))
}

/// However often a schedule came due during a turn, or with no client open, it fires once.
async fn fire_next(session: &Session) -> Result<()> {
    session.idle().await;
    if !is_open(session) {
        return Ok(());
    }
    // This has a task of its own, since a new follower's timer cuts off the old one.
    let session = session.clone();
    let firing = tokio::spawn(async move {
        if let Some(claimed) = work_facts::change(&session, |work| claim(work, text::now())).await?
            && let Err(error) = fire(&session, claimed).await
        {
            session.show_error(&error);
        }
        Ok(())
    });
    firing.await?
}

fn claim(work: &mut Work, now: i64) -> Result<Option<Claimed>> {
    let first = work.schedules.iter_mut().enumerate().min_by_key(|(_, schedule)| deadline(schedule));
    let Some((index, schedule)) = first.filter(|(_, schedule)| deadline(schedule) <= now) else { return Ok(None) };
    if schedule.expires <= now {
        return Ok(Some(Claimed::Expired(work.schedules.remove(index))));
    }
    if matches!(schedule.timing, Timing::Cron { recurring: false, .. }) {
        return Ok(Some(Claimed::Due(work.schedules.remove(index))));
    }
    schedule.due = super::next(&schedule.timing, now)?;
    Ok(Some(Claimed::Due(schedule.clone())))
}

async fn fire(session: &Session, claimed: Claimed) -> Result<()> {
    match claimed {
        Claimed::Expired(schedule) => {
            let prompt = text::code(text::line(&schedule.prompt, 80));
            session.notice(format!("The scheduled prompt {prompt} has expired, after seven days.")).await?;
        }
        Claimed::Due(Schedule { prompt, timing: Timing::Every { .. }, .. }) => {
            prompt::submit(session, prompt::prepare(session, prompt, Vec::new()).await?).await?;
        }
        // The model wrote it, so it must not act as typed text does: no commands, skills or `@` mentions.
        Claimed::Due(Schedule { prompt, id, .. }) => {
            session.configure().await?;
            let note =
                Note::new(Topic::Event, "Scheduled prompt", format!("Your scheduled prompt {id} is due:\n{prompt}"))
                    .of_kind(NoteKind::ScheduledPrompt)
                    .shown(format!("Scheduled prompt:\n{}", text::block("text", &prompt)));
            prompt::when_idle(session, || prompt::wake_with(session, vec![note.clone()])).await?;
        }
    }
    Ok(())
}
