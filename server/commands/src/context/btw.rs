//! `/btw`, a side question that leaves no trace in the context, and `/btw-branch`, which continues it in a branch.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tine_engine::{ask_aside, supervisor};
use tine_model::{Block, Stop};
use tine_operations::branches::branch;
use tine_protocol::{Aside, BranchParams, Field, Outcome};
use tine_session::queue::add_prompt;
use tine_session::{Error, Event, Result, Session, lock, text};
use tine_store::record::{Prompt, Record, Reply};
use tine_store::{EntryId, Writer};
use tokio_util::sync::CancellationToken;

use crate::branches::{branch_buttons, branched_notice};
use crate::{Command, Invocation};

/// A growing answer is sent at most this often.
const BATCH: Duration = Duration::from_millis(20);
const NO_TOOLS: &str = "That is not in the conversation so far, and a side question cannot use tools. \
                        Continue it in a branch, where tools work.";

/// The session's latest side question, if it was answered.
#[derive(Default)]
struct LastAside(Mutex<Option<Aside>>);

/// With no question, the user is asked for one.
pub struct Btw(String);

impl Command for Btw {
    const NAME: &str = "btw";
    const USAGE: &str = "QUESTION";
    const ABOUT: &str = "Ask a side question that leaves no trace";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(arguments.to_owned()))
    }

    fn arguments(&self) -> String {
        self.0.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let Some(question) = call.text(&self.0) else { return Ok(self.ask(Field::line("Side question", ""))) };
        session.configure().wait()?;
        let stop = session.stop_token();
        if !session.is_followed() {
            return call.block_on(answer(session, question, &stop, |_| {})).map(Outcome::say);
        }
        let aside = Aside { id: EntryId::random().to_string(), question: question.to_owned(), ..Aside::default() };
        // An overlay ignores updates until the outcome has opened it.
        call.feed.pause(session.id());
        tokio::spawn(answer_in_overlay(session.clone(), aside.clone(), stop));
        Ok(Outcome { aside: Some(aside), ..Outcome::default() })
    }
}

async fn answer(
    session: &Session,
    question: &str,
    stop: &CancellationToken,
    so_far: impl FnMut(&str) + Send,
) -> Result<String> {
    let answer = stop.run_until_cancelled(ask_aside(session, question, so_far)).await.ok_or(Error::Cancelled)??;
    let hint = if answer.needs_tools { NO_TOOLS } else { "" };
    Ok(format!("{}\n\n{hint}", answer.text).trim().to_owned())
}

async fn answer_in_overlay(session: Session, mut aside: Aside, stop: CancellationToken) {
    let mut last_sent = Instant::now();
    let show_progress = |so_far: &str| {
        if last_sent.elapsed() > BATCH {
            last_sent = Instant::now();
            session.announce(Event::Aside(Aside { answer: so_far.to_owned(), ..aside.clone() }));
        }
    };
    match answer(&session, &aside.question, &stop, show_progress).await {
        Ok(answer) => {
            aside.answer = answer;
            aside.actions.push(BtwBranch(Some(aside.id.clone())).action("branch", "Continue in a branch"));
            *lock(&session.part::<LastAside>().0) = Some(aside.clone());
        }
        Err(error) => {
            aside.answer = error.to_string();
            *lock(&session.part::<LastAside>().0) = None;
        }
    }
    aside.done = true;
    session.announce(Event::Aside(aside));
}

/// An overlay's button names its own side question, so that it never continues a later one.
pub struct BtwBranch(Option<String>);

impl Command for BtwBranch {
    const NAME: &str = "btw-branch";
    const ABOUT: &str = "Continue the last side question in a branch";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self((!arguments.is_empty()).then(|| arguments.into())))
    }

    fn arguments(&self) -> String {
        self.0.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let last = lock(&session.part::<LastAside>().0).clone();
        let Some(aside) = last.filter(|aside| self.0.as_ref().is_none_or(|id| *id == aside.id)) else {
            return Err(Error::failed("There is no side question to continue. Ask one with /btw."));
        };
        let name = Some(format!("btw: {}", text::line(&aside.question, 40)));
        let branched = branch(session, &BranchParams { name, ..BranchParams::default() })?;
        let new = &branched.session;
        supervisor::with_lock_blocking(new, |_| new.write(|writer| add_exchange(writer, aside)).wait())?;
        let actions = Some(branch_buttons(&branched));
        Ok(Outcome { open: Some(call.feed.follow(new, None)?), actions, ..Outcome::say(branched_notice(&branched)) })
    }
}

/// Stores a side question and its answer as an ordinary prompt and reply.
fn add_exchange(writer: &mut Writer<'_>, aside: Aside) -> Result<()> {
    add_prompt(writer, Prompt { text: aside.question, ..Prompt::default() })?;
    let message = tine_model::Reply { blocks: vec![Block::text(aside.answer)], usage: None, stop: Stop::End };
    let model = writer.state().facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
    writer.append(Record::Reply(Reply::new(model, message)))?;
    Ok(())
}
