//! Writing a `files` record. One that is too large for a line of the log is written in parts.

use tine_checkpoint::Change;
use tine_session::{Result, Session};
use tine_store::EntryId;
use tine_store::record::Record;
use tine_store::record::files::{Cause, Files, Restoration};

/// Well below the limit on a line.
const PART_BYTES: usize = 4 << 20;
/// The most that a change takes besides its root and its path.
const CHANGE_BYTES: usize = 300;

/// Returns the entry of the last part, which stands for the whole. This blocks.
pub fn append(session: &Session, files: Files) -> Result<EntryId> {
    let (earlier, last) = split(files);
    let appended = session.write(|writer| {
        for part in earlier {
            writer.append(Record::Files(part))?;
        }
        Ok(writer.append(Record::Files(last))?.id())
    });
    appended.wait()
}

fn split(mut rest: Files) -> (Vec<Files>, Files) {
    let mut earlier = Vec::new();
    loop {
        let restore = rest.restore.as_mut().map(|restore| {
            let cause = match &mut restore.cause {
                Cause::Apply(changes) => Cause::Apply(take_part(changes)),
                cause => cause.clone(),
            };
            Restoration { token: restore.token.clone(), cause, to: None, partial: true }
        });
        let part = Files {
            item: rest.item.clone(),
            changes: take_part(&mut rest.changes),
            unclaimed: take_part(&mut rest.unclaimed),
            head: None,
            restore,
        };
        if part.changes.is_empty() && part.unclaimed.is_empty() && part.applied().is_empty() {
            return (earlier, rest);
        }
        earlier.push(part);
    }
}

/// Takes the first changes, unless all of them fit in one part.
fn take_part(changes: &mut Vec<Change>) -> Vec<Change> {
    let mut bytes = 0;
    let overflow = changes.iter().position(|change| {
        bytes += CHANGE_BYTES + change.root.as_os_str().len() + change.path.as_os_str().len();
        bytes > PART_BYTES
    });
    changes.drain(..overflow.unwrap_or(0)).collect()
}

/// Puts an earlier part in front of the `later` ones.
pub fn join(mut part: Files, later: &mut Files) {
    later.changes.splice(..0, std::mem::take(&mut part.changes));
    later.unclaimed.splice(..0, std::mem::take(&mut part.unclaimed));
    if let Some(Restoration { cause: Cause::Apply(changes), .. }) = &mut later.restore {
        changes.splice(..0, part.applied().iter().cloned());
    }
}
