//! Trying the writes that sessions need, for `tine doctor`.

use std::fs;
use std::io::Write;

use crate::error::At;
use crate::log::create_private_dir;
use crate::{Family, Result, Store};

impl Store {
    /// An error names the first folder in the store that takes no new file, or the first log that takes no entry.
    pub fn probe(&self) -> Result<()> {
        for folder in [self.logs(), self.turns(), self.root().join("checkpoints"), self.root().join("output")] {
            create_private_dir(&folder)?;
            tempfile::tempfile_in(&folder).and_then(|mut file| file.write_all(b"probe")).at(&folder)?;
        }
        let logs = self.logs();
        for entry in fs::read_dir(&logs).at(&logs)? {
            let entry = entry.at(&logs)?;
            if entry.file_name().to_str().and_then(Family::of_log).is_some() {
                fs::File::options().read(true).append(true).open(entry.path()).at(&entry.path())?;
            }
        }
        Ok(())
    }
}
