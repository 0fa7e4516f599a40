//! `/tree`: a session's family, as a menu.

use tine_operations::branches::family::{self, Member};
use tine_operations::branches::worktree;
use tine_protocol::{Menu, Outcome, Status};
use tine_session::{Result, Session, text};

use super::branch::Branch;
use crate::sessions::Resume;
use crate::{Command, Invocation};

pub struct Tree;

impl Command for Tree {
    const NAME: &str = "tree";
    const ABOUT: &str = "Show this session's family";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let mut rows = Vec::new();
        for member in family::tree(session)? {
            let id = &member.row.id;
            let title = indent(member.depth) + &text::line(&family::name(&member.row), 70);
            rows.push(Resume::session(id).row(title).described(describe(&member, session)));
            for line in &member.abandoned {
                let title = format!("{}Rewound: {}", indent(member.depth + 1), text::line(&line.last_prompt, 60));
                rows.push(Branch::at(line.end.item()).of(id.clone()).row(title).described("continue it in a branch"));
            }
        }
        if rows.is_empty() {
            return Ok(Outcome::say("This session is not kept, so it has no tree."));
        }
        Ok(Menu { title: "This session's family".to_owned(), rows }.into())
    }
}

fn indent(depth: usize) -> String {
    if depth == 0 { String::new() } else { format!("{}└ ", "  ".repeat(depth - 1)) }
}

/// Such as `3 prompts, you are here, worktree`.
fn describe(member: &Member, here: &Session) -> String {
    let mut about = vec![text::count(member.prompts as usize, "prompt")];
    let facts = member.row.facts();
    let is_discarded = worktree::is_discarded(here.host(), &facts);
    let marks = [
        (member.row.id == *here.id(), "you are here"),
        (member.status == Status::Running, "running"),
        (member.status == Status::Waiting, "waits for you"),
        (facts.work.attempt.is_some(), "attempt"),
        (worktree::of(&facts).is_some() && !is_discarded, "worktree"),
        (is_discarded, "discarded"),
        (member.row.archived, "archived"),
    ];
    for (applies, mark) in marks {
        if applies {
            about.push(mark.to_owned());
        }
    }
    about.join(", ")
}
