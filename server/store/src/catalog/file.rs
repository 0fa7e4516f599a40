//! The catalog on disk: an index of the logs, then each log's rows, so that a reader can take only some.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tine_platform::{Positional, replace};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::row::Indexed;
use super::{CATALOG, Known};
use crate::{Family, Store};

/// Part of each checksum, so that a catalog in another layout is rebuilt.
const LAYOUT: u64 = 8;
/// The index's length and checksum.
const PREFIX_BYTES: usize = 16;

fn checksum(bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, LAYOUT)
}

/// One log in the index.
#[derive(Serialize, Deserialize)]
struct Listed {
    family: Family,
    /// Counted from the end of the index.
    rows: Range<usize>,
    checksum: u64,
}

impl Listed {
    fn unpack(&self, bytes: &[u8]) -> Option<Indexed> {
        (checksum(bytes) == self.checksum).then(|| postcard::from_bytes(bytes).ok()).flatten()
    }
}

pub(super) struct Saved {
    /// Sorted by family.
    index: Vec<Listed>,
    file: File,
    rows_at: u64,
}

impl Saved {
    fn find(&self, family: &Family) -> Option<&Listed> {
        self.index.binary_search_by(|listed| listed.family.cmp(family)).ok().map(|found| &self.index[found])
    }

    /// `None` if it is not there, or is garbled.
    pub fn rows(&self, family: &Family) -> Option<Indexed> {
        let listed = self.find(family)?;
        let mut bytes = vec![0; listed.rows.len()];
        self.file.read_exact_at(&mut bytes, self.rows_at + listed.rows.start as u64).ok()?;
        listed.unpack(&bytes)
    }

    /// But for those that are garbled.
    fn all(mut self) -> Option<Known> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).ok()?;
        let unpack = |listed: Listed| Some((listed.unpack(bytes.get(listed.rows.clone())?)?, listed.family));
        let mut known = Known::with_capacity(self.index.len());
        known.extend(self.index.into_iter().filter_map(unpack).map(|(indexed, family)| (family, indexed)));
        Some(known)
    }
}

impl Store {
    /// `None` if there is none, or its index is garbled.
    pub(super) fn saved_catalog(&self) -> Option<Saved> {
        let (mut file, mut prefix) = (File::open(self.root().join(CATALOG)).ok()?, [[0; 8]; 2]);
        file.read_exact(prefix.as_flattened_mut()).ok()?;
        let [length, sum] = prefix.map(u64::from_le_bytes);
        let mut bytes = vec![0; length.min(file.metadata().ok()?.len()) as usize];
        file.read_exact(&mut bytes).ok().filter(|()| checksum(&bytes) == sum)?;
        Some(Saved { index: postcard::from_bytes(&bytes).ok()?, file, rows_at: (PREFIX_BYTES + bytes.len()) as u64 })
    }

    pub(crate) fn read_catalog(&self) -> Known {
        self.saved_catalog().and_then(Saved::all).unwrap_or_default()
    }

    /// Failing to save a cache costs only time.
    pub(super) fn save_catalog(&self, families: &[(Family, Indexed)]) {
        if self.persists()
            && let Err(error) = self.write_catalog(families)
        {
            tracing::debug!("cannot save the catalog: {error}");
        }
    }

    fn write_catalog(&self, families: &[(Family, Indexed)]) -> io::Result<()> {
        let (mut index, mut bytes) = (Vec::with_capacity(families.len()), Vec::new());
        for (family, indexed) in families {
            let start = bytes.len();
            bytes = postcard::to_extend(indexed, bytes).map_err(io::Error::other)?;
            let (rows, checksum) = (start..bytes.len(), checksum(&bytes[start..]));
            index.push(Listed { family: family.clone(), rows, checksum });
        }
        index.sort_unstable_by(|a, b| a.family.cmp(&b.family));
        let index = postcard::to_stdvec(&index).map_err(io::Error::other)?;
        let prefix = [index.len() as u64, checksum(&index)].map(u64::to_le_bytes);
        replace::write_unsynced(&self.root().join(CATALOG), &[prefix.as_flattened(), &index, &bytes]).map(drop)
    }
}
