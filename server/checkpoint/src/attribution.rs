//! Decides which part of a difference between two snapshots was a command's own doing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tine_platform::Stamp;
use uuid::Uuid;

use crate::mailbox::{Activity, Kind, Note};
use crate::{Change, Version};

/// Someone else's write.
struct Claim {
    change: Change,
    source: Source,
    /// It was reported after the closing scan began, which may not have seen it.
    late: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Editor,
    /// A call whose `before` was read after this command's was.
    Later,
    Earlier,
    /// A command that could not tell its writes from this one's.
    Unsure,
}

/// What a command has heard of other writers.
pub struct Others {
    me: Activity,
    running: Vec<Activity>,
    began_later: Vec<Uuid>,
    claims: HashMap<PathBuf, Vec<Claim>>,
}

impl Others {
    pub fn new(me: Activity, running: Vec<Activity>) -> Self {
        Self { me, running, began_later: Vec::new(), claims: HashMap::new() }
    }

    pub fn hear(&mut self, notes: Vec<Note>, late: bool) {
        for note in notes {
            match note {
                Note::Began(activity) => {
                    self.began_later.push(activity.id);
                    self.running.push(activity);
                }
                Note::Ended(id) => self.running.retain(|activity| activity.id != id),
                Note::Saved(change) => self.claim(Claim { change, source: Source::Editor, late }),
                Note::Wrote { by, session, changes } => {
                    let source = if self.began_later.contains(&by) { Source::Later } else { Source::Earlier };
                    let rival = session != self.me.session && !self.me.is_background();
                    for change in changes {
                        let source = if change.contested && rival { Source::Unsure } else { source };
                        self.claim(Claim { change, source, late });
                    }
                }
            }
        }
    }

    fn claim(&mut self, claim: Claim) {
        self.claims.entry(claim.change.full_path()).or_default().push(claim);
    }

    /// Starts afresh from the snapshot just taken. Late claims may belong to the time after it.
    pub fn next_lap(&mut self) {
        self.began_later.clear();
        self.claims.retain(|_, claims| {
            claims.retain_mut(|claim| std::mem::take(&mut claim.late));
            !claims.is_empty()
        });
    }

    /// The roots in whose packs others' versions of a path lie.
    pub fn roots_of(&self, path: &Path) -> impl Iterator<Item = &Path> {
        self.claims.get(path).into_iter().flatten().map(|claim| claim.change.root.as_path())
    }

    /// Cuts others' writes out of `whole`.
    pub fn own_parts(&self, whole: Change) -> Vec<Change> {
        let path = whole.full_path();
        let claims = self.claims.get(&path).map_or(&[][..], Vec::as_slice);
        if claims.is_empty() && self.running.is_empty() {
            return vec![whole];
        }
        if !claims.is_empty() && whole.is_uncovered() {
            return Vec::new();
        }
        // A write may be reported after the opening scan has already seen it.
        let seen = claims.iter().rposition(|claim| claim.change.after == whole.before).map_or(0, |index| index + 1);
        let mut parts = Vec::new();
        let (mut before, mut contested) = (whole.before, false);
        let mut part = |before: Version, after: Version, contested: bool| {
            if before != after || (whole.before == whole.after && !after.is_known()) {
                parts.push(Change { before, after, contested: contested && whole.is_file(), ..whole.clone() });
            }
        };
        for claim in claims[seen..].iter().filter(|claim| !claim.late || claim.change.after == whole.after) {
            match claim.source {
                Source::Unsure => {
                    contested = true;
                    continue;
                }
                Source::Editor => contested = true,
                Source::Later => part(before, claim.change.before, contested),
                Source::Earlier => {}
            }
            before = claim.change.after;
        }
        let mut after = whole.after;
        for other in &self.running {
            match self.verdict(other, &path) {
                Verdict::Mine => {}
                Verdict::Contested => contested = true,
                Verdict::TheirsFrom(version) if self.began_later.contains(&other.id) => after = version,
                Verdict::TheirsFrom(_) | Verdict::Theirs => return parts,
            }
        }
        part(before, after, contested);
        parts
    }

    /// Weighs this command against a call that is still running, and so has not yet said what it wrote.
    fn verdict(&self, other: &Activity, path: &Path) -> Verdict {
        if let Kind::Edit(files) = &other.kind {
            let file = files.iter().find(|(edited, _)| edited == path);
            return file.map_or(Verdict::Mine, |(_, before)| Verdict::TheirsFrom(*before));
        }
        let predates = || Stamp::at(path).is_some_and(|stamp| stamp.is_settled_at(other.started));
        if matches!(other.kind, Kind::Turn) || !other.roots.iter().any(|root| path.starts_with(root)) || predates() {
            return Verdict::Mine;
        }
        // A command that names the file is the likelier writer; failing that, the one in the foreground.
        let likelihood = |activity: &Activity| (names(activity, path), !activity.is_background());
        match likelihood(&self.me).cmp(&likelihood(other)) {
            std::cmp::Ordering::Less => Verdict::Theirs,
            std::cmp::Ordering::Equal if other.session != self.me.session => Verdict::Contested,
            _ => Verdict::Mine,
        }
    }
}

enum Verdict {
    Mine,
    Contested,
    Theirs,
    TheirsFrom(Version),
}

fn names(activity: &Activity, path: &Path) -> bool {
    let (Kind::Command { text, .. }, Some(name)) = (&activity.kind, path.file_name()) else { return false };
    text.split(|letter: char| letter.is_whitespace() || "/'\"<>|;&()=".contains(letter)).any(|word| name == word)
}
