//! The grammars that colour code, in an exported page and in the terminal chat.

use std::sync::LazyLock;

use syntect::parsing::{SyntaxReference, SyntaxSet};

/// For lines that keep their line ends.
pub fn all() -> &'static SyntaxSet {
    static ALL: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
    &ALL
}

/// By a fence's language, or by a file's path.
pub fn find(name: &str) -> Option<&'static SyntaxReference> {
    let file = name.rsplit(['/', '\\']).next()?;
    all().find_syntax_by_token(file).or_else(|| all().find_syntax_by_token(file.rsplit('.').next()?))
}
