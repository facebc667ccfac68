//! Finds the built files at a path. `walk` descends through directories and archives, and each
//! archive format has a module that lists its members.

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

pub use contents::{Container, KernelLoader, Link, Member, Shape, note_unread};
pub use walk::{Interest, Walk};
