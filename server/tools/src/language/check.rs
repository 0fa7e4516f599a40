//! Waiting until language servers have said what is wrong with some files.
//!
//! A server that can be asked is asked. The others report when they please, and some say nothing when nothing has
//! changed, so Tine learns for each kind of file how long a report is worth waiting for.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tine_text::symbols;
use tokio::time::{Instant, sleep_until, timeout};

use super::{DIAGNOSTICS, Languages, Opened, Problems, SYMBOLS, lock, parse, reports};

/// For all of one check.
const MAX_WAIT: Duration = Duration::from_secs(15);
/// For a report.
const PATIENCE: Duration = Duration::from_secs(5);
/// The least for a report from a server that has stayed silent before. One that is stuck gets twice this for a check.
const SHORT_PATIENCE: Duration = Duration::from_millis(1500);
/// For a report on an open file of a kind that nothing has ever reported on.
const UNLIKELY: Duration = Duration::from_millis(300);
/// A server often sends several reports in a row.
const SETTLE: Duration = Duration::from_millis(150);
/// Some report files that were just opened as clean, and only then check them one by one.
const FIRST_SETTLE: Duration = Duration::from_secs(1);

/// How the reports on each kind of file have come, by extension.
#[derive(Default)]
pub struct Paces {
    kinds: Mutex<HashMap<OsString, Pace>>,
    /// The files that [`Self::served`] has opened, and when. Their first report is still to be waited for.
    just_opened: Mutex<HashMap<PathBuf, Instant>>,
}

#[derive(Clone, Copy, Default)]
struct Pace {
    /// A report has failed to come.
    is_silent: bool,
    /// The last check ran out of time.
    is_stuck: bool,
    slowest: Duration,
}

impl Paces {
    fn with<T>(&self, path: &Path, work: impl FnOnce(&mut Pace) -> T) -> T {
        work(lock(&self.kinds).entry(path.extension().unwrap_or_default().to_owned()).or_default())
    }

    /// Those of `files` that have a server, or had one before they were deleted.
    pub async fn served(&self, languages: &Languages, files: &[PathBuf]) -> Vec<PathBuf> {
        let started = Instant::now();
        let code: Vec<_> =
            files.iter().filter(|path| symbols::is_code(path) && languages.has_servers()).cloned().collect();
        let mut served: Vec<_> = code.iter().filter(|path| !path.exists()).cloned().collect();
        let Ok(opened) = timeout(self.limit(files), open(languages, &code, false)).await else {
            self.set_stuck(files, true);
            return Vec::new();
        };
        for opened in opened.into_iter().filter(Opened::is_handled) {
            if opened.file.fresh {
                lock(&self.just_opened).insert(opened.path.clone(), started);
            }
            served.push(opened.path);
        }
        served
    }

    fn limit(&self, files: &[PathBuf]) -> Duration {
        let is_stuck = files.iter().any(|path| self.with(path, |pace| pace.is_stuck));
        if is_stuck { SHORT_PATIENCE * 2 } else { MAX_WAIT }
    }

    fn set_stuck(&self, files: &[PathBuf], is_stuck: bool) {
        for path in files {
            self.with(path, |pace| pace.is_stuck = is_stuck);
        }
    }

    fn patience(&self, path: &Path) -> Duration {
        self.with(
            path,
            |pace| if pace.is_silent { (pace.slowest * 2).clamp(SHORT_PATIENCE, PATIENCE) } else { PATIENCE },
        )
    }
}

/// What to check.
pub struct Wanted<'a> {
    pub files: &'a [PathBuf],
    /// Files that use those.
    pub users: &'a [PathBuf],
    /// When the last change to `files` began. `None` before a change, when earlier reports still hold.
    pub changed_at: Option<Instant>,
}

#[derive(Default)]
pub struct Checked {
    /// The files that have a server.
    pub served: Vec<PathBuf>,
    /// Those of them that the user does not have open.
    pub hidden: Vec<PathBuf>,
    /// The answers of the servers that could be asked. The others' are in [`Languages::reported`].
    pub answers: Problems,
    /// Time did not run out.
    pub is_complete: bool,
}

/// A missing or stuck server only makes for fewer findings.
pub async fn check(languages: &Languages, paces: &Paces, wanted: Wanted<'_>) -> Checked {
    let mut checked = Checked::default();
    let finished = timeout(paces.limit(wanted.files), fill(&mut checked, languages, paces, &wanted)).await;
    checked.is_complete = finished.is_ok();
    paces.set_stuck(wanted.files, !checked.is_complete);
    checked
}

async fn fill(checked: &mut Checked, languages: &Languages, paces: &Paces, wanted: &Wanted<'_>) {
    let started = Instant::now();
    let code: Vec<_> = wanted.files.iter().chain(wanted.users).filter(|path| symbols::is_code(path)).cloned().collect();
    let mut opened = open(languages, &code, false).await;
    opened.retain(Opened::is_handled);
    checked.served = opened.iter().map(|opened| opened.path.clone()).collect();
    checked.hidden = opened.iter().filter(|opened| opened.file.hidden).map(|opened| opened.path.clone()).collect();
    let (asked, mut reporting): (Vec<_>, Vec<_>) =
        opened.into_iter().partition(|opened| !opened.servers_with(DIAGNOSTICS).is_empty());
    checked.answers = join_all(asked.iter().map(ask)).await.into_iter().flatten().collect();

    let just_opened = std::mem::take(&mut *lock(&paces.just_opened));
    let mut users = Vec::new();
    if wanted.changed_at.is_none() {
        reporting.retain(|opened| opened.file.fresh || just_opened.contains_key(&opened.path));
    } else {
        users.extend(reporting.iter().map(|opened| opened.path.clone()).filter(|path| wanted.users.contains(path)));
    }
    reopen_silent(languages, paces, &mut users).await;
    join_all(reporting.iter().map(catch_up)).await;
    let mut awaited: Vec<_> = reporting.iter().map(|opened| (&opened.path, paces.patience(&opened.path))).collect();
    if let (Some(_), Some(editor)) = (wanted.changed_at, &languages.workspace.editor) {
        // A linter needs no language server.
        for path in wanted.files.iter().filter(|path| !checked.served.contains(path) && editor.buffer(path).is_some()) {
            let is_covered = languages.editor_reports.covers_kind_of(path);
            awaited.push((path, if is_covered { paces.patience(path) } else { UNLIKELY }));
        }
    }
    let since = wanted.changed_at.or(just_opened.into_values().min()).unwrap_or(started);
    join_all(awaited.into_iter().map(|(path, patience)| await_report(languages, paces, path, since, patience))).await;
    if wanted.changed_at.is_none() {
        let latest = || reporting.iter().filter_map(|opened| last_report(languages, &opened.path)).max();
        while let Some(at) = latest().filter(|at| at.elapsed() < FIRST_SETTLE) {
            sleep_until(at + FIRST_SETTLE).await;
        }
    }

    // The server may have shown itself to be silent only now.
    users.retain(|path| last_report(languages, path).is_none_or(|at| at < since));
    let late = reopen_silent(languages, paces, &mut users).await;
    join_all(late.iter().map(catch_up)).await;
    join_all(late.iter().map(|late| await_report(languages, paces, &late.path, since, paces.patience(&late.path))))
        .await;
}

/// A server that reports only what differs may also not look at a file again until it is opened. This takes the files
/// of such servers out of `paths`, and opens them anew.
async fn reopen_silent(languages: &Languages, paces: &Paces, paths: &mut Vec<PathBuf>) -> Vec<Opened> {
    let (silent, others): (Vec<_>, Vec<_>) = paths.drain(..).partition(|path| paces.with(path, |pace| pace.is_silent));
    *paths = others;
    if silent.is_empty() { Vec::new() } else { open(languages, &silent, true).await }
}

fn last_report(languages: &Languages, path: &Path) -> Option<Instant> {
    languages.editor_reports.time_of(path).max(languages.own.reports.time_of(path))
}

async fn open(languages: &Languages, paths: &[PathBuf], reopen: bool) -> Vec<Opened> {
    languages.open(paths, reopen).await.inspect_err(|cause| tracing::debug!("{cause}")).unwrap_or_default()
}

async fn ask(opened: &Opened) -> Option<(PathBuf, Vec<tine_protocol::Diagnostic>)> {
    let mut all = Vec::new();
    for server in opened.servers_with(DIAGNOSTICS) {
        let found = diagnostics(opened, server).await.inspect_err(|cause| tracing::debug!("{cause}")).ok()?;
        all.extend(reports::problems(&found));
    }
    Some((opened.path.clone(), all))
}

pub(super) async fn diagnostics(
    opened: &Opened,
    server: &tine_protocol::LanguageServer,
) -> Result<Vec<lsp_types::Diagnostic>, String> {
    let report = opened.ask(server, DIAGNOSTICS, opened.params(json!({}))).await?;
    parse(server, report["items"].clone())
}

/// Any answer shows that the server has started and has read the file's text.
async fn catch_up(opened: &Opened) {
    for server in opened.servers_with(SYMBOLS) {
        _ = opened.ask(server, SYMBOLS, opened.params(json!({}))).await;
    }
}

async fn await_report(languages: &Languages, paces: &Paces, path: &Path, since: Instant, patience: Duration) {
    let started = Instant::now();
    let (editor, own) = (&languages.editor_reports, &languages.own.reports);
    loop {
        // Made before the look, so that no report falls between the two.
        let (from_editor, from_own) = (editor.news.notified(), own.news.notified());
        let reported = last_report(languages, path).filter(|at| *at >= since);
        let until = reported.map_or(started + patience, |at| at + SETTLE);
        if Instant::now() >= until {
            return paces.with(path, |pace| match reported {
                Some(at) => pace.slowest = pace.slowest.max(at.saturating_duration_since(started)),
                None => pace.is_silent |= patience > UNLIKELY,
            });
        }
        tokio::select! {
            () = from_editor => {}
            () = from_own => {}
            () = sleep_until(until) => {}
        }
    }
}
