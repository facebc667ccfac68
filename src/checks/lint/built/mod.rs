//! The checks of built files, binary packages and Packages indices.

mod deb;
pub mod device_code;
mod inputs;
mod loose;
mod packages;

pub use inputs::{Binaries, index_entries, interest};
pub use loose::check_loose;
pub use packages::PackageCheck;
