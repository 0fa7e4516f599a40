//! Rewrites the files that are generated from the protocol's Rust types.

use std::{fs, io};

fn main() -> io::Result<()> {
    for (name, text) in tine_tests::generate::files() {
        let path = tine_tests::repository().join(name);
        fs::create_dir_all(path.parent().expect("a file has a folder"))?;
        fs::write(path, text)?;
        println!("{name}");
    }
    Ok(())
}
