//! `tine -p`: one turn or one command, with nobody to ask.

mod format;
mod input;
mod outcome;

use std::sync::Arc;
use std::time::Duration;

use format::Printer;
use input::Input;
use tine_agent::{Agent, Ending, Error, Report, Result, Session, commands, rewind, sessions, work};
use tine_protocol::Status;
use tokio::signal::unix::{SignalKind, signal};

use super::{Arguments, open, output};

/// How long to wait for another process's turn, unless `TINE_WAIT_SECONDS` says otherwise.
const WAIT_SECONDS: u64 = 600;

pub async fn run(mut arguments: Arguments) -> Result<i32> {
    if arguments.resume.as_deref() == Some("") {
        return Err(Error::usage("With -p, -r needs a session's id or name. `tine sessions list --all` shows them."));
    }
    let input = input::read(&mut arguments)?;
    let agent = Agent::start(arguments.options()?)?.0;
    let listen = |kind| signal(kind).map_err(|error| Error::failed(format!("Cannot listen for signals: {error}.")));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let mut printer = Printer::new(arguments.output_format, arguments.verbose);
    let (result, signalled) = tokio::select! {
        result = converse(&agent, &arguments, input, &mut printer) => (result, None),
        _ = interrupt.recv() => (Err(Error::Cancelled), Some(130)),
        _ = terminate.recv() => (Err(Error::Cancelled), Some(143)),
    };
    if signalled.is_some() {
        agent.shut_down().await;
    }
    let usage = matches!(result, Err(Error::Usage(_))).then_some(2);
    let report =
        result.unwrap_or_else(|error| Report { ending: Ending::Failed(error.to_string()), ..Report::default() });
    let printed = printer.finish(&report);
    if signalled.is_none() {
        agent.shut_down().await;
    }
    printed?;
    Ok(signalled.or(usage).unwrap_or((report.ending != Ending::Answered).into()))
}

async fn converse(agent: &Arc<Agent>, arguments: &Arguments, input: Input, printer: &mut Printer) -> Result<Report> {
    let folder = super::here()?;
    let session = open::open(agent, &folder, arguments)?;
    let orientation = if open::wanted(arguments).is_some() { sessions::orient(&session, &folder)? } else { None };
    let recovered = rewind::recover(agent, &session.folder())?;
    session.take_warnings().into_iter().chain(recovered).chain(orientation).for_each(|warning| output::warn(&warning));
    let config = session.config()?;
    if let tine_config::Trust::Never { entries } = &config.trust {
        let (folder, entries) = (config.folder.display(), entries.join("; "));
        output::warn(&format!(
            "{folder} is not trusted, so these are left out: {entries}. `tine trust` there allows them."
        ));
    }
    printer.start(&session)?;
    let work = async {
        let outcome = match &input {
            Input::Typed(text, piped) if !piped.is_empty() && commands::is_own(&session, text)? => {
                return Err(Error::usage("Tine's own commands take no piped input. Put it in the argument instead."));
            }
            Input::Typed(text, _) => patiently(&session, || session.run_typed_command(&folder, text)).await?,
            Input::Piped(_) => None,
        };
        let Some(outcome) = outcome else {
            let mut prompt = match input {
                Input::Typed(text, attachments) => session.prepare(text, attachments).await?,
                Input::Piped(text) => session.prepare_literal(text).await?,
            };
            sessions::set_aside(&session, &mut prompt)?;
            let turn = patiently(&session, || async { session.submit(prompt.clone(), false) }).await?;
            let report = turn.ok_or(Error::Busy)?.await?;
            // Another client may have queued a prompt behind this one, which this process now has to answer.
            session.released().await;
            return Ok((work::settle(&session, report).await, None));
        };
        session.released().await;
        let mut report = work::settle(&session, session.report()).await;
        report.answer = [outcome::text(agent, &folder, &outcome)?, report.answer].join("\n\n").trim().to_owned();
        Ok((report, outcome.open.map(|snapshot| snapshot.session.id)))
    };
    let (report, opened) = printer.follow(work).await?;
    if let Some(id) = opened {
        printer.switch(agent.open(&id)?);
    }
    Ok(report)
}

/// Tries again once another process's turn has ended.
async fn patiently<T, F: Future<Output = Result<T>>>(session: &Arc<Session>, attempt: impl Fn() -> F) -> Result<T> {
    let seconds = std::env::var("TINE_WAIT_SECONDS").ok().and_then(|text| text.parse().ok()).unwrap_or(WAIT_SECONDS);
    let mut deadline = None;
    loop {
        match attempt().await {
            Err(Error::Busy) => session.refresh()?,
            done => return done,
        }
        let deadline = *deadline.get_or_insert_with(|| {
            output::warn(&format!("Another turn is running in this session. Waiting up to {seconds} s for it to end."));
            tokio::time::Instant::now() + Duration::from_secs(seconds.min(u32::MAX.into()))
        });
        if tokio::time::timeout_at(deadline, session.idle()).await.is_err() {
            let why = if session.status() == Status::Waiting { "waiting for an approval" } else { "running" };
            return Err(Error::failed(format!(
                "Gave up after {seconds} s: the other turn is still {why}. Stop it, use --fork-session, or raise TINE_WAIT_SECONDS."
            )));
        }
    }
}
