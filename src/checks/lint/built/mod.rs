//! The findings on built files, packages and indices.

mod deb;
pub mod device_code;
mod inputs;
mod loose;
mod packages;

pub use inputs::{Binaries, index_entries, interest};
pub use loose::check_loose;
pub use packages::PackageCheck;
