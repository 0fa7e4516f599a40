//! Telling the user of a session in the background that no window shows.

use std::collections::HashSet;

use tine_protocol::{ApprovalId, Status};
use tine_session::{Session, text};

use super::alone::is_watched;
use super::has_schedules;
use crate::{Ending, Report};

#[derive(Default)]
pub(super) struct Notifier {
    asked: HashSet<ApprovalId>,
    /// The number of the last prompt whose end was dealt with.
    answered: Option<u32>,
}

impl Notifier {
    /// `group` is the session with its branches.
    pub async fn tell_news(&mut self, session: &Session, group: &[Session]) {
        for member in group.iter().filter(|member| !member.state().facts.works_for_parent()) {
            let view = member.view();
            let Some(approval) = view.draft.as_ref().and_then(|draft| draft.approvals.first()) else { continue };
            if view.runs_here && !self.asked.contains(&approval.id) && is_unseen(member).await {
                self.asked.insert(approval.id.clone());
                notify(member, &format!("waits for you: {}", text::line(&approval.title, 200))).await;
            }
        }
        let has_turn = group.iter().any(|member| member.view().status() != Status::Idle);
        let prompts = Some(session.state().carried.prompts);
        if self.answered == prompts || has_schedules(session) || has_turn {
            return;
        }
        self.answered = prompts;
        let news = match Report::last(session).ending {
            Ending::Cancelled => return,
            Ending::Answered => "has finished.",
            Ending::MaxTurns | Ending::MaxBudget => "has reached its limit.",
            Ending::Failed(_) => "has failed.",
        };
        if is_unseen(session).await {
            notify(session, news).await;
        }
    }
}

async fn is_unseen(session: &Session) -> bool {
    !session.host().has_window() && !is_watched(session).await
}

async fn notify(session: &Session, news: &str) {
    let text = format!("“{}” {news}\ntine -r {}", text::line(&session.state().label(), 60), session.id());
    if let Err(error) = tine_platform::desktop::notify(&text).await {
        tracing::debug!("cannot show a notification: {error}");
    }
}
