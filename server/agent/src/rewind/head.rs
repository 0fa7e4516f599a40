//! The commit that git has checked out, read without running git.

use std::fs;
use std::path::Path;

use tine_config::git::Repo;

/// Empty before the first commit.
pub fn commit(repo: &Repo) -> Option<String> {
    let read = |path: &Path| fs::read_to_string(path).ok();
    let head = read(&repo.git_dir.join("HEAD"))?;
    let Some(name) = head.trim().strip_prefix("ref: ") else { return hash(&head) };
    let packed = || {
        let list = read(&repo.common_dir.join("packed-refs"))?;
        hash(list.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))?)
    };
    Some(read(&repo.common_dir.join(name)).and_then(|loose| hash(&loose)).or_else(packed).unwrap_or_default())
}

fn hash(text: &str) -> Option<String> {
    text.get(..12).filter(|start| start.bytes().all(|byte| byte.is_ascii_hexdigit())).map(Into::into)
}
