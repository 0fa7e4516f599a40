//! The name that a user gives a session or a branch.

use tine_session::{Error, Result, text};

/// The most characters in a name.
pub const MAX_NAME: usize = 200;

/// A name as it is stored, on one line. `None` for a blank one.
pub(crate) fn check_name(name: &str) -> Result<Option<String>> {
    let length = name.trim().chars().count();
    if length > MAX_NAME {
        return Err(Error::usage(format!(
            "A name can be {MAX_NAME} characters at most, and this one has {length}. Shorten it."
        )));
    }
    let name = text::line(name, MAX_NAME);
    Ok(if name.is_empty() { None } else { Some(name) })
}
