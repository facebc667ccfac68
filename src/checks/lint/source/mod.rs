//! The checks of a source tree. `packaging::check` runs them all.

mod fields;
mod literal_list;
mod packaging;
mod settings;
mod tree;
mod unpinned;
mod upstream;
mod variables;

pub use literal_list::{TreeLists, options_for};
pub use packaging::{check, unchecked_parts};
pub use tree::{CONTROL, RULES, Tree};
pub use unpinned::unpinned;
