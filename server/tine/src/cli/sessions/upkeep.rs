//! `tine sessions delete`, `prune` and `import`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tine_commands::sessions::{import_summary, kept_lines, row};
use tine_operations::sessions::{self, Prune};
use tine_session::{Client, Error, Result, text};

use super::{list, quoted};
use crate::cli::{fail, here, output, session};

/// Files between two lines of progress, where a line cannot be redrawn.
const PROGRESS_STEP: usize = 100;

/// Writes on standard error without ending the line.
fn show(text: &str) {
    // With standard error gone there is nowhere left to report that.
    _ = io::stderr().write_all(text.as_bytes());
}

fn confirm(question: &str) -> Result<bool> {
    show(&format!("{} [y/N] ", output::harmless(question)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(|error| Error::failed(format!("Cannot read the answer: {error}.")))?;
    if !(io::stdin().is_terminal() && answer.ends_with('\n')) {
        show("\n");
    }
    let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if !agreed {
        output::warn("Nothing was deleted. --yes deletes without asking.");
    }
    Ok(agreed)
}

pub fn delete(client: &Arc<Client>, names: &[String], yes: bool) -> Result<i32> {
    let mut doomed = names.iter().map(|name| session(client, name)).collect::<Result<Vec<_>>>()?;
    doomed.sort_by(|a, b| a.id().cmp(b.id()));
    doomed.dedup_by(|a, b| a.id() == b.id());
    let labels: Vec<_> = doomed.iter().map(quoted).collect();
    if !yes && !confirm(&format!("Delete {} for good?", labels.join(", ")))? {
        return Ok(1);
    }
    let mut status = 0;
    for (session, label) in doomed.iter().zip(labels) {
        match sessions::delete(session) {
            Ok(recovered) => {
                if let Some(news) = recovered {
                    output::warn(&news);
                }
                output::say(&format!("Deleted {label}."))?;
            }
            Err(error) => status = fail(&Error::failed(format!("Cannot delete {label}. {error}"))),
        }
    }
    Ok(status)
}

pub fn prune(client: &Arc<Client>, prune: &Prune) -> Result<i32> {
    let folder = here()?;
    let plan = prune.plan(&client.host, &folder)?;
    let count = text::count(plan.len(), "session");
    if plan.is_empty() {
        let wider = if prune.all { "" } else { " --all looks in every project." };
        return output::say(&format!("No session is that old, starred ones aside.{wider}")).map(|()| 0);
    }
    output::say(&list::lines(&plan.iter().map(row).collect::<Vec<_>>()))?;
    if prune.dry_run {
        return output::say(&format!("{count} would be deleted.")).map(|()| 0);
    } else if !prune.yes && !confirm(&format!("Delete {count} for good?"))? {
        return Ok(0);
    }
    let pruned = prune.apply(client, &folder, &plan)?;
    for news in pruned.recovered.iter().chain(&kept_lines(&pruned)) {
        output::warn(news);
    }
    let backup = prune
        .backup
        .as_ref()
        .map(|backup| format!(" `tine sessions import {}` brings them back.", text::quote(backup.display())));
    output::say(&format!("Deleted {}.{}", text::count(pruned.deleted, "session"), backup.unwrap_or_default()))?;
    Ok((!pruned.kept.is_empty()).into())
}

pub fn import(client: &Arc<Client>, paths: &[PathBuf]) -> Result<i32> {
    let folder = here()?;
    let redraws = io::stderr().is_terminal();
    let mut last = None;
    let paths: Vec<_> = paths.iter().map(|path| folder.join(path)).collect();
    let report = sessions::import(&client.host, &folder, &paths, &mut |done, all| {
        let line = format!("Read {done} of {}", text::count(all, "file"));
        if redraws {
            show(&format!("\r{line}{}", if done == all { "\n" } else { "" }));
        } else if last.replace(done) != Some(done) && (done == all || done > 0 && done % PROGRESS_STEP == 0) {
            output::warn(&line);
        }
    })?;
    for line in &report.skipped {
        output::warn(line);
    }
    let wider = if report.elsewhere > 0 { " `tine sessions list --all` shows those of other folders." } else { "" };
    output::say(&format!("{}{wider}", import_summary(&report)))?;
    Ok(report.failed.into())
}
