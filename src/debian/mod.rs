//! Debian's files, read into plain structs. The only user of the Debian crates.

pub mod architecture;
pub mod changelog;
mod control;
pub mod database;
mod deb;
pub mod makefile;
mod os_release;
mod relation;
mod status;

pub use control::{Control, Field};
pub use deb::{Deb, Member};
pub use os_release::OsRelease;
pub use relation::{BuildContext, Dependency};
pub use status::{Installed, Package};

/// The field in which a binary package declares its targets. Field names ignore case, and
/// dpkg writes this one as X-Rocm-Gpu-Architecture.
pub const FIELD: &str = "X-ROCm-GPU-Architecture";
