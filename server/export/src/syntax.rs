//! The grammars that colour code, in an exported page and in the terminal chat.

use std::path::Path;
use std::sync::LazyLock;

use syntect::parsing::{SyntaxReference, SyntaxSet};

/// They are loaded when first asked for, and want lines with their line ends.
pub fn all() -> &'static SyntaxSet {
    static ALL: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
    &ALL
}

/// `name` is a fence's language, or a file's path.
pub fn find(name: &str) -> Option<&'static SyntaxReference> {
    let path = Path::new(name);
    let mut tokens = [path.file_name(), path.extension()].into_iter().flatten();
    tokens.find_map(|token| all().find_syntax_by_token(token.to_str()?))
}
