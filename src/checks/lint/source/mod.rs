//! The findings on a source tree.

mod equivalent_options;
mod fields;
mod packaging;
mod settings;
mod tree;
mod upstream;

pub use packaging::check;
pub use tree::{ADDON_PACKAGE, CONTROL, PEER_PACKAGE, RULES, TOOL_PACKAGE, Tree, tree_of};
