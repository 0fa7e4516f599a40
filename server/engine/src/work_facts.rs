//! The stored facts that goals, schedules and modes share.

use tine_session::{Pending, Result, Session};
use tine_store::record::work::Work;
use tine_store::record::{Fact, Record};

/// Reads and changes them as one step that no process can come between.
pub(crate) fn change<T: Send + 'static>(
    session: &Session,
    change: impl FnOnce(&mut Work) -> Result<T> + Send + 'static,
) -> Pending<T> {
    session.write(|writer| {
        let mut work = writer.state().facts.work.clone();
        let result = change(&mut work)?;
        if work != writer.state().facts.work {
            writer.append(Record::Set(Fact::Work(work)))?;
        }
        Ok(result)
    })
}
