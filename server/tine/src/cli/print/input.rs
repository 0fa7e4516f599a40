//! The prompt of `tine -p`: its argument, and what is piped in.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use tine_engine::prompt::{self, MAX_PROMPT_BYTES};
use tine_platform::stdin;
use tine_protocol::Attachment;
use tine_session::{Error, Result, Session, blocking};
use tine_store::record::Prompt;

use crate::cli::{Arguments, output};

const PATIENCE: Duration = Duration::from_secs(3);

/// Nothing in piped text is taken for a command or a mention, since it may come from anywhere.
pub enum Input {
    /// The argument, with the piped text as an attachment.
    Typed(String, Vec<Attachment>),
    Piped(String),
    /// A message of `--input-format stream-json`.
    Sent(super::stream::Sent),
}

impl Input {
    /// The prompt to submit.
    pub async fn prepare(self, session: &Session) -> Result<Prompt> {
        let mut prompt = match self {
            Self::Typed(text, attachments) => prompt::prepare(session, text, attachments).await?,
            Self::Piped(text) => prompt::prepare_literal(session, text).await?,
            Self::Sent(sent) => sent.prepare(session).await?,
        };
        let reader = session.clone();
        blocking(move || prompt::set_aside(&reader, &mut prompt).map(|()| prompt)).await
    }
}

pub fn read(arguments: &mut Arguments) -> Result<Input> {
    let piped =
        piped(arguments.prompt.is_some()).map_err(|error| Error::failed(format!("Cannot read the input: {error}.")))?;
    if piped.len() > MAX_PROMPT_BYTES {
        return Err(Error::usage("Piped input can be 10 MiB at most. Save it in a file and name that in the prompt."));
    }
    let piped = Some(encoding_rs::UTF_8.decode(&piped).0.into_owned()).filter(|text| !text.trim().is_empty());
    if piped.is_none() {
        arguments.rescue_prompt();
    }
    match (arguments.prompt.take(), piped) {
        (Some(prompt), piped) => {
            let attachment = piped.map(|text| Attachment::Text { label: "Piped input".into(), text });
            Ok(Input::Typed(prompt, attachment.into_iter().collect()))
        }
        (None, Some(piped)) => Ok(Input::Piped(piped.trim_end().to_owned())),
        (None, None) => Err(Error::usage(
            "With -p or --bg, or without a terminal, Tine needs a prompt: an argument, or piped text.",
        )),
    }
}

fn piped(optional: bool) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::stdin().is_terminal() {
        return Ok(bytes);
    }
    if optional && !stdin::is_ready_within(PATIENCE)? {
        // A shell's pipe may have a slow writer. A socket is a parent program that has left its end open.
        if stdin::is_socket()? {
            output::warn("Nothing came on standard input in 3 s, so Tine goes on without it.");
            return Ok(bytes);
        }
        output::warn("Waiting for piped input. If there is none, add `< /dev/null`.");
    }
    io::stdin().lock().take(MAX_PROMPT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
