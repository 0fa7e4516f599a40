//! The manual is true: its commands run, its links lead somewhere, and its limits hold.

mod commands;
mod generated;
#[cfg(target_os = "linux")]
mod limits;
mod names;

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use pulldown_cmark::{Event, Options, Parser};
use tine_tests::repository;

struct Page {
    /// From the root of the checkout.
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        Self { text: fs::read_to_string(repository().join(&path)).unwrap(), path }
    }

    fn events(&self) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter()
    }

    /// `FILE:LINE` of a byte offset.
    fn place(&self, at: usize) -> String {
        format!("{}:{}", self.path.display(), self.text[..at].matches('\n').count() + 1)
    }
}

/// The Markdown files in these folders of the checkout.
fn pages(folders: &[&str]) -> Vec<Page> {
    let files = folders.iter().flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = files.map(|file| file.unwrap().path().strip_prefix(repository()).unwrap().to_owned());
    paths.filter(|path| path.extension() == Some("md".as_ref())).map(Page::read).collect()
}
