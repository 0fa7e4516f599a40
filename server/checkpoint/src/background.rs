//! Decides whose change it is when only background commands ran. It is the user's, unless there is evidence.

use tine_platform::process;

use crate::{Change, Named, Version};

/// Marks the `changes` that the `commands` do not account for as unclaimed, and those in doubt as contested.
pub fn weigh(changes: &mut Vec<Change>, commands: &[(String, Named)]) {
    for change in changes.iter_mut() {
        let is_named = is_named(change, commands);
        change.unclaimed = !is_named;
        // A command's text does not show that it has got that far, so the change may still be the user's.
        change.contested |= is_named && change.is_file() && !process::is_output_of_any(&change.full_path());
    }
    changes.retain(|change| !change.unclaimed || (change.is_file() && !change.is_uncovered()));
}

/// For commands that claim every change. One to a file that was there already is as likely the user's as theirs, unless
/// they name the file, so it is marked as contested.
pub fn doubt_unnamed_edits(changes: &mut [Change], commands: &[(String, Named)]) {
    for change in changes {
        change.contested |= change.is_file() && change.before != Version::Absent && !is_named(change, commands);
    }
}

fn is_named(change: &Change, commands: &[(String, Named)]) -> bool {
    let path = change.full_path();
    let mut commands = commands.iter().map(|(_, named)| named);
    if change.after == Version::Absent {
        commands.any(|named| named.removed.iter().any(|removed| path.starts_with(removed)))
    } else {
        commands.any(|named| named.written.contains(&path))
    }
}
