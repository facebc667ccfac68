//! The findings on built files, packages and indices.

mod caveats;
mod deb;
pub mod device_code;
mod inputs;
mod loose;
mod packages;

pub use caveats::{needed_variables, unread_kernels};
pub use inputs::{Binaries, index_entries, interest};
pub use loose::check_loose;
pub use packages::PackageCheck;
