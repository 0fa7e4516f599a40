//! Keeping entries in the order in which they were written, also after the system's clock was set back.
//!
//! One small file holds the highest time that any entry of the store was given. While the clock is behind that, each
//! new entry also gets an `order` just above it. Losing the file costs only that correction.

use std::fs::File;
use std::io;

use tine_platform::{Positional, private};

use crate::Store;

const FILE: &str = "clock.cache";

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn highest(file: &File) -> i64 {
    let mut text = [0; 20];
    let length = file.read_at(&mut text, 0).unwrap_or(0);
    str::from_utf8(&text[..length]).ok().and_then(|text| text.parse().ok()).unwrap_or(0)
}

impl Store {
    /// The `time` and `order` of an entry that is about to be written.
    pub(crate) fn tick(&self) -> (i64, Option<i64>) {
        if !self.persists() {
            return (now(), None);
        }
        self.advance().unwrap_or_else(|error| {
            tracing::debug!("cannot update {FILE}: {error}");
            (now(), None)
        })
    }

    fn advance(&self) -> io::Result<(i64, Option<i64>)> {
        let file = private::open(&self.root().join(FILE))?;
        // The file is read before the clock, so that another process's entry cannot seem to lie in the future.
        let highest = highest(&file);
        let time = now();
        let order = (time < highest).then(|| highest.saturating_add(1));
        file.write_all_at(format!("{:020}", order.unwrap_or(time)).as_bytes(), 0)?;
        Ok((time, order))
    }

    /// No entry that was written on this machine has a later time.
    pub(crate) fn latest_own_time(&self) -> i64 {
        File::open(self.root().join(FILE)).map_or(0, |file| highest(&file)).max(now())
    }
}
