//! What an editor lets the user pick: the mode, the model, the effort and the commands.

use agent_client_protocol::v1::schema::{self as acp, SessionConfigOptionCategory as Category};
use tine_commands::{about_mode, models, offered};
use tine_protocol::Mode;
use tine_session::model::choice;
use tine_session::{Error, Result, Session};

pub const MODE: &str = "mode";

struct Select {
    id: &'static str,
    name: &'static str,
    category: Category,
    current: String,
    values: Vec<Value>,
}

struct Value {
    id: String,
    name: String,
    description: Option<String>,
    /// Picks it.
    command: String,
}

impl Value {
    /// One that the command `name` takes as it is.
    fn of_command(name: &str, value: &str, description: Option<&str>) -> Self {
        let description = description.map(str::to_owned);
        Self { id: value.to_owned(), name: value.to_owned(), description, command: format!("/{name} {value}") }
    }
}

/// Those that the settings do not forbid.
fn allowed_modes(session: &Session) -> impl Iterator<Item = Mode> {
    let config = session.config().ok();
    Mode::ALL.into_iter().filter(move |mode| config.as_ref().is_none_or(|config| config.check_mode(*mode).is_ok()))
}

pub fn modes(session: &Session) -> acp::SessionModeState {
    let mode = |mode: Mode| acp::SessionMode::new(mode.name(), mode.name()).description(about_mode(mode));
    acp::SessionModeState::new(session.mode().name(), allowed_modes(session).map(mode).collect())
}

fn selects(session: &Session) -> Vec<Select> {
    let values = allowed_modes(session).map(|mode| Value::of_command("mode", mode.name(), Some(about_mode(mode))));
    let current = session.mode().name().to_owned();
    let mut selects =
        vec![Select { id: MODE, name: "Mode", category: Category::Mode, current, values: values.collect() }];
    // A session whose model is no longer configured can still be read, and `/model` mends it.
    let Ok(config) = session.config() else { return selects };
    let facts = &session.state().facts;
    let Ok(profile) = choice::choose(&config, facts) else { return selects };

    let mut values = Vec::<Value>::new();
    for row in models::model_rows(&config, facts) {
        // Two endpoints may serve models of one name.
        let id = if values.iter().any(|value| value.id == row.label) { &row.command } else { &row.label };
        values.push(Value { id: id.clone(), name: row.label, description: row.description, command: row.command });
    }
    let current = values.first().map(|value| value.id.clone()).unwrap_or_default();
    selects.push(Select { id: "model", name: "Model", category: Category::Model, current, values });

    let values = models::effort_names().map(|level| Value::of_command("effort", level, None)).into();
    let current = models::effort_name(profile.effort).to_owned();
    selects.push(Select { id: "effort", name: "Effort", category: Category::ThoughtLevel, current, values });
    selects
}

pub fn all(session: &Session) -> Vec<acp::SessionConfigOption> {
    let value = |value: Value| acp::SessionConfigSelectOption::new(value.id, value.name).description(value.description);
    let option = |select: Select| {
        let values: Vec<_> = select.values.into_iter().map(value).collect();
        acp::SessionConfigOption::select(select.id, select.name, select.current, values).category(select.category)
    };
    selects(session).into_iter().map(option).collect()
}

/// The command that gives `option` this `value`.
pub fn command(session: &Session, option: &str, value: &str) -> Result<String> {
    let select = selects(session).into_iter().find(|select| select.id == option);
    let values = select.ok_or_else(|| Error::usage(format!("This session has no option `{option}`.")))?.values;
    if let Some(found) = values.iter().find(|listed| listed.id == value) {
        return Ok(found.command.clone());
    }
    let ids: Vec<_> = values.iter().map(|listed| listed.id.as_str()).collect();
    Err(Error::usage(format!("`{value}` is no value of {option}. Use one of: {}.", ids.join(", "))))
}

pub fn commands(session: &Session) -> acp::AvailableCommandsUpdate {
    let offered = session.config().map(|config| offered(&config)).unwrap_or_default();
    let command = |command: tine_commands::Offered| {
        let hint = Some(command.hint).filter(|hint| !hint.is_empty());
        let input = hint.map(|hint| acp::AvailableCommandInput::Unstructured(acp::UnstructuredCommandInput::new(hint)));
        acp::AvailableCommand::new(command.name, command.description).input(input)
    };
    // The editor closes a thread by itself.
    acp::AvailableCommandsUpdate::new(
        offered.into_iter().filter(|command| command.name != "exit").map(command).collect(),
    )
}
