//! A path into its built files. `walk` recurses, and each format has a file that lists members.

mod ar;
mod budget;
mod contents;
mod directory;
mod kind;
mod location;
mod parallel;
mod stream;
mod tar;
mod walk;
mod zip;

pub use contents::{Container, KernelDirectory, Kernels, Link, Loader, Member, Shape, note_unread};
pub use walk::{Interest, Walk};
