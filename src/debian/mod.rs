//! Debian's text formats, read into plain structs.

pub mod architecture;
pub mod changelog;
pub mod control;
pub mod index;
mod os_release;
pub mod package;
mod packages;
pub mod relation;
mod same_source;

pub use control::Control;
pub use os_release::OsRelease;
pub use packages::{Packages, Reached};
pub use relation::BuildContext;
