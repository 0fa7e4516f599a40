//! What Tine's tests stand on. `tests/README.md` is the guide.

pub mod generate;

use std::path::Path;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests package is inside the checkout")
}
