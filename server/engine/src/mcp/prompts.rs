//! What the user takes from MCP servers: prompts as `/mcp__server__prompt`, and resources as `@server:uri`.

use tine_protocol::Completion;
use tine_session::{Error, Result, Session, text};
use tine_store::record::{Note, Prompt, Topic};
use tine_tools::Output;
use tine_tools::mcp::State;

use super::{named, servers, start, usable};

/// Attaches the MCP prompt `/name` to the prompt. False if it is not one.
pub async fn invoke_prompt(session: &Session, name: &str, arguments: &str, prompt: &mut Prompt) -> Result<bool> {
    if !name.starts_with("mcp__") {
        return Ok(false);
    }
    start(session.host(), &*session.config()?);
    let (server, found) = servers(session).prompt(name).await.map_err(Error::usage)?;
    let output = named(session, server.name())?.prompt(&found, arguments).await;
    prompt.attached.push(attachment(Topic::Skill, name, &format!("The user's command /{name} stands for:"), output)?);
    Ok(true)
}

pub async fn attach_resources(session: &Session, prompt: &mut Prompt) -> Result<()> {
    let servers = usable(session)?;
    if servers.is_empty() {
        return Ok(());
    }
    for word in prompt.text.split_whitespace() {
        let Some(mention) = word.trim_end_matches(['.', ',', ';', ':', '?', '!']).strip_prefix('@') else { continue };
        let Some((name, uri)) = mention.split_once(':') else { continue };
        if let Some(server) = servers.iter().find(|server| server.name() == name)
            && prompt.attached.iter().all(|note| note.label != mention)
        {
            let heading = format!("The resource {uri} of the MCP server {name}:");
            prompt.attached.push(attachment(Topic::File, mention, &heading, server.read(uri).await)?);
        }
    }
    Ok(())
}

fn attachment(topic: Topic, label: &str, heading: &str, output: Output) -> Result<Note> {
    if output.is_error {
        return Err(Error::failed(output.text));
    }
    Ok(Note { images: output.images, ..Note::new(topic, label, format!("{heading}\n{}", output.text)) })
}

/// Commands and mentions that MCP servers add to completion.
pub fn completions(session: &Session) -> Vec<Completion> {
    let mut all = Vec::new();
    for server in servers(session).all() {
        let State::Connected(connected) = server.state() else { continue };
        all.extend(connected.catalog.prompts.iter().map(|prompt| Completion {
            text: format!("/{}", prompt.name),
            description: text::line(&format!("{} {}", prompt.hint(), prompt.description), 120),
        }));
        if connected.catalog.has_resources {
            let description = "A resource of this MCP server, by its URI".to_owned();
            all.push(Completion { text: format!("@{}:", server.name()), description });
        }
    }
    all
}
