//! The catalog on disk: a checksum, then each log's rows packed apart, so that a reader can unpack only some.

use std::fs;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::row::Indexed;
use super::{CATALOG, Known, Stamp};
use crate::{Family, Store};

/// Part of the checksum, so that a catalog in another layout is rebuilt.
const LAYOUT: &str = "tine catalog 4";

#[derive(Serialize, Deserialize)]
pub(super) struct Packed<'a> {
    pub family: Family,
    pub stamp: Stamp,
    /// The latest `updated` of its rows.
    pub newest: i64,
    indexed: &'a [u8],
}

impl<'a> Packed<'a> {
    /// Empty if the file is garbled.
    pub fn all(file: &'a [u8]) -> Vec<Self> {
        let sound = file.split_first_chunk().filter(|(sum, body)| **sum == blake3::derive_key(LAYOUT, body));
        sound.and_then(|(_, body)| postcard::from_bytes(body).ok()).unwrap_or_default()
    }

    pub fn unpack(&self) -> Indexed {
        postcard::from_bytes(self.indexed).unwrap_or_default()
    }
}

impl Store {
    /// Empty if there is none.
    pub(super) fn catalog_file(&self) -> Vec<u8> {
        fs::read(self.root().join(CATALOG)).unwrap_or_default()
    }

    pub(crate) fn read_catalog(&self) -> Known {
        Packed::all(&self.catalog_file()).into_iter().map(|packed| (packed.family.clone(), packed.unpack())).collect()
    }

    /// Failing to save a cache costs only time.
    pub(super) fn save_catalog(&self, families: &[(Family, Indexed)]) {
        let save = || -> Result<(), Box<dyn std::error::Error>> {
            let parts =
                families.iter().map(|(_, indexed)| postcard::to_stdvec(indexed)).collect::<Result<Vec<_>, _>>()?;
            let packed = families.iter().zip(&parts).map(|((family, indexed), bytes)| {
                let newest = indexed.rows.iter().map(|row| row.updated).max().unwrap_or(i64::MIN);
                Packed { family: family.clone(), stamp: indexed.stamp, newest, indexed: bytes }
            });
            let body = postcard::to_stdvec(&packed.collect::<Vec<_>>())?;
            let mut file = tempfile::NamedTempFile::with_prefix_in(CATALOG, self.root())?;
            file.write_all(&blake3::derive_key(LAYOUT, &body))?;
            file.write_all(&body)?;
            file.persist(self.root().join(CATALOG))?;
            Ok(())
        };
        if self.persists()
            && let Err(error) = save()
        {
            tracing::debug!("cannot save the catalog: {error}");
        }
    }
}
