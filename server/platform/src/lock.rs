//! Locks between processes, which the system frees when their holder dies.
//!
//! Some locks guard a file that others read meanwhile, such as a log. On Unix that file is itself locked, with `flock`,
//! as `docs/log-format.md` promises. Where a lock would keep readers out, a side file has to be locked in its place.
//! So a caller gives both the open file and the path by which others find it, and never locks a file itself.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::private;

/// Held until it is dropped. Take only one at a time through one open file.
#[derive(Debug)]
pub struct Lock(Arc<File>);

impl Lock {
    /// Waits for the exclusive lock on a file that is only a lock. Creates it and its folder if need be.
    pub fn at(path: &Path) -> io::Result<Self> {
        Self::exclusive(&Arc::new(private::open(path)?), path)
    }

    /// Waits until nobody else holds any lock.
    pub fn exclusive(file: &Arc<File>, _path: &Path) -> io::Result<Self> {
        file.lock()?;
        Ok(Self(file.clone()))
    }

    /// Waits until nobody holds the exclusive lock.
    pub fn shared(file: &Arc<File>, _path: &Path) -> io::Result<Self> {
        file.lock_shared()?;
        Ok(Self(file.clone()))
    }

    /// `None` if someone else holds any lock.
    pub fn try_exclusive(file: &Arc<File>, _path: &Path) -> io::Result<Option<Self>> {
        Self::if_taken(file, file.try_lock())
    }

    /// `None` if someone holds the exclusive lock. Those who only ask this never get in each other's way.
    pub fn try_shared(file: &Arc<File>, _path: &Path) -> io::Result<Option<Self>> {
        Self::if_taken(file, file.try_lock_shared())
    }

    fn if_taken(file: &Arc<File>, attempt: Result<(), TryLockError>) -> io::Result<Option<Self>> {
        match attempt {
            Ok(()) => Ok(Some(Self(file.clone()))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Err(error) = self.0.unlock() {
            tracing::warn!("cannot unlock a file: {error}");
        }
    }
}
