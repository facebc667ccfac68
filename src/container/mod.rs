//! A path into its built files. `walk` recurses, and each format has a file that lists members.

mod ar;
mod budget;
mod contents;
mod deb;
mod folder;
mod kind;
mod location;
mod spool;
mod tar;
mod walk;
mod watched;
mod zip;

pub use contents::{BuiltFile, Container, Shape};
pub use walk::{Progress, Walk};
