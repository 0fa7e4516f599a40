//! Running the attempts of one `/try` side by side, while the parent shows how they stand.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tine_engine::attempts::{self, Budget};
use tine_engine::worktree::Source;
use tine_engine::{Ending, Report, supervisor};
use tine_protocol::{Item, ItemKind, ItemState};
use tine_session::model::choice;
use tine_session::{Error, Hold, Result, Session, blocking, text};
use tine_store::EntryId;
use tine_store::record::work::{Attempt, AttemptEnd, Work};
use tine_store::record::{Fact, Facts, Note, Record, Spend};

use super::approvals::Relay;
use super::attempt::{Runner, Warmth};
use super::plan::Plan;
use super::standing::{Stage, Standing, started_by};

/// How often the parent's view is brought up to date.
const TICK: Duration = Duration::from_millis(200);
/// How much of the request and of its approach an attempt's facts hold, in characters.
const EXCERPT: usize = 300;

/// How the parent's conversation speaks of a round.
pub struct Wording {
    /// Markdown, before anything is spent.
    pub opening: fn(&Plan) -> String,
    /// Markdown, while it runs.
    pub live: fn(&Plan, &[Standing]) -> String,
    /// Takes the place of that.
    pub closing: fn(&Plan, &[Standing]) -> Note,
}

pub(super) struct Round {
    /// The parent's.
    pub hold: Hold,
    pub plan: Plan,
    pub source: Source,
    pub relay: Relay,
}

/// It returns once the round has the parent's turn lock. Its [`Report`] is then the parent's last.
pub async fn start(parent: &Session, plan: Plan, source: Source, wording: Wording) -> Result<()> {
    let work = move |hold: Hold| async move {
        let parent = hold.session.clone();
        let report = run(hold, plan, source, wording).await.unwrap_or_else(|error| match error {
            Error::Cancelled => Report { ending: Ending::Cancelled, ..Report::default() },
            error => {
                parent.show_error(&error);
                Report { ending: Ending::Failed(error.to_string()), ..Report::default() }
            }
        });
        report.keep_as_last(&parent);
        Ok(())
    };
    supervisor::start_with_lock(parent, work).await?;
    Ok(())
}

async fn run(hold: Hold, plan: Plan, source: Source, wording: Wording) -> Result<Report> {
    attempts::ask_trust(&hold).await?;
    let parent = hold.session.clone();
    let source = source.with_config(parent.config()?);
    let round = Arc::new(Round { relay: Relay::new(&parent), hold, plan, source });
    let shared = round.clone();
    let runners = blocking(move || branch_off(&shared)).await?;
    parent.notice((wording.opening)(&round.plan)).await?;
    let sessions: Vec<_> = runners.iter().map(|runner| runner.session.clone()).collect();
    let _budget = Budget::share(round.plan.budget_usd, &sessions);

    let id = EntryId::random();
    let view =
        Item { id: id.item(), kind: ItemKind::Notice, state: ItemState::Running, time: text::now(), ..Item::default() };
    let standings = || runners.iter().map(|runner| runner.standing()).collect::<Vec<_>>();
    let mut all = std::pin::pin!(join_all(runners.iter().zip(1..).map(|(runner, number)| runner.run(&round, number))));
    loop {
        let now = standings();
        parent.show(Item { text: (wording.live)(&round.plan, &now), ..view.clone() });
        let ended = now.iter().filter(|standing| matches!(standing.stage, Stage::Ended(_))).count();
        parent.set_activity(format!("{ended} of {} ended", text::count(now.len(), "attempt")));
        if tokio::time::timeout(TICK, &mut all).await.is_ok() {
            break;
        }
    }

    let standings = standings();
    let note = (wording.closing)(&round.plan, &standings);
    let mut report = report(&runners, &standings);
    report.answer = note.shown.clone().unwrap_or_default();
    if round.hold.cancel.is_cancelled() {
        report.ending = Ending::Cancelled;
    }
    // The attempts are there to be kept even if the parent's log is not writable.
    if let Err(error) = close(&parent, id, note, &report).await {
        parent.show_error(&error);
    }
    Ok(report)
}

/// Starts each attempt's session. This blocks.
fn branch_off(round: &Round) -> Result<Vec<Arc<Runner>>> {
    let parent = &round.hold.session;
    let plan = &round.plan;
    let state = parent.state();
    let number_of_round = started_by(parent, parent.id())?.last().map_or(1, |(_, last)| last.round + 1);
    let request = text::line(&plan.prompt, EXCERPT);
    let tip = parent.view().tip;
    if state.carried.prompts == 0 && state.facts.name.is_none() {
        // With neither a prompt nor a name, it would be in no list.
        parent.set(Fact::Name(Some(text::line(&format!("Try {request}"), 60)))).wait()?;
    }
    let mut caches = HashMap::<_, Arc<Warmth>>::new();
    let mut runners = Vec::new();
    for (entrant, number) in plan.entrants.iter().zip(1..) {
        let approach = entrant.approach.as_deref();
        let attempt = Attempt {
            round: number_of_round,
            number,
            request: request.clone(),
            approach: approach.map(|approach| text::line(approach, EXCERPT)),
            ..Attempt::default()
        };
        let model = choice::record(&entrant.profile);
        let warmth = caches.entry((model.url.clone(), model.name.clone())).or_default().clone();
        let facts = Facts {
            name: Some(name(&attempt)),
            model: Some(model),
            // Until it has a worktree of its own, it must not be taken for the session to continue in this folder.
            worktree: None,
            archived: Some("it never got a worktree".to_owned()),
            work: Work { isolated: true, attempt: Some(attempt), ..Work::default() },
            ..state.facts.inherited(parent.id().clone(), parent.client.origin)
        };
        let own = approach.map(|approach| format!("\n\nTake this approach: {approach}")).unwrap_or_default();
        let text = format!("{}{own}", plan.prompt).trim().to_owned();
        runners.push(Runner::new(parent.start_relative(tip, facts).wait()?, text, warmth));
    }
    Ok(runners)
}

/// Such as `use-a-map-1`, or `use-a-map-2.1` in the parent's second round.
fn name(attempt: &Attempt) -> String {
    let slug = text::slug(attempt.approach.as_ref().unwrap_or(&attempt.request));
    let stem = if slug.is_empty() { "attempt" } else { &slug };
    match attempt.round {
        1 => format!("{stem}-{}", attempt.number),
        round => format!("{stem}-{round}.{}", attempt.number),
    }
}

/// The round has succeeded if any attempt has.
fn report(runners: &[Arc<Runner>], standings: &[Standing]) -> Report {
    let mut report = Report { attempts: standings.iter().map(Standing::summary).collect(), ..Report::default() };
    for runner in runners {
        for (model, spent) in &runner.session.state().facts.spent {
            report.spent.entry(model.clone()).or_default().add(spent);
        }
        if let Some(own) = runner.report.get() {
            report.requests += own.requests;
            report.denials.extend_from_slice(&own.denials);
        }
    }
    let any = |end: AttemptEnd| standings.iter().any(|standing| standing.stage == Stage::Ended(end.clone()));
    report.ending = if any(AttemptEnd::Finished) {
        Ending::Answered
    } else if any(AttemptEnd::MaxBudget) {
        Ending::MaxBudget
    } else if any(AttemptEnd::MaxTurns) {
        Ending::MaxTurns
    } else {
        let why = report.attempts.iter().find_map(|attempt| attempt.error.clone()).unwrap_or_default();
        Ending::Failed(format!("No attempt finished. {why}"))
    };
    report
}

/// Stores the note in the place of the live view `id`, and adds what the attempts cost to the parent's own cost.
async fn close(parent: &Session, id: EntryId, note: Note, report: &Report) -> Result<()> {
    let spent = report.spent.clone();
    let written = parent.write(move |writer| {
        writer.append_as(id, Record::Note(note))?;
        for (model, spent) in spent {
            writer.append(Record::Spend(Spend { purpose: "attempts".to_owned(), model, spent }))?;
        }
        Ok(())
    });
    written.await?;
    parent.sync().await
}
