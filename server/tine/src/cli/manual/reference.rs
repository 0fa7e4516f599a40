//! `docs/reference.md`: the command line, slash commands, settings and environment variables.

use clap::{Arg, Command, CommandFactory};

use super::{settings, variables};
use crate::cli::Arguments;

pub fn page() -> String {
    let mut tine = Arguments::command().disable_help_subcommand(true);
    tine.build();
    let slash = tine_commands::table::all().filter(|command| !command.about.is_empty());
    let slash = slash
        .map(|command| [format!("`{}`", format!("/{} {}", command.name, command.usage).trim()), command.about.into()]);
    let parts = [
        "# Reference".to_owned(),
        "`scripts/generate` makes this page from the code.".to_owned(),
        "## Command line".to_owned(),
        sections(&tine).join("\n\n"),
        "## Slash commands".to_owned(),
        "They work in the terminal, in both editors and with `tine -p`. One that lacks an argument asks for it.".into(),
        table(["Command", "Does"], slash),
        "## Settings".to_owned(),
        settings::FILES.to_owned(),
        table(["Key", "Value", "Meaning"], settings::rows()),
        "## Environment variables".to_owned(),
        table(["Variable", "Meaning"], variables::rows()),
    ];
    parts.join("\n\n")
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let line = |cells: [String; COLUMNS]| format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    format!("| {} |\n{}|{}", head.join(" | "), "|---".repeat(COLUMNS), rows.into_iter().map(line).collect::<String>())
}

/// The paragraphs about a command and those below it.
fn sections(command: &Command) -> Vec<String> {
    let shown = |argument: &&Arg| !argument.is_hide_set() && argument.get_id() != "help";
    let arguments: Vec<_> = command.get_arguments().filter(shown).collect();
    let mut parts = Vec::new();
    if !arguments.is_empty() || !command.has_subcommands() {
        let places = arguments.iter().filter(|argument| argument.is_positional());
        let places: String = places.map(|argument| format!(" {argument}")).collect();
        parts.push(format!("### `{}{places}`", command.get_bin_name().unwrap_or(command.get_name())));
        parts.extend(command.get_about().map(|about| format!("{about}.")));
    }
    let described: Vec<_> = arguments.into_iter().filter_map(row).collect();
    if !described.is_empty() {
        parts.push(table(["Argument", "Meaning"], described));
    }
    parts.extend(command.get_subcommands().filter(|below| !below.is_hide_set()).flat_map(sections));
    parts
}

fn row(argument: &Arg) -> Option<[String; 2]> {
    let short = argument.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    let mut meaning = argument.get_help()?.to_string();
    if argument.get_action().takes_values() {
        let values: Vec<_> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if !values.is_empty() {
            meaning += &format!(": {}", values.join(", "));
        }
        if let [default] = argument.get_default_values() {
            meaning += &format!(" (default `{}`)", default.display());
        }
    }
    Some([format!("{short}`{argument}`"), meaning])
}
