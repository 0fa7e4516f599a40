//! `tine --bg`: start work, and give the shell its prompt back.

use tine_commands::{Caller, Feed};
use tine_engine::{background, prompt, supervisor};
use tine_operations::sessions::resume_command;
use tine_session::{Client, Error, Result, Session, blocking};
use tine_store::record::Order;

use super::print::input::{self, Input};
use super::{Arguments, output, print};
use crate::background::{Parting, leave};

pub async fn run(mut arguments: Arguments) -> Result<i32> {
    if arguments.resume.as_deref() == Some("") {
        return Err(Error::usage("With --bg, -r needs a session's id or name. `tine sessions list` shows them."));
    }
    let input = input::read(&mut arguments)?;
    // Approvals wait for whoever opens the session, so this is the client of a person.
    let client = Client::interactive(arguments.host()?, arguments.turn_options(), None);
    background::allow(&client.host);
    client.host.set_has_window(false);
    let caller = Caller { client: client.clone(), feed: Feed::new().0, folder: super::here()? };
    if let Err(error) = start(caller, arguments, input).await {
        supervisor::shut_down(&client).await;
        return Err(error);
    }
    leave(&client, Parting::Quit).await;
    Ok(0)
}

async fn start(caller: Caller, arguments: Arguments, input: Input) -> Result<()> {
    let opener = caller.clone();
    let session = blocking(move || print::open_with_warnings(&opener, &arguments)).await?;
    background::enter(&session, send(&caller, &session, input)).await?;
    let id = session.id();
    output::say(&id.0)?;
    output::warn(&format!(
        "It runs in the background.\n  Follow it: {}\n  Stop it:   tine sessions stop {id}",
        resume_command(id)
    ));
    Ok(())
}

async fn send(caller: &Caller, session: &Session, input: Input) -> Result<()> {
    match input {
        Input::Typed(text, attachments) => {
            let outcome = caller.send(session, text, attachments).await?;
            if outcome.menu.is_some() || outcome.ask.is_some() || outcome.picker.is_some() {
                return Err(Error::usage("That command asks a question first. Type it in the chat, then /background."));
            }
            outcome.text.iter().for_each(|text| output::warn(text));
        }
        Input::Piped(text) => _ = prompt::submit(session, prompt::prepare_literal(session, text).await?).await?,
    }
    // If another process has the turn, the prompt is queued there.
    background::give(session, Order::RunOn).await
}
