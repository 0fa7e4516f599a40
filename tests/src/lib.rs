//! What Tine's tests stand on: a scripted model, a scratch project and an editor. `tests/README.md` is the guide.

mod editor;
pub mod generate;
mod model;
mod process;
mod project;
mod wait;

use std::path::{Path, PathBuf};
use std::{env, thread};

pub use editor::{Editor, Pending, RpcError};
pub use model::*;
pub use process::{Output, Process, is_running};
pub use project::Project;
pub use serde_json::{Value, json};
pub use tine_protocol as protocol;
pub use wait::{TIMEOUT, eventually};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests package is inside the checkout")
}

/// The `tine` that Cargo built with this test.
pub fn binary() -> PathBuf {
    let test = env::current_exe().expect("a test knows its own path");
    let found = test.ancestors().skip(1).take(2).map(|folder| folder.join("tine")).find(|path| path.is_file());
    found.expect("tine is not built: run `cargo build --workspace`")
}

/// A file that `scripts/install` put in the tools folder, such as `mcp/node_modules/.bin/mcp-server-everything`.
#[track_caller]
pub fn tool(path: &str) -> PathBuf {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let tools = variable("TINE_TOOLS").or_else(|| Some(cache?.join("tine-tools")));
    let path = tools.unwrap_or_default().join(path);
    assert!(path.exists(), "{} is missing. scripts/test installs it.", path.display());
    path
}

/// For `Drop`: a second panic would abort all tests, so a test that is already failing only prints.
fn fail_unless_empty(what: &str, faults: &[String]) {
    if faults.is_empty() {
        return;
    }
    assert!(thread::panicking(), "{what}: {faults:#?}");
    eprintln!("{what}: {faults:#?}");
}
