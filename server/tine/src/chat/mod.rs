//! The chat in a terminal: a third frontend on the same operations. It draws and forwards.

mod draw;
mod frame;
mod input;
mod keys;
mod line;
mod markdown;
mod outcome;
mod overlay;
mod picker;
mod repeats;
mod screen;
mod transcript;

use std::io;

use std::time::{Duration, Instant};

use crossterm::event::{Event, EventStream, KeyCode, KeyEventKind};
use futures::{FutureExt, StreamExt};
use input::Input;
use overlay::Overlay;
use screen::Screen;
use tine_commands::{Caller, Feed, view};
use tine_engine::{background, checkpoints};
use tine_operations::sessions::{self, Wanted};
use tine_platform::signals::{Signal, Signals};
use tine_protocol::{ApprovalId, Attachment, Completions, Outcome, Picker, Snapshot, Status, Update, Welcome};
use tine_session::{Client, Error, Result, Session, blocking};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use transcript::Transcript;

use crate::background::{Parting, leave};
use crate::cli::{self, Arguments, open, output};

/// How often the spinner turns. An idle chat does not wake at all.
const TICK: Duration = Duration::from_millis(120);

/// What to do with the result of work that ran beside the chat.
type Finish = Box<dyn FnOnce(&mut Chat) -> Result<()> + Send>;

struct Chat {
    caller: Caller,
    screen: Screen,
    session: Session,
    transcript: Transcript,
    input: Input,
    attachments: Vec<Attachment>,
    /// With the selected row.
    completions: Option<(Completions, usize)>,
    history: keys::History,
    /// The last is on top.
    overlays: Vec<Overlay>,
    /// The approval whose details are printed, and its selected choice.
    approval: Option<(ApprovalId, usize)>,
    repeats: repeats::Repeats,
    /// The key that does more if it is pressed again at once, and what to say about that.
    armed: Option<(KeyCode, &'static str)>,
    /// Flags that wait for the picker to name their session.
    flags: Option<Arguments>,
    finished: UnboundedSender<Finish>,
    /// Commands that have not answered yet.
    pending: usize,
    busy_since: Option<Instant>,
    /// What needs the whole terminal next.
    lend: Option<outcome::Borrower>,
    exit: Option<i32>,
}

/// What the chat shows first.
struct Opening {
    session: Session,
    snapshot: Snapshot,
    welcome: Option<Welcome>,
    /// Present when the flags leave the session for the user to pick.
    picker: Option<Picker>,
    recovered: Option<String>,
}

/// This blocks.
fn open_first(caller: &Caller, arguments: &Arguments) -> Result<Opening> {
    let Caller { client, feed, folder } = caller;
    let picker = |query: &str| Some(Picker { query: Some(query.to_owned()), ..Picker::default() });
    let wanted = open::wanted(arguments);
    let (opened, picker) = if arguments.resume.as_deref() == Some("") {
        (None, picker(""))
    } else {
        match (open::open(client, folder, arguments), &wanted) {
            (Err(Error::Ambiguous { .. }), Some(Wanted::Any(name))) => (None, picker(name)),
            (Err(Error::Ambiguous { .. }), _) => (None, picker("")),
            (session, _) => (Some(session?), None),
        }
    };
    let resumed = opened.is_some() && wanted.is_some();
    let session = opened.map_or_else(|| sessions::start(client, folder, None), Ok)?;
    let snapshot = if resumed {
        tine_commands::sessions::resume(feed, &session, folder, None)?
    } else {
        feed.follow(&session, None)?
    };
    let welcome =
        if resumed || picker.is_some() { None } else { Some(tine_commands::models::welcome(client, folder)?) };
    let recovered = checkpoints::recover(client, &session.folder())?;
    Ok(Opening { session, snapshot, welcome, picker, recovered })
}

/// Returns the exit status.
pub async fn run(mut arguments: Arguments) -> Result<i32> {
    arguments.rescue_prompt();
    let client = Client::interactive(arguments.host()?, arguments.turn_options(), None);
    background::allow(&client.host);
    let (feed, updates) = Feed::new();
    let caller = Caller { client: client.clone(), feed, folder: cli::here()? };
    let Opening { session, snapshot, welcome, picker, recovered } =
        tokio::task::block_in_place(|| open_first(&caller, &arguments))?;
    let broken =
        |error: io::Error| Error::failed(format!("Cannot use the terminal: {error}. `tine -p` works without one."));
    let (finished, results) = mpsc::unbounded_channel();
    let mut chat = Chat {
        caller,
        screen: Screen::open().map_err(broken)?,
        session,
        transcript: Transcript::default(),
        input: Input::new(arguments.prompt.take().unwrap_or_default()),
        attachments: Vec::new(),
        completions: None,
        history: keys::History::default(),
        overlays: Vec::new(),
        approval: None,
        repeats: repeats::Repeats::default(),
        armed: None,
        flags: None,
        finished,
        pending: 0,
        busy_since: None,
        lend: None,
        exit: None,
    };
    let picking = picker.is_some();
    chat.greet(snapshot, welcome, Outcome { text: recovered, picker, ..Outcome::default() })?;
    if picking {
        chat.flags = Some(arguments);
    } else {
        chat.send();
    }
    let code = chat.serve(updates, results).await;
    let session = chat.session.clone();
    drop(chat);
    if session.refresh().await.is_ok()
        && let Some(command) = view::info(&session.view()).resume_command
    {
        // After a hang-up there is no terminal left to tell.
        _ = output::say(&format!("Resume this session with:\n  {command}"));
    }
    leave(&client, Parting::of(&code)).await;
    code.map_err(broken)
}

impl Chat {
    async fn serve(
        &mut self,
        mut updates: UnboundedReceiver<Update>,
        mut results: UnboundedReceiver<Finish>,
    ) -> io::Result<i32> {
        let mut events = EventStream::new();
        let mut ending = Signals::listen(&[Signal::Terminate, Signal::Hangup])?;
        let mut interrupt = Signals::listen(&[Signal::Interrupt])?;
        let mut drawn = Instant::now();
        loop {
            if let Some(borrower) = self.lend.take() {
                // The stream reads ahead, and would take the borrower's keys.
                drop(events);
                let result = self.screen.lend(borrower)?;
                self.report(result);
                // A Ctrl+C meanwhile was the borrower's.
                interrupt.next().now_or_never();
                events = EventStream::new();
            }
            if let Some(code) = self.exit {
                self.transcript.flush(&mut self.screen);
                return Ok(code);
            }
            if updates.is_empty() || drawn.elapsed() > TICK {
                let frame = self.frame();
                self.screen.draw(frame)?;
                drawn = Instant::now();
            }
            let result = tokio::select! {
                biased;
                signal = ending.next() => return Ok(signal.exit_code().into()),
                signal = interrupt.next() => return Ok(signal.exit_code().into()),
                Some(update) = updates.recv() => self.update(update),
                Some(finish) = results.recv() => finish(self),
                event = events.next() => match event.transpose()? {
                    Some(Event::Key(key)) if key.kind != KeyEventKind::Release => self.key(key),
                    Some(Event::Paste(text)) => self.paste(&text),
                    Some(Event::Resize(columns, rows)) => {
                        self.screen.resize((columns, rows));
                        Ok(())
                    }
                    Some(_) => Ok(()),
                    None => return Ok(0),
                },
                () = tokio::time::sleep(TICK), if self.is_busy() => Ok(()),
            };
            self.report(result);
        }
    }

    fn is_busy(&self) -> bool {
        self.transcript.state.status == Status::Running || self.pending > 0
    }

    fn report(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.transcript.flush(&mut self.screen);
            self.screen.print(draw::error(&error.to_string(), self.screen.width));
        }
    }

    /// Runs `work` beside the chat, then `finish` in it. Updates that follow a snapshot of `work` come after `finish`.
    fn spawn<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Caller) -> F,
        finish: impl FnOnce(&mut Self, Result<T>) -> Result<()> + Send + 'static,
    ) {
        let feed = self.caller.feed.for_request();
        let work = self.caller.client.host.tasks.spawn(work(Caller { feed: feed.clone(), ..self.caller.clone() }));
        let finished = self.finished.clone();
        tokio::spawn(async move {
            let result = work.await.unwrap_or_else(|panic| Err(panic.into()));
            // The chat may have ended meanwhile.
            _ = finished.send(Box::new(move |chat| {
                let finished = finish(chat, result);
                feed.responded();
                finished
            }));
        });
    }

    fn stop(&self) {
        self.spawn(|_| self.session.cancel(), |_, stopped| stopped);
    }

    /// Shows this session afresh or, with none, a new one.
    fn reopen(&self, session: Option<Session>) {
        let follow = |Caller { client, feed, folder }| {
            blocking(move || {
                let session = session.map_or_else(|| sessions::start(&client, &folder, None), Ok)?;
                feed.follow(&session, None)
            })
        };
        let from = self.session.id().clone();
        // The user may have gone to another session meanwhile.
        self.spawn(
            follow,
            move |chat, snapshot| if *chat.session.id() == from { chat.switch(snapshot?) } else { Ok(()) },
        );
    }

    fn update(&mut self, mut update: Update) -> Result<()> {
        if update.session_id != *self.session.id() {
            return Ok(());
        }
        if let (Some(new), Some(Overlay::Aside { aside, .. })) = (update.aside.take(), self.overlays.last_mut())
            && new.id == aside.id
        {
            *aside = new;
        }
        if update.seq <= self.transcript.state.seq {
            return Ok(());
        }
        if update.deleted == Some(true) {
            self.reopen(None);
        } else if update.reset == Some(true) {
            self.reopen(Some(self.session.clone()));
        } else {
            self.transcript.apply(update);
        }
        Ok(())
    }
}
