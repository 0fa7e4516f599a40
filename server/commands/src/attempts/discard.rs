//! `/discard`: remove a branch's worktree, or bring it back.

use tine_operations::attempts::every_attempt;
use tine_operations::branches::worktree::{self, Discarding};
use tine_operations::branches::{apply, family};
use tine_protocol::{Menu, Outcome, SessionId};
use tine_session::{Error, Result, Session, text};

use crate::branches::named;
use crate::command::{Flags, parse_flags};
use crate::sessions::Resume;
use crate::{Command, Invocation};

/// The most paths that are named as lost; the rest are counted.
const NAMED: usize = 20;

#[derive(Clone, Default, clap::Parser)]
pub struct Discard {
    /// By default, this session
    branch: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Every attempt that still has one
    #[arg(long, conflicts_with_all = ["branch", "undo"])]
    all: bool,
    /// Bring the worktree back
    #[arg(long)]
    undo: bool,
}

impl Discard {
    /// It asks first.
    pub fn of(branch: &SessionId) -> Self {
        Self { branch: Some(branch.to_string()), ..Self::default() }
    }

    fn confirm(&self, plans: &[Discarding]) -> Outcome {
        let kept = text::count(plans.iter().map(|plan| plan.kept).sum(), "changed file");
        let mut said = format!("The conversation and {kept} stay in the store, and can be brought back.");
        said.extend(plans.iter().filter_map(losses).map(|lost| format!("\n\n{lost}")));
        let rows = vec![Self { yes: true, ..self.clone() }.row("Discard").destructive()];
        let names: Vec<_> = plans.iter().map(|plan| plan.session.state().label()).collect();
        let title = format!("Discard the worktree of {}?", text::line(&names.join(", "), 120));
        Outcome { text: Some(said), ..Menu { title, rows }.into() }
    }
}

impl Command for Discard {
    const NAME: &str = "discard";
    const USAGE: &str = "[--yes] [--all|--undo] [BRANCH]";
    const ABOUT: &str = "Remove a branch's worktree; it can be brought back";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        let flags = Flags::default().word(self.branch.as_ref()).switch("all", self.all).switch("undo", self.undo);
        flags.switch("yes", self.yes).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let here = call.session()?;
        let mut branches = match &self.branch {
            Some(name) => vec![named(here, name)?],
            None if self.all => every_attempt(here)?,
            None if self.undo || worktree::of(&here.state().facts).is_some() => vec![here.clone()],
            None => return choose(here),
        };
        if self.undo {
            return bring_back(&branches[0], here);
        }
        if self.all {
            branches.retain(has_worktree);
        }
        if branches.is_empty() {
            return Err(Error::failed("No attempt has a worktree to discard."));
        }
        let plans = branches.iter().map(Discarding::plan).collect::<Result<Vec<_>>>()?;
        if !self.yes {
            return Ok(self.confirm(&plans));
        }
        plans.iter().try_for_each(Discarding::carry_out)?;
        let undo = |plan: &Discarding| {
            let label =
                if self.all { format!("Bring back {}", plan.session.state().label()) } else { "Bring it back".into() };
            Self { undo: true, ..Self::of(plan.session.id()) }.action("undo", label)
        };
        leave_if_discarded(
            call,
            Outcome { actions: Some(plans.iter().map(undo).collect()), ..Outcome::say(report(&plans)) },
        )
    }
}

pub(super) fn has_worktree(session: &Session) -> bool {
    worktree::of(&session.state().facts).is_some_and(|worktree| worktree.top.exists())
}

fn choose(here: &Session) -> Result<Outcome> {
    let mut members = family::members(here)?;
    members.retain(|row| worktree::of(&row.facts()).is_some_and(|worktree| worktree.top.exists()));
    if members.is_empty() {
        return Err(Error::failed("Neither this session nor its branches have a worktree to discard."));
    }
    let mut rows: Vec<_> = members.iter().map(|row| Discard::of(&row.id).row(family::name(row))).collect();
    if every_attempt(here)?.iter().any(has_worktree) {
        rows.push(Discard { all: true, ..Discard::default() }.row("Every attempt"));
    }
    Ok(Menu { title: "Discard the worktree of".to_owned(), rows }.into())
}

fn bring_back(branch: &Session, here: &Session) -> Result<Outcome> {
    let name = text::code(branch.state().label());
    if worktree::of(&branch.state().facts).is_none() {
        return Err(Error::failed("That session never had a worktree. Name a branch that /tree shows as discarded."));
    }
    if worktree::is_discarded(branch.host(), &branch.state().facts) {
        worktree::bring_back(branch, here)?;
    }
    let open = (branch.id() != here.id()).then(|| vec![Resume::session(branch.id()).action("open", "Open it")]);
    Ok(Outcome {
        actions: open,
        ..Outcome::say(format!("The worktree of {name} is at {}.", text::code(branch.folder().display())))
    })
}

/// What the store cannot keep of a worktree, in Markdown.
pub(super) fn losses(plan: &Discarding) -> Option<String> {
    let named: Vec<_> = plan.lost.iter().take(NAMED).map(|path| text::code(path.display())).collect();
    let more = if plan.lost.len() > NAMED { format!(" and {} more", plan.lost.len() - NAMED) } else { String::new() };
    let name = text::code(plan.session.state().label());
    (!named.is_empty()).then(|| format!("**Cannot be kept** of {name}: {}{more}.", named.join(", ")))
}

pub(super) fn names(plans: &[Discarding]) -> String {
    plans.iter().map(|plan| text::code(plan.session.state().label())).collect::<Vec<_>>().join(", ")
}

/// Says that these have been carried out.
pub(super) fn report(plans: &[Discarding]) -> String {
    let worktrees = if plans.len() == 1 { "worktree" } else { "worktrees" };
    let mut said = format!("Discarded the {worktrees} of {}. `/discard --undo NAME` brings one back.", names(plans));
    said.extend(plans.iter().filter_map(losses).map(|lost| format!("\n\n{lost}")));
    said
}

/// If the user's own worktree has just gone, the outcome takes them to the session that it was made from.
pub(super) fn leave_if_discarded(call: &Invocation, outcome: Outcome) -> Result<Outcome> {
    let facts = &call.session()?.state().facts;
    if !worktree::is_discarded(call.host(), facts) {
        return Ok(outcome);
    }
    let parent = apply::receiver(&call.client, facts)?;
    Ok(Outcome { open: parent.map(|parent| call.feed.follow(&parent, None)).transpose()?, ..outcome })
}
