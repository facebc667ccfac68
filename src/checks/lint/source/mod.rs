//! The findings on a source tree.

mod fields;
mod literal_list;
mod packaging;
mod settings;
mod tree;
mod unpinned;
mod upstream;
mod variables;

pub use literal_list::{TreeLists, options_for};
pub use packaging::{check, unjudged};
pub use tree::{CONTROL, RULES, Tree};
pub use unpinned::unpinned;
