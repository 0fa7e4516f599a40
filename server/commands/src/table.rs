//! The one list of commands.

use tine_protocol::Outcome;
use tine_session::Result;

use crate::{Command, Invocation};

/// A command with its type erased.
pub struct Listed {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub usage: &'static str,
    /// Empty for a command that only buttons and menus use.
    pub about: &'static str,
    pub(crate) yields_to_skill: bool,
    pub(crate) run: fn(&str, &Invocation) -> Result<Outcome>,
    /// Parses arguments, and prints the command that they make.
    #[cfg(test)]
    reprint: fn(&str) -> Result<String>,
}

pub(crate) const fn listed<C: Command>() -> Listed {
    Listed {
        name: C::NAME,
        aliases: C::ALIASES,
        usage: C::USAGE,
        about: C::ABOUT,
        yields_to_skill: C::YIELDS_TO_SKILL,
        run: |arguments, call| C::parse(arguments)?.run(call),
        #[cfg(test)]
        reprint: |arguments| Ok(C::parse(arguments)?.arguments()),
    }
}

/// With their headings, in the order of `/help`.
pub(crate) const GROUPS: &[(&str, &[Listed])] = &[
    ("Sessions", crate::sessions::COMMANDS),
    ("Branches", crate::branches::COMMANDS),
    ("Attempts", crate::attempts::COMMANDS),
    ("Changes to files", crate::rewind::COMMANDS),
    ("Review in place", crate::review::COMMANDS),
    ("Context and cost", crate::context::COMMANDS),
    ("Models and settings", crate::models::COMMANDS),
    ("Instructions", crate::instructions::COMMANDS),
    ("Permissions", crate::permissions::COMMANDS),
    ("Longer work", crate::working::COMMANDS),
    ("Extensions", crate::extensions::COMMANDS),
    ("This conversation", crate::conversation::COMMANDS),
];

pub fn all() -> impl Iterator<Item = &'static Listed> {
    GROUPS.iter().flat_map(|(_, commands)| *commands)
}

pub(crate) fn find(name: &str) -> Option<&'static Listed> {
    all().find(|command| [command.name].iter().chain(command.aliases).any(|known| known.eq_ignore_ascii_case(name)))
}

#[cfg(test)]
mod tests {
    /// A button's command is printed by one version of the type and parsed by the same, so the two must agree.
    #[test]
    fn what_a_command_prints_parses_to_the_same_command() {
        let samples = [
            "",
            "2",
            "undo",
            "two words",
            "'a b' c",
            "it's",
            "文件 名",
            "--yes",
            "stop job-1",
            "0123456789abcdef",
            "--of=a --start=1 --end=2 --path=a.rs",
        ];
        for command in super::all() {
            let printed: Vec<_> = samples.iter().filter_map(|sample| (command.reprint)(sample).ok()).collect();
            assert!(!printed.is_empty(), "/{} takes none of the samples", command.name);
            for arguments in printed {
                assert_eq!((command.reprint)(&arguments).ok().as_ref(), Some(&arguments), "/{}", command.name);
            }
        }
    }
}
