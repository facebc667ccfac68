//! The Debian formats that only the checks read.

mod changes;
mod control;
pub mod field;
pub mod hip;
pub mod names;
pub mod package;

pub use changes::Changes;
pub use control::{binaries, package_of, restrictions};
pub use package::read_index;
