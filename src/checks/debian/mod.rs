//! The Debian formats that only the checks read.

mod changes;
mod control;
pub mod field;
pub mod names;
mod package;
mod substvars;

pub use changes::Changes;
pub use package::read_index;
pub use substvars::Substvars;
